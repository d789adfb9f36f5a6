#include "base/clock.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <ctime>
#include <fstream>
#include <string>

#include "base/os/timespec.h"

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace stint {
namespace {

bool CycleCounterIsSteady() {
#if defined(__x86_64__)
  std::string sources;
  std::ifstream list("/sys/devices/system/clocksource/clocksource0/available_clocksource");
  if (std::getline(list, sources)) return KernelTrustsTsc(sources);

  constexpr unsigned kPowerLeaf = 0x80000007;
  constexpr unsigned kInvariantTsc = 1U << 8;
  unsigned unused = 0;
  unsigned features = 0;
  return __get_cpuid(kPowerLeaf, &unused, &unused, &unused, &features) != 0 &&
         (features & kInvariantTsc) != 0;
#else
  return true;  // AArch64 defines its counter as steady and shared by all cores.
#endif
}

}  // namespace

int64_t MonotonicNs() { return ReadClock(CLOCK_MONOTONIC); }
int64_t ThreadCpuNs() { return ReadClock(CLOCK_THREAD_CPUTIME_ID); }
int64_t WallNs() { return ReadClock(CLOCK_REALTIME); }

void Nap(int64_t ns) {
  const timespec duration{0, ns};
  syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &duration, nullptr);
}

bool KernelTrustsTsc(std::string_view available_sources) {
  return (" " + std::string(available_sources) + " ").find(" tsc ") != std::string::npos;
}

TickSource::TickSource(ClockFunction injected) : function_(injected) {
  if (injected == nullptr && !CycleCounterIsSteady()) function_ = &MonotonicNs;
}

// Not in the header, so that the tests can link the library with another.
bool TickSource::IsReadInline() const { return is_cycle_counter(); }

}  // namespace stint
