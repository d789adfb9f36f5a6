// What the readers of an export's tables share.
#pragma once

#include <cstdint>
#include <map>

#include "import/chrome/thread_table.h"
#include "import/nsight/rank_parts.h"
#include "import/nsight/schema.h"
#include "import/replay/imported_trace.h"

namespace stint::nsight {

struct Reading {
  // A process's pid or, if another machine's process has taken that, its whole number.
  ThreadTable::Label LabelOf(Process process) {
    return pid_owners.try_emplace(PidOf(process), process).first->second == process ? PidOf(process)
                                                                                    : process;
  }
  ThreadTable::Key KeyOf(GlobalId thread) { return {LabelOf(ProcessOf(thread)), TidOf(thread)}; }
  // An index in the trace's threads.
  uint32_t ThreadOf(GlobalId thread) { return threads.ThreadOf(KeyOf(thread)); }

  Database& database;
  const Part& part;
  bool keeps_arguments;
  ImportedTrace& trace;
  Strings strings{database};
  ThreadTable threads{trace};
  std::map<int64_t, Process> pid_owners = {};
};

// CUDA's calls, and its work on devices.
void ReadCuda(Reading& reading);
// NVTX's ranges and marks, and MPI's calls.
void ReadScopes(Reading& reading);

}  // namespace stint::nsight
