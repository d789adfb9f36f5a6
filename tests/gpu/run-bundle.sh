#!/usr/bin/env bash
# usage: run [SECONDS]
#
# Runs Stint's GPU tests and benchmarks from the folder that scripts/gpu-bundle made, the most telling
# first, and ends within SECONDS (480). If OUT names a folder, summary.txt and each case's log grow
# there as it goes. It succeeds only if a test passed, and no case failed, missed its target or was
# left out for want of time.
#
# cuBLAS and cuDNN are too large to be in the bundle: they come from the library path, /usr/local/cuda
# or Python's packages.
set -uo pipefail
here=$(cd "$(dirname "$0")" && pwd)
if [[ ! ${1:-480} =~ ^[1-9][0-9]*$ ]]; then
  echo "usage: run [SECONDS]" >&2
  exit 2
fi
deadline=$((SECONDS + ${1:-480}))
unset "${!STINT_@}"
export PYTHONUNBUFFERED=1 # A case that runs out of time keeps what it has printed.
out=${OUT:-}
if [[ -z $out ]]; then
  out=$(mktemp -d)
  trap 'rm -rf "$out"' EXIT
fi
mkdir -p "$out" && : >"$out/summary.txt" || exit 2

say() { printf '%s\n' "$*" | tee -a "$out/summary.txt"; }

# usage: limited SECONDS COMMAND...
# The last two seconds before the deadline are for killing a command that ignores the first signal.
time_left() { echo $((deadline - SECONDS - 2)); }
limited() {
  local left
  left=$(time_left)
  ((left > 0)) || return 124
  timeout --kill-after=1 $((left < $1 ? left : $1)) "${@:2}" </dev/null
}

# PyTorch must get its own CUDA and C++ libraries, so only the bundle's programs see lib/native.
for_python=$here/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
for_native=$here/lib/native:$for_python:/usr/local/cuda/lib64
while read -r packages; do
  for folder in "$packages"/nvidia/*/lib; do
    [[ -d $folder ]] && for_native+=:$folder
  done
done < <(limited 10 python3 -c 'import sys; print(*sys.path, sep="\n")' 2>/dev/null)

declare -A counts=([passed]=0 [skipped]=0 [FAILED]=0 [MISSED]=0 [UNRUN]=0) has_run=()
tests_passed=0

# usage: run_case NAME SECONDS LIBRARY_PATH COMMAND...
# Each case has a process, so that one that hangs or crashes hides no other.
run_case() {
  local name=$1 log=$out/${1//\//_}.log start=$SECONDS status detail=
  if (($(time_left) <= 0)); then
    verdict=UNRUN
  else
    limited "$2" env LD_LIBRARY_PATH="$3" "${@:4}" >"$log" 2>&1
    status=$?
    case $status in
      0) verdict=passed ;;
      3) verdict=MISSED ;;
      77) verdict=skipped detail=": $(tail -n 1 "$log")" ;;
      124 | 137) verdict=FAILED detail=": out of time, or killed" ;;
      *) verdict=FAILED detail=": status $status" ;;
    esac
    if [[ $verdict == passed ]] && grep -q '^\[  SKIPPED \]' "$log"; then
      verdict=skipped detail=": $(sed -n '/: Skipped$/{n;p;q}' "$log")"
    fi
  fi
  counts[$verdict]=$((counts[$verdict] + 1))
  say "$(printf '%-8s %s (%d s)%s' "$verdict" "$name" $((SECONDS - start)) "$detail")"
  # What went wrong, and what was measured.
  if [[ $verdict == FAILED || $verdict == MISSED || ($verdict == passed && $name == *Cost) ]]; then
    say "$(tail -n 40 "$log" | sed 's/^/    /')"
  fi
}

# Runs those that match the pattern and have not yet run.
run_tests() {
  local name
  for name in "${tests[@]}"; do
    [[ $name =~ $1 && -z ${has_run[$name]:-} ]] || continue
    has_run[$name]=1
    run_case "$name" 45 "$for_native" "$here/bin/gpu_tests" --gtest_filter="$name"
    [[ $verdict != passed ]] || tests_passed=$((tests_passed + 1))
  done
}

run_peer() {
  run_case "$1" 100 "$for_python" python3 "$here/python/pytorch_peer.py" "$here/bin/stint" "$2"
}

say "$(limited 10 nvidia-smi --query-gpu=name,driver_version --format=csv,noheader 2>/dev/null ||
  echo "There is no GPU.")"
mapfile -t tests < <(limited 30 env LD_LIBRARY_PATH="$for_native" "$here/bin/gpu_tests" \
  --gtest_list_tests --gtest_filter='-WithoutGpu.*' 2> >(tee -a "$out/summary.txt" >&2) |
  awk '/^[^ ]+\.( |$)/ {suite = $1} /^  / {print suite $1}')

run_tests '^OnGpu\.AKernelHas'
run_tests '^(ContractOnGpu|ProgramOnGpu)\.'
if command -v python3 >/dev/null; then
  run_peer PyTorch.Kernels train
  # Without the bundle's libraries, since the wheel must bring its own.
  run_case PyTorch.Wheel 100 "${LD_LIBRARY_PATH:-}" python3 "$here/python/pytorch_peer.py" "$here/stint.whl" wheel
  run_peer PyTorch.LaunchCost launch
  run_peer Triton.Kernels triton
else
  say "skipped  PyTorch and Triton: there is no python3"
fi
run_case Benchmarks.LaunchCost 100 "$for_native" "$here/bin/gpu_bench"
run_tests 'OnGpu\.'
run_tests .

say "${counts[passed]} passed, ${counts[skipped]} skipped, ${counts[FAILED]} failed," \
  "${counts[MISSED]} missed a target, ${counts[UNRUN]} not run."
((tests_passed > 0)) || say "No test passed, so this run shows nothing."
((tests_passed > 0 && counts[FAILED] + counts[MISSED] + counts[UNRUN] == 0))
