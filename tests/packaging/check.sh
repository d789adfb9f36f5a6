#!/usr/bin/env bash
# Uses Stint in every way that it ships, from outside the checkout.
#   check.sh shared|static installed|fetched STINT_COMMAND
set -euo pipefail
linkage=$1 route=$2 stint=$3 tested_build=${3%/bin/*}
root=$(cd "$(dirname "$0")/../.." && pwd)
for tool in git pkg-config dpkg-deb dpkg-shlibdeps file; do
  command -v $tool >/dev/null || { echo "skipped: $tool is not installed"; exit 77; }
done
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
fail() { echo "FAILED: $*" >&2; exit 1; }

mkdir source
cp -r "$root"/{CMakeLists.txt,LICENSE,README.md,cmake,docs,include,python,src} source
cp -r "$root/tests/packaging/consumer" .
options=()
[[ $linkage == static ]] && options=(-DBUILD_SHARED_LIBS=OFF)
components=()
for component in cuda mpi torch; do
  if compgen -G "$tested_build/lib/libstint_$component.[sa]*" >/dev/null; then components+=("$component"); fi
done
export CMAKE_CXX_COMPILER_LAUNCHER=$root/tests/packaging/quick_compile.sh
export TESTED_BUILD=$tested_build CCACHE_BASEDIR=$work CCACHE_DIR=$tested_build/ccache

expect_three_calls() {
  "$stint" report run.stint --format csv | grep -q '^consumer,UserDefined,ordinary,3,' || fail "$1 recorded wrongly"
  rm run.stint
  local actual=static
  [[ $(readelf -d "$1") == *libstint* ]] && actual=shared
  [[ $actual == "$linkage" ]] || fail "$1 is $actual"
}

expect_recording() {
  STINT_OUTPUT=run.stint "$1" || fail "$1 did not run"
  expect_three_calls "$1"
}

# The host obeys its own flags and Stint's, and Stint's warning is in the given file.
expect_flags() {
  local host=$1 log=$2
  rm -rf logs
  mkdir logs
  "$host" -v 3 --log_dir=logs --stint_mode=summary --stint_output=run.stint 2>stderr ||
    fail "$host did not run: $(<stderr)"
  expect_three_calls "$host"
  grep -q 'stint: --stint_level cannot be "high"' "$log" || fail "$host has no warning in $log"
}

expect_neither_library() {
  [[ ! $(ldd "$1") =~ libglog|libgflags ]] || fail "$1 loads gflags or glog"
}

expect_hosts() {
  local host bin=consumer-build
  expect_neither_library $bin/consumer
  expect_recording $bin/small_stack
  for host in {shared,static,hidden,uses_vendored}_gflags; do expect_flags "$bin/$host" stderr; done
  for host in {shared,static}_glog; do
    expect_flags "$bin/$host" logs/host.WARNING
    grep -q 'stint: no pass has been timed' stderr || fail "$host lost the warning before main"
  done
  [[ $($bin/unloads_glog $bin/libglog_plugin.so 2>&1 | grep -c 'no pass has been timed') == 2 ]] ||
    fail "a warning was lost after a plug-in with glog was unloaded"
}

# Builds and runs the consumer, and one for each component in $1.
build_consumer() {
  local component linked=$1 said
  shift
  cmake -S consumer -B consumer-build -DLINKED="${linked// /;}" "$@"
  cmake --build consumer-build --parallel "$(nproc)"
  expect_recording consumer-build/consumer
  for component in $linked; do expect_recording "consumer-build/${component}_consumer"; done
  if [[ $linked == *cuda* ]]; then
    said=$(STINT_CUPTI_LIBRARY=missing.so STINT_GPU=1 "$stint" run -- consumer-build/cuda_consumer 2>&1)
    # Only the tracer says either, and it looks for the driver first.
    local cause="there is no NVIDIA driver"
    [[ $(PATH=$PATH:/sbin ldconfig -p) != *libcuda.so.1* ]] || cause="STINT_CUPTI_LIBRARY cannot be loaded"
    [[ $said == *"no GPU data: $cause"* && $said != *"without the CUDA"* ]] ||
      fail "stint::cuda or the injected library is missing: $said"
  fi
}

if [[ $route == fetched ]]; then
  git -C source init -q -b main
  git -C source add .
  git -C source -c user.name=test -c user.email=test@example.com commit -qm Test
  # One route stands for a machine without the toolkit.
  [[ $linkage == shared ]] || options+=(-DSTINT_WITH_CUDA=OFF) components=("${components[@]/cuda/}")
  build_consumer "" -DHOSTS=ON -DSTINT_URL="file://$work/source" "${options[@]}"
  expect_hosts
  if find consumer-build/_deps/stint-build/src -name '*.o' | grep -Ev '/stint_(core|runtime|join)\.dir/'; then
    fail "it built parts that nothing links"
  fi
  build_consumer "${components[*]}"
  exit 0
fi

# Uses the Stint under $1 through CMake and through pkg-config, with the components in $2.
use_prefix() {
  local prefix=$1 flags
  [[ $build != "$tested_build" ]] || stint=$prefix/bin/stint
  rm -rf consumer-build
  build_consumer "$2" -DCMAKE_PREFIX_PATH="$prefix" "${@:3}"
  local -x PKG_CONFIG_PATH
  PKG_CONFIG_PATH=$(dirname "$(find "$prefix" -name stint.pc)")
  read -ra flags <<<"$(pkg-config --cflags --libs stint) -Wl,-rpath,$(pkg-config --variable=libdir stint)"
  "$CMAKE_CXX_COMPILER_LAUNCHER" c++ -std=c++17 "${flags[0]}" -c consumer/flags_host.cc -o host.o
  c++ -Wl,--as-needed host.o "${flags[@]}" -l:libgflags.a -Wl,--exclude-libs,libgflags.a -o by-pkg-config
  expect_flags ./by-pkg-config stderr
}

# The build under test is packaged as it is. The other linkage is built without the command.
build=$tested_build
if [[ ! -e $build/lib/libstint.$([[ $linkage == shared ]] && echo so || echo a) ]]; then
  build=$work/stint-build
  cmake -S source -B "$build" -DBUILD_TESTING=OFF -DSTINT_BUILD_COMMAND=OFF "${options[@]}"
  cmake --build "$build" --parallel "$(nproc)"
fi
cmake --install "$build" --prefix "$work/installed"
cpack --config "$build/CPackConfig.cmake" -B "$work/packages"
rm -rf source stint-build
if grep -rIF -e "$build" -e "$root/" installed; then fail "the installed files name the build"; fi
while read -r file; do
  [[ $(readelf -d "$file" 2>&1 | grep PATH) != *"$build"* ]] || fail "$file loads from the build"
done < <(find installed -type f \( -name '*.so*' -o -name stint \))
while read -r file; do
  expect_neither_library "$file"
done < <(find installed -name libstint_inject.so -o -name libstint_preload.so -o -name libstint_llvm.so)
use_prefix "$work/installed" "${components[*]}" -DHOSTS=ON
expect_hosts

mkdir unpacked
tar -xzf packages/stint-*.tar.gz -C unpacked --strip-components=1
use_prefix "$work/unpacked" "${components[*]}"

# The base package stands alone, and each of the others adds one component to it.
needs=$(dpkg-deb --field packages/stint_*.deb Depends)
[[ $needs == *libzstd* && ! $needs =~ torch|mpi|cuda|glog|gflags ]] || fail "the base .deb needs $needs"
dpkg-deb --extract packages/stint_*.deb deb
if find deb -name '*stint_cuda*' -o -name '*stint_mpi*' -o -name '*stint_torch*' | grep .; then
  fail "the base .deb holds a component"
fi
use_prefix "$work/deb/usr" ""
for component in "${components[@]}"; do
  needs=$(dpkg-deb --field packages/"stint-$component"_*.deb Depends)
  [[ $needs == *"stint (= "* ]] || fail "stint-$component needs $needs"
  [[ $linkage == static || $component == cuda || $needs == *lib*"$component"* ]] ||
    fail "stint-$component needs $needs"
  dpkg-deb --extract packages/"stint-$component"_*.deb deb
done
use_prefix "$work/deb/usr" "${components[*]}"
