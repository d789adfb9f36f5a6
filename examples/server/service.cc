#include "service.h"

#include <stint/record_event.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <thread>

namespace {

// Each round needs the one before, so its time does not depend on where the code lies.
__attribute__((noinline)) uint64_t Churn(uint64_t state, int64_t rounds) {
  for (int64_t round = 0; round < rounds; ++round)
    state = (state ^ state >> 29) * 0xbf58476d1ce4e5b9;
  asm volatile("" : "+r"(state));  // Work without any effect could be moved out of its scope.
  return state;
}

uint64_t Parse(int64_t request, int64_t rounds) {
  STINT_SCOPE("parse");
  return Churn(static_cast<uint64_t>(request), rounds);
}

uint64_t Reply(uint64_t page, int64_t rounds) {
  STINT_SCOPE("reply");
  return Churn(page, rounds);
}

}  // namespace

uint64_t Service::Handle(int64_t request, int64_t kilobytes) {
  const uint64_t key = Parse(request, settings_.rounds * kilobytes);
  return Reply(Render(request, LookUp(request, key)), settings_.rounds);
}

void Service::ReloadIndex() {
  constexpr size_t kKeys = 60'000;
  const std::lock_guard lock(index_mutex_);
  STINT_SCOPE("reload index");
  uint64_t key = index_.back();
  index_.resize(kKeys);
  for (uint64_t& each : index_) each = key = Churn(key + 1, 1);
  std::sort(index_.begin(), index_.end());
}

uint64_t Service::LookUp(int64_t request, uint64_t key) {
  STINT_SCOPE("look up");
  key = Churn(key, settings_.rounds);
  const std::lock_guard lock(index_mutex_);
  const bool is_stale = settings_.slow_every != 0 && request % settings_.slow_every == 0;
  if (is_stale || request == settings_.hang_at) {
    STINT_SCOPE("reload index", {{"request", request}});
    do {
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    } while (request == settings_.hang_at);
  }
  return *std::lower_bound(index_.begin(), index_.end() - 1, key);
}

uint64_t Service::Render(int64_t request, uint64_t value) const {
  STINT_SCOPE("render");
  if (request == settings_.crash_at) std::raise(SIGSEGV);
  for (int64_t row = 0; row < settings_.rows; ++row) {
    STINT_SCOPE("row");
    value = Churn(value, settings_.rounds);
  }
  return Churn(value, settings_.rounds);
}
