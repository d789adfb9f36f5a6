#include "profiler/readers/triggers.h"

#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "base/error.h"
#include "base/os/output_file.h"
#include "base/os/output_path.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "record/warn.h"
#include "render/export.h"

namespace stint {
namespace {

constexpr int64_t kWatchPeriodNs = 20'000'000;
// A dump says more if it has the culprit's end, so one that is overdue gets this long to finish.
constexpr int64_t kGraceNs = 100'000'000;

std::string StoryOf(const Overrun& overrun) {
  constexpr size_t kMaxNameColumns = 200;
  return fmt::format(
      "\"{}\"{} {} {}, over its limit of {}", Abbreviate(Printable(overrun.name), kMaxNameColumns),
      overrun.thread.empty() ? "" : fmt::format(" on thread \"{}\"", Printable(overrun.thread)),
      overrun.is_open ? "was still open after" : "took", FormatDuration(overrun.duration_ns),
      FormatDuration(overrun.limit_ns));
}

}  // namespace

Triggers::Triggers(Recorder& recorder, ClockMap clock, Borrower borrow)
    : recorder_(recorder), clock_(std::move(clock)), borrow_(std::move(borrow)) {}

void Triggers::Configure(const Options& options) {
  TriggerList limits = *ParseTriggers(*options.trigger);
  const std::lock_guard lock(mutex_);
  // The directory may have changed since.
  if (std::exchange(output_, *options.dump_output) != *options.dump_output)
    files_.emplace(ExpandOwnPattern(output_), "dump");
  kept_files_ = static_cast<size_t>(*options.dump_files);
  interval_ns_ = *ParseDuration(*options.dump_interval);
  recorder_.workspace().pool.SetWatched(!limits.empty());
  if (limits.empty()) {
    watch_.reset();
  } else if (watch_) {
    watch_->SetLimits(std::move(limits));
  } else {
    watch_.emplace(recorder_, std::move(limits), clock_);
    recorder_.workspace().bell.Ring();
  }
  try {
    if (watch_ && std::exchange(checked_output_, output_) != output_)
      CheckFolderOf(files_->NextPath());
  } catch (const Failure& failure) {
    Warn("triggers will not be able to save the ring: ", failure.what());
  }
}

int64_t Triggers::Poll() {
  const std::lock_guard lock(mutex_);
  if (!watch_) return std::numeric_limits<int64_t>::max();
  Check(/*is_last=*/false);
  return kWatchPeriodNs;
}

void Triggers::Finish() {
  const std::lock_guard lock(mutex_);
  writer_.reset();
  if (watch_) Check(/*is_last=*/true);
  writer_.reset();
  const auto unseen =
      passed_over_ - noted_passed_over_ +
      static_cast<uint64_t>(std::count_if(overdue_.begin(), overdue_.end(),
                                          [](const auto& each) { return !each.second.is_dumped; }));
  if (unseen != 0)
    Warn(FormatQuantity(unseen, "slow scope"), " came too soon after the last dump to get one");
}

Triggers::Counts Triggers::counts() {
  const std::lock_guard lock(mutex_);
  return {dumps_, passed_over_};
}

void Triggers::Check(bool is_last) {
  const bool may_dump = MayDump();
  if (worst_.is_open) worst_ = {};  // It is found again if it still is.
  for (auto& [token, overdue] : overdue_) overdue.is_still_open = false;
  watch_->Scan([&](const Overrun& overrun) {
    auto known = overdue_.find(overrun.token);
    if (overrun.is_open) {
      if (known == overdue_.end())
        known = overdue_.emplace(overrun.token, Overdue{MonotonicNs(), ChunkPool::NextPosition()})
                    .first;
      known->second.is_still_open = true;
      if (!is_last && !IsRipe(known->second)) return;
    }
    if (known != overdue_.end() && known->second.is_dumped) return;
    if (!overrun.is_open) ++passed_over_;
    if (!may_dump || overrun.duration_ns - overrun.limit_ns <= worst_.excess_ns) return;
    worst_ = {overrun.token, overrun.duration_ns - overrun.limit_ns, overrun.is_open,
              StoryOf(overrun)};
  });
  const bool dumps = worst_.token != 0 && !is_writing_;
  for (auto each = overdue_.begin(); each != overdue_.end();) {
    // A dump for a hang shows all that hang with it.
    each->second.is_dumped |=
        dumps && worst_.is_open && (each->first == worst_.token || is_last || IsRipe(each->second));
    each = each->second.is_still_open ? std::next(each) : overdue_.erase(each);
  }
  if (watch_->has_fallen_behind() && !std::exchange(has_warned_of_lag_, true)) {
    Warn(
        "triggers may miss scopes, since the ring is too small for its threads or their pace. A "
        "larger --stint_memory_mb helps.");
  }
  if (!dumps) return;
  if (!worst_.is_open) --passed_over_;
  Dump(std::exchange(worst_, {}));
}

// Waiting must not cost the events that led up to it.
bool Triggers::IsRipe(const Overdue& overdue) const {
  const Budget& budget = recorder_.budget();
  const uint64_t chunks_since =
      (ChunkPool::NextPosition() - overdue.noticed_position) / (2 * budget.chunk_bytes);
  return MonotonicNs() - overdue.noticed_ns >= kGraceNs || chunks_since >= budget.chunk_count / 4;
}

bool Triggers::MayDump() const {
  const int64_t now_ns = recorder_.workspace().clock.nanoseconds()();
  return !last_dump_ns_ || Elapsed(*last_dump_ns_, now_ns) >= interval_ns_;
}

void Triggers::Dump(const Culprit& culprit) {
  last_dump_ns_ = recorder_.workspace().clock.nanoseconds()();
  constexpr const char* kOnFailure = "a trigger could not save the ring: ";
  try {
    std::shared_ptr<ChunkRecording> ring = borrow_();
    ring->culprit = culprit.token;
    ring->info.note = fmt::format("Saved by a trigger: {}.", culprit.story);
    if (const uint64_t others = passed_over_ - std::exchange(noted_passed_over_, passed_over_)) {
      ring->info.note += fmt::format(" {} ran over since the dump before, and got none.",
                                     FormatQuantity(others, "other scope"));
    }
    is_writing_ = true;
    writer_.emplace(
        "stint-dump", kOnFailure,
        [this, ring = std::move(ring), files = *files_, kept = kept_files_, story = culprit.story] {
          constexpr int kLowPriority = 10;
          const auto own_id = static_cast<id_t>(gettid());
          setpriority(PRIO_PROCESS, own_id, getpriority(PRIO_PROCESS, own_id) + kLowPriority);
          const std::unique_ptr<std::atomic<bool>, void (*)(std::atomic<bool>*)> done(
              &is_writing_, [](std::atomic<bool>* flag) { *flag = false; });
          const std::string path =
              ExportToFile(*ring, files.NextPath(), kHostSummaryBytes, Access::kOwner);
          ++dumps_;
          files.Prune(kept);
          Warn(fmt::format("{}. The ring is saved in {}", story, path));
        });
  } catch (const std::exception& exception) {
    is_writing_ = false;
    Warn(kOnFailure, exception.what());
  }
}

}  // namespace stint
