#!/usr/bin/env bash
# Holds the sources to the table of folders in docs/architecture.md, then shows that it can fail.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)

# The folder that implements each public header. Any folder may use the others.
declare -A owner_of=([record_event]=record [request]=record [scope_observer]=record [metrics]=metrics
  [device_event]=device [device_memory]=device [device_timer]=device [pass]=pass [pass_context]=pass
  [pass_instrument]=pass [pass_profile]=pass [instruction]=instruction [library_call]=instruction
  [tensor]=instruction [profile]=profiler [profiler]=profiler [testing]=profiler
  [prometheus]=profiler [llvm]=integrations [mpi]=integrations [torch]=integrations)

# Prints a line for each fault in the tree at $1.
faults_in() (
  cd "$1"
  declare -A may_use
  # A row may name only folders above it, so there can be no circle.
  while IFS='|' read -r _ folder _ uses _; do
    folder=${folder//[\` ]/}
    allowed=" $folder "
    for other in ${uses//,/ }; do
      [[ $other == nothing ]] || allowed+=${may_use[$other]:-}
      [[ $other == nothing || -v may_use[$other] ]] || echo "$folder may use $other, which is not below it"
    done
    may_use[$folder]=$allowed
  done < <(sed -n '/^| Folder under/,/^$/p' docs/architecture.md | grep '^| `')

  for path in src/*/; do
    folder=$(basename "$path")
    [[ -v may_use[$folder] ]] || echo "src/$folder is not in the table"
    while IFS=: read -r file line; do
      header=${line#*[\"<]}
      used=${header%%/*}
      if [[ $used == stint ]]; then
        used=${owner_of[${header#*/}]:-}
        [[ -n $used && $folder != cuda ]] || continue
      elif [[ $line == *'<'* && ! -e src/$header.h ]]; then
        continue
      fi
      [[ ${may_use[$folder]:-} == *" $used "* ]] || echo "$file includes from $used"
    done < <(grep -roE '^ *# *include ["<][^/">]+/[^.">]*' "$path")
  done
  grep -rE '^ *# *include "' include | grep -v '"stint/' | sed 's/:.*/ includes from outside include/' || true
  grep -rliE '^ *# *(if|elif).*(cuda|cupti|nvtx)' include src | grep -v '^src/cuda/' |
    sed 's/$/ has a condition on CUDA/' || true
)

faults=$(faults_in "$root")
if [[ -n $faults ]]; then
  echo "$faults" >&2
  exit 1
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/docs"
cp -r "$root"/{include,src} "$work"
cp "$root/docs/architecture.md" "$work/docs"
echo '#include "record/pool/lane.h"' >"$work/src/analysis/planted.h"
echo '#include <record/pool/lane.h>' >"$work/src/base/planted.h"
echo '#include <stint/profiler.h>' >"$work/src/trace/planted.h"
echo '#include "base/text/text.h"' >"$work/include/stint/planted.h"
echo '#ifdef WITH_CUDA' >"$work/src/device/planted.h"
diff <(faults_in "$work") - <<END
src/analysis/planted.h includes from record
src/base/planted.h includes from record
src/trace/planted.h includes from profiler
include/stint/planted.h includes from outside include
src/device/planted.h has a condition on CUDA
END
