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
#include "trace/model/argument_text.h"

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

// Finds the scope that a dump has marked. In the log, the scopes around it have their arguments.
class CulpritFinder final : public Sink {
 public:
  void OnDetach(const Track& track, size_t position) override {
    if (IsCulprit(track.open[position])) NoteAround(track, position);
  }
  void OnEnd(const ScopeEnd& end) override {
    if (!IsCulprit(end.scope)) return;
    if (end.track != nullptr) NoteAround(*end.track, end.position);
    args_ = UsersArguments(end.scope.args());
    args_.erase(std::find_if(args_.begin(), args_.end(), IsMark));
  }

  // As in ", with id=7; in serve (tenant=t7)". Empty if there is nothing to tell.
  std::string Context() const {
    constexpr size_t kMaxBytes = 2000;
    const std::string text = DescribeCall(args_, around_);
    const std::string_view kept = KeptPrefix(text, kMaxBytes);
    return fmt::format("{}{}{}",
                       text.empty()    ? ""
                       : args_.empty() ? ", "
                                       : ", with ",
                       kept, kept.size() < text.size() ? kCutMark : "");
  }

 private:
  static bool IsMark(const Arguments::value_type& arg) { return arg.first == kCulpritKey; }
  static bool IsCulprit(const Scope& scope) {
    const ArgumentList args = scope.args();
    return std::any_of(args.begin(), args.end(), IsMark);
  }
  void NoteAround(const Track& track, size_t position) {
    constexpr size_t kNearest = 16;
    around_.clear();
    for (size_t outer = position - std::min(position, kNearest); outer < position; ++outer) {
      const Scope& scope = track.open[outer];
      around_.push_back({std::string(scope.site->name), UsersArguments(scope.args())});
    }
  }

  Arguments args_;
  std::vector<OuterScope> around_;
};

std::string ContextOfCulprit(ChunkRecording& ring) {
  CulpritFinder finder;
  const bool is_read_once = std::exchange(ring.is_read_once, false);
  ring.Replay(finder);
  ring.is_read_once = is_read_once;
  return finder.Context();
}

}  // namespace

Triggers::Triggers(Log& log, RecordingQueue& recordings, std::function<void()> flush)
    : log_(log), recordings_(recordings), flush_(std::move(flush)) {}

void Triggers::Configure(const Options& options) {
  std::unique_lock lock(mutex_);
  // Only then, since the directory may have changed meanwhile.
  if (std::exchange(output_, *options.dump_output) != *options.dump_output) {
    files_.emplace(ExpandOwnPattern(output_), "dump");
    is_output_checked_ = false;
  }
  kept_files_ = static_cast<size_t>(*options.dump_files);
  interval_ns_ = *ParseDuration(*options.dump_interval);
  TriggerList limits = *ParseTriggers(*options.trigger);
  try {
    if (!limits.empty() && !std::exchange(is_output_checked_, true))
      CheckFolderOf(files_->NextPath());
  } catch (const Failure& failure) {
    Warn("triggers will not be able to save the ring: ", failure.what());
  }
  if (std::exchange(list_, *options.trigger) == *options.trigger) return;
  lock.unlock();

  is_watching_ = !limits.empty();
  recordings_.SetWantsLatest(is_watching_);
  recordings_.WithCursor([&](LogCursor& cursor) {
    if (!limits.empty() && watch_) return watch_->SetLimits(std::move(limits));
    if (watch_) cursor.Detach(*watch_);
    watch_.reset();
    if (limits.empty()) return;
    cursor.Attach(watch_.emplace(log_.recorder(), std::move(limits), log_.CopyClock(),
                                 [this](const Overrun& overrun) { Note(overrun); }));
  });
  log_.recorder().workspace().bell.Ring();
}

int64_t Triggers::Poll() {
  if (!is_watching_) return std::numeric_limits<int64_t>::max();
  Check(/*is_last=*/false);
  return kWatchPeriodNs;
}

void Triggers::Finish() {
  writer_.reset();
  if (is_watching_) Check(/*is_last=*/true);
  writer_.reset();
  uint64_t unseen = 0;
  recordings_.WithCursor([&](LogCursor& cursor) {
    if (watch_) cursor.Detach(*watch_);
    unseen = passed_over_ - noted_passed_over_;
    for (const auto& [token, overdue] : overdue_) unseen += overdue.is_dumped ? 0 : 1;
  });
  if (unseen != 0)
    Warn(FormatQuantity(unseen, "slow scope"), " came too soon after the last dump to get one");
}

