#include "profiler/session/collector.h"

#include <algorithm>
#include <utility>

#include "base/arithmetic.h"
#include "base/clock.h"
#include "base/os/pages.h"
#include "record/write/thread_state.h"

namespace stint {

Collector::Collector(Doorbell& bell, std::function<int64_t(bool)> work)
    : bell_(bell),
      work_(std::move(work)),
      thread_(
          "stint-collector",
          "the collector has stopped, and the recording will be incomplete: ", [this] { Run(); }) {}

Collector::~Collector() {
  is_stopping_.store(true);
  bell_.Ring();
}

void Collector::Run() {
  constexpr int64_t kTickNs = 250'000'000;
  MarkAsCollector();
  int64_t next_tick_ns = MonotonicNs() + kTickNs;
  while (!is_stopping_.load()) {
    const bool is_tick = MonotonicNs() >= next_tick_ns;
    const int64_t longest_rest_ns = work_(is_tick);
    if (is_tick) {
      if (HasMemoryLeft()) OwnThread::ExitIfHostIsGone();
      next_tick_ns = MonotonicNs() + kTickNs;
    }
    bell_.Wait(std::min(Elapsed(MonotonicNs(), next_tick_ns), longest_rest_ns));
  }
}

}  // namespace stint
