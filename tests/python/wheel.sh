#!/usr/bin/env bash
# usage: wheel.sh PYTHON SOURCE [PIP_ARGUMENT...]
# Builds a wheel from a folder or a git URL, installs it in a new environment, and tests it there.
# That Python must have pip, scikit-build-core and pytest.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
fail() { echo "FAILED: $*" >&2; exit 1; }

"$1" -m pip wheel --quiet --no-build-isolation --no-index --wheel-dir . "${@:2}"
"$1" -m venv --without-pip --system-site-packages environment
python=$work/environment/bin/python stint=$work/environment/bin/stint
"$python" -m pip install --quiet --no-index stint_profiler-*.whl
package=$("$python" -c 'import stint; print(stint.__path__[0])')
[[ $package == "$work"/* && -e $package/py.typed && -e $package/_stint.pyi ]] || fail "$package is not whole"

if ldd "$package"/{bin/stint,_stint.*.so,lib/libstint.so.*} | grep '=>' | grep -vF "=> $package/" |
  grep -Ev '^\s*lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so'; then
  fail "it needs those from the system"
fi

"$stint" run -o run.stint -- "$python" -c 'import stint; stint.instant("from the wheel")'
[[ $("$stint" report run.stint) == *"from the wheel"* ]] || fail "the command recorded nothing"

"$stint" run --python --torch -o hooks.stint -- "$python" -c 'def own(): pass
own()' 2>hooks.log
[[ $("$stint" report hooks.stint --name own) == *"own "* && $(<hooks.log) != *--torch* ]] ||
  fail "the wheel's hooks do not work: $(<hooks.log)"

# It has a copy of the library to itself, as C++ that was built for another installation does.
mkdir other
cp "$package"/lib/lib*.so.* other
c++ -std=c++17 -shared -fPIC -DPLUGIN_NAME='"one"' -I"$package/include" "$here/../programs/plugin.cc" \
  other/libstint.so.* -Wl,-rpath,"$work/other" -o plugin.so
STINT_TEST_PLUGIN=$work/plugin.so "$here/run.sh" "$python" "" \
  "$here"/{scope,suspending,recording,process}_test.py
