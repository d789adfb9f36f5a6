#!/bin/bash
# Counts the gate's verdicts on real runs, five a side, while every core is under other load.
# usage: trials.sh STINT WORKLOAD [TRIALS]
set -eu
stint=$1 workload=$2 trials=${3:-20}
room=$(mktemp -d)
loads=()
trap 'kill "${loads[@]}"; rm -r "$room"' EXIT
for _ in $(seq "$(nproc)"); do
  sha256sum /dev/zero &
  loads+=($!)
done

mkdir "$room"/{old,same,slower}
words=(passed failed error inconclusive)
for _ in $(seq "$trials"); do
  for run in 1 2 3 4 5; do
    for side in old:100 same:100 slower:110; do
      STINT_OUTPUT=$room/${side%:*}/$run.stint "$workload" "${side#*:}"
    done
  done
  for side in same slower; do
    status=0
    "$stint" diff "$room/old" "$room/$side" --threshold 5% >/dev/null || status=$?
    echo "$side: ${words[status]}"
  done
done | sort | uniq -c
