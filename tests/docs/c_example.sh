#!/usr/bin/env bash
# Builds the program in docs/c.md with a C compiler alone, and checks what it records.
# shellcheck disable=SC2016 # The backticks are Markdown's.
set -euo pipefail
build=$1
root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
sed -n '/^```c$/,/^```$/{/^```/d; p}' "$root/docs/c.md" >app.c
cc -std=c99 -Wall -Wpedantic -Werror -I"$root/include" app.c -L"$build/lib" -Wl,-rpath,"$build/lib" -lstint -o app
STINT_OUTPUT=run.stint ./app
diff <("$build/bin/stint" report run.stint --format csv --sort name | cut -d, -f1,4 | tr -d '\r') - <<END
name,calls
decode,100
step,100
END
