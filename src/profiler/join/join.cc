#include "profiler/join/join.h"

#include <exception>

#include "profiler/join/find_libraries.h"
#include "record/warn.h"

namespace stint {

void Join(const HostLibraries& host) noexcept {
  try {
    if (host.glog.begin_message != nullptr && host.glog.max_log_size != nullptr)
      JoinGlog(host.glog);
    for (const Gflags& gflags : host.gflags) {
      if (gflags.get != nullptr) DefineFlags(gflags);
    }
  } catch (const std::exception& exception) {
    Warn(exception.what());
  }
}

void JoinHost() noexcept { Join(FindHostLibraries()); }

}  // namespace stint
