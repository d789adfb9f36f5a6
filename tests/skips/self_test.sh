#!/usr/bin/env bash
# Shows that check.py reads what CTest writes, and fails for the right skips.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
command -v python3 >/dev/null || { echo "skipped: there is no python3"; exit 77; }
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

cat >CTestTestfile.cmake <<'END'
add_test(Passes true)
add_test(Gpu sh -c "printf 'a.cc:1: Skipped\\nthere is no GPU\\n'; exit 77")
add_test(Reader sh -c "echo 'skipped: there is no protoc'; exit 77")
add_test(Silent sh -c "exit 77")
add_test(Hidden printf "a.cc:1: Skipped\\nthe sanitizers are in the way\\n")
set_tests_properties(Gpu Reader Silent PROPERTIES SKIP_RETURN_CODE 77)
END
ctest --output-junit results.xml >/dev/null
diff <("$here/check.py" release results.xml || echo failed) - <<END
This may not skip in CI: Reader: there is no protoc
This may not skip in CI: Silent: it gave no reason
This may not skip in CI: Hidden: the sanitizers are in the way
failed
END
ctest --output-junit results.xml --exclude-regex 'Reader|Silent' >/dev/null
"$here/check.py" asan results.xml
