#include "profiler/session/recording.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "base/os/output_path.h"
#include "record/warn.h"
#include "render/export.h"
#include "trace/file/generations.h"

namespace stint {
namespace {

// What the output says if the process dies before anything is written to it.
class CutAtStart final : public Source {
 public:
  explicit CutAtStart(const RecordingInfo& info) : info_(info) {}

  void Replay(Sink& sink) const override {
    Ending ending;
    ending.tally.cut_short = 1;
    ending.tally.end_ns = info_.start_ns;
    Stream(sink, info_, 0).Finish(ending);
  }

 private:
  const RecordingInfo& info_;
};

std::string OneSpelling(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::weakly_canonical(path, ignored);
}

}  // namespace

Recording::Recording(Log& log, const Options& options, Access access)
    : log_(log), readers_(ReadersOf(options)), budget_(BudgetOf(options)), info_(log.info()) {
  info_.mode = *options.mode;
  info_.by = *ParseKeys(*options.by);
  RunStartNs();
  if (!options.output->empty()) {
    // Made absolute now, since the host may change directory before it is opened.
    output_.emplace(ExpandOwnPattern(AbsolutePattern(*options.output)),
                    readers_.keeps_latest ? Access::kOwner : access, RotationOf(options));
  }
  if (readers_.streams || readers_.keeps_events())
    tracks_.emplace(log.recorder(), readers_, budget_.event_bytes);
}

void Recording::StartAt(Boundary start, std::shared_ptr<const Readings> readings) {
  start_ = std::move(start);
  readings_at_start_ = std::move(readings);
  info_ = StartingAt(info_, start_.losses.end_ns);
  info_.has_wrapped = info_.traces_devices;  // Calls may come whose scopes were in the one before.
}

void Recording::Begin(LogCursor& cursor, std::shared_ptr<const Handover> handover) {
  handover_ = std::move(handover);
  if (!readers_.decodes()) return;
  const auto midway = [this] {
    ClockMap clock = log_.CopyClock();
    Ending ending = Recorder::EndAt(log_.recorder().CountLosses(clock), clock, start_.losses);
    ending.is_midway = true;
    ending.outcome_of_open = Outcome::kUnfinished;
    ending.readings = TakeReadings();
    return ending;
  };
  decoding_ = std::make_unique<DecodingReader>(
      log_.recorder(), cursor,
      DecodingReader::Setup{info_, log_.CopyClock(), budget_.summary_bytes,
                            readers_.streams ? &*output_ : nullptr, midway});
  if (handover_) decoding_->decoder().TakeOver(*handover_);
  if (readers_.streams) decoding_->Checkpoint(midway());
  cursor.Attach(*decoding_);
}

Ending Recording::ReadAll(LogCursor& cursor) {
  ClockMap clock = log_.CopyClock();
  return log_.recorder().EndAfter([&cursor] { cursor.ReadAll(); }, clock, start_.losses);
}

std::shared_ptr<ChunkRecording> Recording::Events(Taking taking, const Boundary* end) {
  std::shared_ptr<ChunkRecording> events = log_.Events(taking, start_, end);
  events->info = info_;
  events->handover = handover_;
  return events;
}

Kept Recording::PeekDecoded(LogCursor& cursor) {
  if (!decoding_) return {};
  Ending ending = ReadAll(cursor);
  ending.readings = TakeReadings();
  return decoding_->Snapshot(ending);
}

void Recording::AddEvents(Contents contents, Kept& kept) {
  if (!readers_.keeps_events() || (kept.summary && contents == Contents::kJustStatistics)) return;
  kept.events = Events(contents == Contents::kCopiedEvents ? Taking::kCopy : Taking::kBorrow);
}

Kept Recording::PeekWhole(LogCursor& cursor) {
  if (!readers_.streams) return PeekDecoded(cursor);
  output_->Retry();
  Ending ending = ReadAll(cursor);
  ending.readings = TakeReadings();
  decoding_->WriteWhole(ending);
  return {};
}

void Recording::Checkpoint(LogCursor& cursor) {
  if (decoding_) decoding_->Checkpoint(ReadAll(cursor));
}

Handover Recording::HandOver(LogCursor& cursor, Recording& next) {
  const Boundary& end = next.start_;
  const std::shared_ptr<const Readings> readings = std::move(next.readings_at_start_);
  is_empty_ = !HasEventsBetween(start_, end);
  cursor.ReadAll();
  Handover handover;
  bytes_ = sizeof *this;
  if (readers_.keeps_events()) {
    const std::shared_ptr<ChunkRecording> events = Events(Taking::kBorrow, &end);
    events->ending.readings = readings;
    cursor.MarkPassedAsRead();
    if (!decoding_) handover = events->HandOver();
    bytes_ += events->copied_bytes();
    kept_.events = events;
  }
  if (decoding_) {
    cursor.Detach(*decoding_);
    ClockMap clock = log_.CopyClock();
    Ending ending = Recorder::EndAt(end.losses, clock, start_.losses);
    ending.readings = readings;
    handover = decoding_->decoder().HandOver(ending);
    kept_.summary = decoding_->Finish(ending).summary;
    bytes_ += kept_.summary ? kept_.summary->bytes() : 0;
    decoding_.reset();
  }
  // With no event of its own, it may still have dropped a scope that it was given.
  if (handover_ && handover.scopes.count != handover_->scopes.count) is_empty_ = false;
  // A ring needs them to tell how much of what it overwrites is its own.
  if (next.readers_.keeps_latest) {
    cursor.ForEachChunk(
        [&](size_t lane, uint64_t /*position*/, std::string_view records, size_t passed) {
          handover.lanes.resize(std::max(handover.lanes.size(), lane + 1));
          handover.lanes[lane].counts = chunk::CountsAt(records, passed);
        });
  }
  return handover;
}

void Recording::Close(LogCursor& cursor, bool is_broken) {
  is_empty_ = IsEmptyNow();
  if (decoding_) {
    if (is_broken) cursor.Detach(*decoding_);
    Ending ending = ReadAll(cursor);
    cursor.Detach(*decoding_);
    ending.readings = TakeReadings();
    if (is_broken) {
      ending.tally.cut_short = 1;
      ending.outcome_of_open = Outcome::kLost;
    }
    kept_ = decoding_->Finish(ending);
    decoding_.reset();
  }
  if (readers_.keeps_events()) kept_.events = Events(Taking::kInPlace);
}

// The device lane also has the points of counters, which do not make a recording worth keeping.
bool Recording::HasEventsBetween(const Boundary& from, const Boundary& to) const {
  for (size_t lane = log_.recorder().device_lane().has_device_records() ? 0 : 1;
       lane < to.cut.positions.size(); ++lane) {
    if (to.cut.positions[lane] != from.cut.PositionIn(lane)) return true;
  }
  return to.losses.dropped != from.losses.dropped;
}

Boundary Recording::Now() const {
  ClockMap clock = log_.CopyClock();
  return {log_.recorder().CutNow(), log_.recorder().CountLosses(clock), {}};
}

bool Recording::IsEmptyNow() const {
  return !HasEventsBetween(start_, Now()) && !(handover_ && handover_->scopes.count != 0);
}

void Recording::Open() {
  if (!output_ || std::exchange(has_tried_output_, true)) return;
  output_->Open();
  WritePlaceholder();
}

void Recording::OpenQuietly() {
  if (!output_ || std::exchange(has_tried_output_, true)) return;
  output_->OpenQuietly();
  WritePlaceholder();
}

void Recording::WritePlaceholder() {
  if (readers_.streams) return;
  RecordingInfo info = info_;
  if (readers_.keeps_latest) info.mode = Mode::kRing;
  StringOutput placeholder;
  Export(CutAtStart(info), output_->format(), placeholder, 0);
  output_->WriteProvisionalEnd(placeholder.text());
}

void Recording::Rewrite(const std::function<Kept()>& peek) {
  if (!output_ || !readers_.never_drops() || output_->format() == OutputFormat::kChromeJson) return;
  rewrite_pace_.RunIfDue([&] {
    const std::shared_ptr<Summary> summary = std::const_pointer_cast<Summary>(peek().summary);
    if (!summary) return;
    summary->info.mode = readers_.keeps_latest ? Mode::kSummary : info_.mode;
    summary->tally.cut_short = 1;
    StringOutput whole;
    Export(*summary, output_->format(), whole, 0);
    output_->WriteProvisionalEnd(whole.text());
  });
}

Ended Recording::Write(Claim claim, UnclaimedOutputs& unclaimed) {
  Kept kept = std::move(kept_);
  if (output_ && readers_.keeps_latest) kept.access = Access::kOwner;
  if (!output_) {
    Ended ended{MakeProfile(kept), ""};
    if (claim == Claim::kNone) PrintOnce(ended.profile);
    return ended;
  }
  OpenQuietly();
  if (WouldReplaceWithNothing(is_empty_)) {
    output_->Discard();
    Warn("nothing was recorded, so this file stays as it was: ", output_->final_path());
    return {MakeProfile(kept), ""};
  }
  if (!readers_.streams) {
    Export(detail::ProfileData(kept, {}).source(), output_->format(), *output_, kHostSummaryBytes);
  }
  output_->Settle();
  const std::string path = output_->status().ok() ? output_->final_path() : "";
  if (!path.empty()) MakeWay(unclaimed);
  if (claim != Claim::kProfileAndFile && !path.empty()) unclaimed.insert(OneSpelling(path));
  output_->Commit();
  return {MakeProfile(kept, output_->status()), path};
}

void Recording::Show(Kept kept, Cause cause, bool prints, UnclaimedOutputs& unclaimed) {
  const bool is_empty = IsEmptyNow();
  if (!output_ && (!prints || is_empty || cause == Cause::kCrash)) return;
  AddEvents(output_ ? Contents::kBorrowedEvents : Contents::kJustStatistics, kept);
  if (!output_) return PrintOnce(MakeProfile(std::move(kept)));
  if (!output_->status().ok() || !output_->Retry()) return;
  if (WouldReplaceWithNothing(is_empty)) {
    if (cause == Cause::kEnd) output_->Discard();
    return;
  }
  const auto write = [&] {
    Export(detail::ProfileData(kept, {}).source(), output_->format(), *output_, kHostSummaryBytes);
  };
  if (!readers_.streams && !output_->WriteForNow(write)) return;
  MakeWay(unclaimed);
  output_->Show();
}

void Recording::Hide() {
  if (output_) output_->Hide();
}

bool Recording::WouldReplaceWithNothing(bool is_empty) const {
  if (!is_empty || !output_->status().ok() || access(output_->final_path().c_str(), F_OK) != 0)
    return false;
  const std::shared_ptr<const Readings> readings = TakeReadings();
  return readings->counters.empty() && readings->metrics.empty();
}

void Recording::MakeWay(UnclaimedOutputs& unclaimed) const {
  const std::string& path = output_->final_path();
  unclaimed.erase(OneSpelling(path)) != 0 ? static_cast<void>(MoveAside(path))
                                          : RetireEarlierRun(path);
}

// After an exec that has failed, it is printed again only if there is more to say.
void Recording::PrintOnce(const Profile& profile) {
  try {
    const std::optional<Boundary> before = std::exchange(printed_at_, Now());
    if (before && !HasEventsBetween(*before, *printed_at_)) return;
    ReportOptions options;
    options.width = TerminalWidth(STDERR_FILENO);
    WriteToDescriptor(STDERR_FILENO, profile.Report(options));
  } catch (const std::exception& exception) {
    Warn("cannot print the report: ", exception.what());
  }
}

void Recording::Discard() {
  kept_ = {};
  if (output_) output_->Discard();
}

}  // namespace stint
