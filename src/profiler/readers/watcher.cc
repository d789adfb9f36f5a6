#include "profiler/readers/watcher.h"

#include <fmt/core.h>
#include <linux/close_range.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <limits>

#include "base/error.h"
#include "record/states/run_queue.h"
#include "record/states/wait_probe.h"
#include "record/states/watch_pace.h"
#include "record/warn.h"
#include "trace/chunk/open_scope_finder.h"

namespace stint {
namespace {

std::atomic<bool> has_warned_of_sampling{false};

uint64_t CyclesInReadingPeriod(Anchor start) {
  constexpr int64_t kEnoughNs = 20'000;
  Anchor now = TakeAnchor();
  while (now.ns - start.ns < kEnoughNs) now = TakeAnchor();
  const double ticks = static_cast<double>(now.ticks - start.ticks) /
                       static_cast<double>(now.ns - start.ns) * kReadingPeriodNs;
  return static_cast<uint64_t>(std::clamp<double>(ticks, 1, detail::kMaxWindowTicks));
}

NameRef InnermostScopeOf(const Lane& lane) {
  const PinnedChunk pinned = lane.records().PinCurrentChunk();
  if (!pinned) return 0;
  const std::vector<NameRef> names = chunk::OpenScopeFinder(lane.records().Published(*pinned))
                                         .NamesAt(std::numeric_limits<uint64_t>::max());
  return names.empty() ? 0 : names.back();
}

}  // namespace

Watcher::Watcher(Recorder& recorder, const Options& options)
    : recorder_(recorder), settings_(recorder.workspace().states) {
  const bool is_clock_injected = options.clock != nullptr;
  if (*options.thread_states) settings_.source = ChooseCounterSource(is_clock_injected);
  if (*options.sample_hz != 0 && !is_clock_injected)
    settings_.sample_period_ns = 1'000'000'000 / *options.sample_hz;
  if (settings_.source == nullptr && settings_.sample_period_ns == 0) return;
  settings_.period_ticks = kReadingPeriodNs;
  if (recorder.workspace().clock.is_cycle_counter()) {
    settings_.start = TakeAnchor();
    settings_.period_ticks = CyclesInReadingPeriod(settings_.start);
  }
  if (is_clock_injected) return;
  try {
    thread_.emplace(
        "stint-watcher", "", [this] { Run(); }, /*stack_bytes=*/size_t{256} << 10);
    AllowRunQueueFiles();
  } catch (const Failure& failure) {
    Warn("there will be no kinds of wait and no samples: ", failure.what());
  }
}

void Watcher::Stop() {
  if (!thread_) return;
  is_stopping_.store(true);
  bell_.Ring();
  thread_.reset();
  CloseRunQueueFiles();
  for (size_t index = 0; index < recorder_.lane_count(); ++index) {
    if (Lane* const lane = recorder_.lane(index)) lane->meter().samples().Follow(0, 0, nullptr);
  }
  WarnIfRefused();
}

void Watcher::WarnIfRefused() const {
  const int error = refusal_.load();
  if (error == 0 || has_warned_of_sampling.exchange(true)) return;
  Warn(fmt::format(
      "stint_sample_hz: the kernel refuses samples from perf_event_open ({}). They need "
      "kernel.perf_event_paranoid of 2 or less, 68 KiB of lockable memory for each "
      "thread, and in a container a seccomp profile that allows the call",
      ErrnoText(error)));
}

void Watcher::Run() {
  constexpr int64_t kSamplingRestNs = 5'000'000;
  constexpr int64_t kCalmRestNs = 10'000'000;
  constexpr int64_t kIdleRestNs = 100'000'000;
  constexpr int64_t kRestPerWork = 25;  // However many threads there are.

  // Where the kernel refuses, the table stays shared, and each file is in it for microseconds.
  syscall(SYS_close_range, 0U, ~0U, CLOSE_RANGE_UNSHARE);
  for (WatchPace pace; !is_stopping_.load();) {
    const int64_t now_ns = MonotonicNs();
    const int64_t alert_ns = pace.RestAfter(
        settings_.shortest_wait_ns.exchange(StateSettings::kNoWait, std::memory_order_relaxed),
        now_ns);
    int64_t rest_ns = kIdleRestNs;
    try {
      if (settings_.source != nullptr) {
        const int64_t calm_ns = std::clamp(LookAtThreads() / 8, kCalmRestNs, kIdleRestNs);
        rest_ns = std::clamp((MonotonicNs() - now_ns) * kRestPerWork, std::min(alert_ns, calm_ns),
                             kIdleRestNs);
      }
      if (settings_.sample_period_ns != 0) {
        rest_ns = std::min(rest_ns, kSamplingRestNs);
        FollowWithSamplers();
      }
    } catch (const std::exception&) {
      // Memory is short. The next round tries again.
    }
    bell_.Wait(rest_ns);
  }
}

int64_t Watcher::LookAtThreads() {
  stalls_.resize(recorder_.lane_count());
  uint64_t fewest_periods = stalls_.empty() ? 0 : std::numeric_limits<uint32_t>::max();
  for (size_t index = 0; index < stalls_.size(); ++index) {
    Lane* const lane = recorder_.lane(index);
    if (lane == nullptr || lane->meter().os_id() == 0) continue;
    Stall& stall = stalls_[index];
    if (const uint64_t since = lane->meter().reading_ticks(); since != stall.since_ticks)
      stall = {since, since};
    const uint64_t now_ticks = recorder_.workspace().clock.Now();
    const uint64_t age = now_ticks - stall.since_ticks;
    fewest_periods = std::min(fewest_periods, age / settings_.period_ticks);
    // A thread that stays blocked is looked at ever less often.
    if (age > 2 * settings_.period_ticks && now_ticks - stall.looked_ticks >= age / 4)
      LookAt(lane->meter(), stall, now_ticks);
  }
  return static_cast<int64_t>(fewest_periods) * kReadingPeriodNs;
}

void Watcher::LookAt(StateMeter& meter, Stall& stall, uint64_t now_ticks) {
  const uint64_t weight = now_ticks - std::exchange(stall.looked_ticks, now_ticks);
  const SeenWait seen =
      LookAtWait(meter.os_id(), [this](uint32_t os_id) { return FindThread(os_id) != nullptr; });
  if (seen.kind == WaitKind::kUnseen) return;
  const Lane* const holder_lane = seen.holder == 0 ? nullptr : FindThread(seen.holder);
  const NameRef holder = holder_lane == nullptr ? 0 : InnermostScopeOf(*holder_lane);
  if (seen.kind == stall.kind && holder == stall.holder) {
    stall.lead_ticks += weight;
  } else if (weight <= stall.lead_ticks) {
    stall.lead_ticks -= weight;
  } else {
    stall = {stall.since_ticks, now_ticks, seen.kind, holder, weight - stall.lead_ticks};
    meter.NoteWait(stall.since_ticks, seen.kind, holder);
  }
}

const Lane* Watcher::FindThread(uint32_t os_id) const {
  for (size_t index = 0; index < recorder_.lane_count(); ++index) {
    Lane* const lane = recorder_.lane(index);
    if (lane != nullptr && lane->meter().os_id() == os_id) return lane;
  }
  return nullptr;
}

void Watcher::FollowWithSamplers() {
  constexpr int64_t kModulesLastNs = 250'000'000;
  if (MonotonicNs() >= modules_due_ns_) {
    modules_ = std::make_shared<const CodeModules>(ListModules());
    modules_due_ns_ = MonotonicNs() + kModulesLastNs;
  }
  for (size_t index = 0; index < recorder_.lane_count(); ++index) {
    Lane* const lane = recorder_.lane(index);
    if (lane == nullptr) continue;
    StateMeter& meter = lane->meter();
    if (const int error =
            meter.samples().Follow(meter.os_id(), settings_.sample_period_ns, modules_))
      refusal_.store(error);
  }
}

}  // namespace stint
