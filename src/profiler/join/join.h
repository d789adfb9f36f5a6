// Joins Stint to its host's gflags and glog. The library links neither.
#pragma once

#include "profiler/join/flags.h"
#include "record/host_log.h"
#include "stint/detail/compiler.h"

namespace stint {

// The functions of a library that is not there are null.
struct HostLibraries {
  Gflags gflags[2];  // One for each namespace that it is built in. A process may have both.
  Glog glog;
};

// Each module that links Stint calls it with what it finds.
STINT_EXPORT void Join(const HostLibraries& host) noexcept;

// Joins what the module that holds the library finds.
void JoinHost() noexcept;

}  // namespace stint
