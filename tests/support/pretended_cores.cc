#include "support/pretended_cores.h"

#include <sched.h>
#include <stint/detail/compiler.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>

namespace {
std::atomic<int> pretended_cores{0};
}  // namespace

void stint::test::PretendCores(int count) { pretended_cores = count; }

extern "C" STINT_EXPORT int sched_getaffinity(pid_t pid, size_t size, cpu_set_t* set) noexcept {
  CPU_ZERO_S(size, set);
  for (int core = 0; core < pretended_cores; ++core) CPU_SET_S(core, size, set);
  return pretended_cores != 0 || syscall(SYS_sched_getaffinity, pid, size, set) > 0 ? 0 : -1;
}