void Triggers::Check(bool is_last) {
  Culprit culprit;
  bool warns = false;
  recordings_.WithCursor([&](LogCursor& cursor) {
    if (!watch_) return;
    culprit = Scan(cursor, is_last);
    warns = watch_->has_fallen_behind() && !std::exchange(has_warned_of_lag_, true);
  });
  if (warns) {
    Warn(
        "triggers may miss scopes, since the ring is too small for its threads or their pace. A "
        "larger --stint_memory_mb helps.");
  }
  if (culprit.token != 0) Dump(culprit);
}

void Triggers::Note(const Overrun& overrun) {
  auto known = overdue_.find(overrun.token);
  if (overrun.is_open) {
    if (known == overdue_.end())
      known =
          overdue_.emplace(overrun.token, Overdue{MonotonicNs(), ChunkPool::NextPosition()}).first;
    known->second.is_still_open = true;
    if (!IsRipe(known->second)) return;
  }
  if (known != overdue_.end() && known->second.is_dumped) return;
  if (!overrun.is_open) ++passed_over_;
  const int64_t excess_ns = overrun.duration_ns - overrun.limit_ns;
  const bool is_too_soon = last_dump_ns_ && Elapsed(*last_dump_ns_, NowNs()) < interval_ns_;
  if (is_too_soon || excess_ns <= worst_.excess_ns) return;
  worst_ = {overrun.token, excess_ns, overrun.is_open, StoryOf(overrun)};
}

// Returns the scope to dump for now, or one with token 0.
Triggers::Culprit Triggers::Scan(LogCursor& cursor, bool is_last) {
  is_last_scan_ = is_last;
  for (auto& [token, overdue] : overdue_) overdue.is_still_open = false;
  const bool knows_open = watch_->Scan(cursor);
  const bool dumps = worst_.token != 0 && !is_writing_;
  for (auto each = overdue_.begin(); each != overdue_.end();) {
    // A dump for a hang shows all that hang with it.
    each->second.is_dumped |= dumps && worst_.is_open && IsRipe(each->second);
    each = each->second.is_still_open || !knows_open ? std::next(each) : overdue_.erase(each);
  }
  if (!dumps) {
    if (worst_.is_open) worst_ = {};  // The next scan finds it again, if it still is.
    return {};
  }
  if (!worst_.is_open) --passed_over_;
  worst_.others = passed_over_ - std::exchange(noted_passed_over_, passed_over_);
  last_dump_ns_ = NowNs();
  return std::exchange(worst_, {});
}

// Waiting must not cost the events that led up to it.
bool Triggers::IsRipe(const Overdue& overdue) const {
  const ChunkPool& pool = log_.recorder().workspace().pool;
  const uint64_t chunks_since =
      (ChunkPool::NextPosition() - overdue.noticed_position) / (2 * pool.chunk_bytes());
  return is_last_scan_ || MonotonicNs() - overdue.noticed_ns >= kGraceNs ||
         chunks_since >= pool.capacity() / 4;
}

void Triggers::Dump(const Culprit& culprit) {
  constexpr const char* kOnFailure = "a trigger could not save the ring: ";
  try {
    flush_();
    std::shared_ptr<ChunkRecording> ring = log_.Events(Taking::kBorrow);
    ring->culprit = culprit.token;
    const std::lock_guard lock(mutex_);
    is_writing_ = true;
    writer_.emplace(
        "stint-dump", kOnFailure,
        [this, ring = std::move(ring), files = *files_, kept = kept_files_, culprit] {
          constexpr int kLowPriority = 10;
          const auto own_id = static_cast<id_t>(gettid());
          setpriority(PRIO_PROCESS, own_id, getpriority(PRIO_PROCESS, own_id) + kLowPriority);
          const std::unique_ptr<std::atomic<bool>, void (*)(std::atomic<bool>*)> done(
              &is_writing_, [](std::atomic<bool>* flag) { *flag = false; });
          const std::string story = culprit.story + ContextOfCulprit(*ring);
          ring->info.note = fmt::format("Saved by a trigger: {}.", story);
          if (culprit.others != 0) {
            ring->info.note += fmt::format(" {} ran over since the dump before, and got none.",
                                           FormatQuantity(culprit.others, "other scope"));
          }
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
