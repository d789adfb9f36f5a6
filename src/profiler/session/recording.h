#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "options/plan.h"
#include "profiler/endings/last_act.h"
#include "profiler/readers/decoding_reader.h"
#include "profiler/readers/metric_tracks.h"
#include "profiler/session/log.h"
#include "profiler/session/recording_output.h"
#include "stint/profile.h"

namespace stint {

// What a look at a running recording should get, besides any statistics that it keeps.
enum class Contents : uint8_t {
  kCopiedEvents,
  kBorrowedEvents,  // Those in memory can be replayed only once.
  kJustStatistics,  // Borrowed events only if there are no statistics.
};

// What becomes of a recording that has no events.
enum class Empty : uint8_t { kKeep, kDiscard };

// What the one who ends a recording takes of it. With no claim and no output, its report is
// printed. A file that is not claimed is moved aside when a later recording wants its name.
enum class Claim : uint8_t { kNone, kProfile, kProfileAndFile };
using UnclaimedOutputs = std::set<std::string>;

struct Ended {
  Profile profile;
  std::string path;  // Of its output, if it had one.
};

// One stretch of a log, with its readers and its output. A call that takes a cursor needs the read
// mutex, and does I/O only if the recording streams.
class Recording {
 public:
  // Every option must be set.
  Recording(Log& log, const Options& options, Access access);

  const Readers& readers() const { return readers_; }
  const Budget& budget() const { return budget_; }
  MetricTracks* tracks() { return tracks_ ? &*tracks_ : nullptr; }

  // For all but a log's first. The readings are for the recording before it.
  void StartAt(Boundary start, std::shared_ptr<const Readings> readings);
  // The handover is null for a log's first.
  void Begin(LogCursor& cursor, std::shared_ptr<const Handover> handover);
  // The two halves of a look at it. The second needs no mutex.
  Kept PeekDecoded(LogCursor& cursor);
  void AddEvents(Contents contents, Kept& kept);
  // Brings a streamed output up to date.
  void Checkpoint(LogCursor& cursor);
  // Whether a streamed output is failing for now. Reading should wait, and so drop what is new.
  bool IsStalled() { return readers_.streams && !output_->Retry(); }
  // For the last act. A streamed output is made whole, and otherwise it is as PeekDecoded().
  Kept PeekWhole(LogCursor& cursor);
  // At the cursor's next cut, where `next` starts.
  Handover HandOver(LogCursor& cursor, Recording& next);
  // Once the log is closed. If reading has broken down, it ends where that happened.
  void Close(LogCursor& cursor, bool is_broken);

  // These do I/O, and one thread at a time may call them.
  // The first throws Failure. After the second, a failure is the profile's status.
  void Open();
  void OpenQuietly();
  // Brings an output of statistics up to date, if that is due. `peek` gets them.
  void Rewrite(const std::function<Kept()>& peek);
  Ended Write(Claim claim, UnclaimedOutputs& unclaimed);
  void Discard();
  // The rest of the last act: the output gets its name or the report is printed, and the recording
  // can still go on after Hide().
  void Show(Kept kept, Cause cause, bool prints, UnclaimedOutputs& unclaimed);
  void Hide();

  // Once it has ended.
  bool is_empty() const { return is_empty_; }
  size_t bytes() const { return bytes_; }  // What it holds outside the log.

 private:
  Ending ReadAll(LogCursor& cursor);
  std::shared_ptr<ChunkRecording> Events(Taking taking, const Boundary* end = nullptr);
  bool HasEventsBetween(const Boundary& from, const Boundary& to) const;
  Boundary Now() const;
  bool IsEmptyNow() const;
  bool WouldReplaceWithNothing(bool is_empty) const;
  void MakeWay(UnclaimedOutputs& unclaimed) const;
  void PrintOnce(const Profile& profile);
  void WritePlaceholder();

  Log& log_;
  const Readers readers_;
  const Budget budget_;
  RecordingInfo info_;
  Boundary start_;
  std::shared_ptr<const Readings> readings_at_start_;
  std::shared_ptr<const Handover> handover_;
  std::optional<RecordingOutput> output_;
  bool has_tried_output_ = false;
  std::optional<MetricTracks> tracks_;  // Unless only statistics are kept.
  std::unique_ptr<DecodingReader> decoding_;
  Pace rewrite_pace_{400'000'000};

  std::optional<Boundary> printed_at_;
  Kept kept_;
  bool is_empty_ = false;
  size_t bytes_ = 0;
};

}  // namespace stint
