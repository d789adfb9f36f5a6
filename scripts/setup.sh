# shellcheck shell=bash disable=SC2034
# What the scripts share: the project's root, installing packages, and building a preset.

set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

build_packages=(g++ cmake ninja-build pkg-config libfmt-dev libzstd-dev libcli11-dev
                zlib1g-dev libdw-dev libprotozero-dev libutf8proc-dev rapidjson-dev libboost-dev
                libsqlite3-dev)
test_packages=(libgtest-dev libgmock-dev libgflags-dev libgoogle-glog-dev libsimdjson-dev
               python3-dev python3-pytest python3-pandas)
host_packages=(libtorch-dev libopenmpi-dev openmpi-bin)
slow_test_packages=(clang clang-14 llvm-14 llvm-14-dev git dpkg-dev file make libbenchmark-dev ccache
                    prometheus-cpp-dev "${host_packages[@]}" python3-torch protobuf-compiler chromium)
command -v go >/dev/null || slow_test_packages+=(golang-go)
command -v npm >/dev/null || slow_test_packages+=(npm)
lint_packages=(clang-format-16 clang-tidy-22 shellcheck flake8 mypy jq libbenchmark-dev llvm-14-dev
               prometheus-cpp-dev "${test_packages[@]}" "${host_packages[@]}")
# clang builds with sanitizers far sooner than g++ 12, and has a newer and quicker ThreadSanitizer.
sanitizer_packages=(clang-14 libclang-rt-14-dev llvm-14)

# Installs the build's packages and the given ones, where they are missing.
install_packages() {
  if ! command -v dpkg-query >/dev/null || ! command -v apt-get >/dev/null; then
    echo "Without apt, nothing is installed. These are needed: ${build_packages[*]} $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "${build_packages[@]}" "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) =~ (^|$'\n')installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "There is no sudo. As root, run: apt-get install ${missing[*]}" >&2
      exit 1
    fi
    as_root=(sudo)
  fi
  echo "Installing with ${as_root[*]:+sudo }apt-get: ${missing[*]}"
  "${as_root[@]}" apt-get update -qq || echo "apt-get update failed. Going on with the old lists." >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Runs a compiler or the linter with its heap in huge pages, which spares it most of its page faults.
# Tests must not run so, since some measure their memory.
with_huge_pages() {
  GLIBC_TUNABLES=glibc.malloc.hugetlb=1:glibc.malloc.top_pad=$((64 << 20)) "$@"
}

# CI sets STINT_WERROR. The packages above are for the system's Python, whichever is first on the PATH.
configure_preset() {
  cmake -S "$root" --preset "$1" --log-level=WARNING -DSTINT_WERROR="${STINT_WERROR:-OFF}" \
    -DPython_ROOT_DIR=/usr >/dev/null
}

# Builds the given targets of a preset, or all of them, in build/PRESET.
build() {
  local preset=$1
  shift
  configure_preset "$preset"
  with_huge_pages cmake --build "$root/build/$preset" --parallel "$(nproc)" --target "${@:-all}"
}

# Prints the calling script's opening comment.
usage() {
  sed -n '2,/^[^#]/s/^# \?//p' "$0"
}
