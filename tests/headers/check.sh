#!/usr/bin/env bash
# Checks the headers that need no exceptions, with one compiler. Exit status 77 means that it is not installed.
set -euo pipefail
compiler=$1
here=$(cd "$(dirname "$0")" && pwd)
include=$here/../../include
command -v "$compiler" >/dev/null || { echo "skipped: $compiler is not installed"; exit 77; }
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
fail() { echo "FAILED: $*" >&2; exit 1; }

if [[ $compiler == *nvcc ]]; then
  for standard in c++17 c++20; do
    "$compiler" -x cu -std=$standard -Werror all-warnings -I"$include" -c "$here/every_annotation.cc" -o "$work/a.o"
  done
  exit 0
fi

strict=(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wsign-conversion -Wold-style-cast -Werror
        -fno-exceptions -fno-rtti -I"$include")
for standard in c++17 c++20; do
  for level in -O0 -O2; do
    "$compiler" -std=$standard $level "${strict[@]}" -c "$here/every_annotation.cc" -o "$work/on.o"
    grep -q 'marker' "$work/on.o" || fail "the names are missing from an ordinary build"
    # Compiled out, it needs no library.
    "$compiler" -std=$standard $level "${strict[@]}" -DSTINT_DISABLE "$here/every_annotation.cc" -o "$work/off"
    STINT_MODE=trace "$work/off"
  done
  if grep -q 'marker' "$work/off"; then fail "STINT_DISABLE leaves names in an optimised program"; fi
done

c99=(-x c -std=c99 -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes -Werror -I"$include")
for level in -O0 -O2; do
  "$compiler" "${c99[@]}" $level -c "$here/every_c_call.c" -o "$work/on.o"
  grep -q 'marker' "$work/on.o" || fail "the names are missing from an ordinary build of C"
  "$compiler" "${c99[@]}" $level -DSTINT_DISABLE "$here/every_c_call.c" -o "$work/off"
  "$work/off"
done
if grep -q 'marker' "$work/off"; then fail "STINT_DISABLE leaves names in optimised C"; fi
"$compiler" -std=c++17 "${strict[@]}" -fsyntax-only -x c++ "$here/every_c_call.c"

"$compiler" -std=c++17 "${strict[@]}" -fsyntax-only -x c++ - <<<'#include <stint/pass_profile.h>'

headers=$("$compiler" -std=c++17 -I"$include" -M "$here/every_annotation.cc")
if grep -E '/(iostream|ostream|istream)\b|/(glog|gflags|fmt)/' <<<"$headers"; then
  fail "it includes iostream or a third-party header"
fi

expect_diagnostic() {
  local output
  output=$("$compiler" -std=c++17 -I"$include" -fsyntax-only -x c++ - 2>&1 \
    <<<"#include <stint/record_event.h>
        void F(const char* name) { $1 }") || true
  grep -Eq "$2" <<<"$output" || fail "no diagnostic for: $1"
}
expect_diagnostic 'stint::RecordEvent("temporary");' 'warning.*nodiscard'
expect_diagnostic 'stint::RecordEvent("temporary", "attr");' 'warning.*nodiscard'
expect_diagnostic 'stint::RecordEvent("temporary", {{"key", 1}});' 'warning.*nodiscard'
expect_diagnostic '{ stint::RecordEvent(name); }' 'error'
expect_diagnostic 'stint::RecordEvent a(name); stint::RecordEvent b(a);' 'error.*deleted'
