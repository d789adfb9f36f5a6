#!/usr/bin/env bash
# A compiler launcher that spares the packaging tests from compiling the library again.
#
# Where the build under test, $TESTED_BUILD, has compiled the same batch of sources, this only checks
# that their headers are found, and takes its object. All else is compiled without optimisation.
set -euo pipefail
arguments=() previous="" source=${*: -1}
for argument in "$@"; do
  [[ $previous != -o ]] || object=$argument
  [[ $argument == -O[23] ]] || arguments+=("$argument")
  previous=$argument
done

sources_in() { sed -n 's|^#include ".*/src/||p' "$1"; }

if [[ $source == */Unity/* ]]; then
  tested=$TESTED_BUILD/src/${source##*/src/}
  if [[ -e $tested.o && $(sources_in "$tested") == "$(sources_in "$source")" ]]; then
    "${arguments[@]}" -E
    exec cp "$tested.o" "$object"
  fi
fi
! command -v ccache >/dev/null || exec ccache "${arguments[@]}"
exec "${arguments[@]}"
