#!/bin/bash
# Counts the gate's verdicts on real runs, five a side, while every core is under other load.
# usage: trials.sh STINT WORKLOAD FOLDER [TRIALS]
# The recordings stay in FOLDER. Those that are there already are only judged again.
set -eu
stint=$1 workload=$2 folder=$3 trials=${4:-20}

record() (
  loads=()
  trap 'kill "${loads[@]}"' EXIT
  for _ in $(seq "$(nproc)"); do
    sha256sum /dev/zero &
    loads+=($!)
  done
  mkdir -p "$1"/{old,same,slower}
  for run in 1 2 3 4 5; do
    for side in old:100 same:100 slower:110; do
      STINT_OUTPUT=$1/${side%:*}/$run.stint "$workload" "${side#*:}"
    done
  done
)

words=(passed failed error inconclusive)
for trial in $(seq "$trials"); do
  [[ -d $folder/$trial ]] || record "$folder/$trial"
  for figure in total fastest; do
    for side in same slower; do
      status=0
      "$stint" diff "$folder/$trial"/{old,"$side"} --figure "$figure" --threshold 5% >/dev/null ||
        status=$?
      echo "$figure, $side: ${words[status]}"
    done
  done
done | sort | uniq -c
