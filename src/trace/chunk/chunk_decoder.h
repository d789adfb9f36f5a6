#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/clock_map.h"
#include "base/name_table.h"
#include "trace/chunk/call_walk.h"
#include "trace/chunk/chunk_records.h"
#include "trace/model/stream.h"

namespace stint {

// How a log's lanes stand where one recording ends, for the next to go on from.
struct Handover {
  struct Lane {
    uint64_t thread = 0;  // Or 0 for none.
    uint64_t window = 0;
    NameRef adopter = 0;
    chunk::LaneCounts counts;
  };

  std::vector<Lane> lanes;
  OpenScopes scopes;
};

// The positions of a lane's records that a ring has overwritten.
struct Gap {
  uint64_t from;
  uint64_t to;
};
using Gaps = std::map<size_t, Gap>;  // By lane.

// Turns the records of a recording's lanes into events.
class ChunkDecoder {
 public:
  ChunkDecoder(NameEntries names, ClockMap& clock, Stream& stream);

  // `bytes` are whole records, start at `position` and follow those last given for the lane. A
  // lane's first may be the start of any of its chunks.
  void Decode(size_t lane_index, uint64_t position, std::string_view bytes);

  // All but the lanes' counts, before the stream is finished with this ending.
  Handover HandOver(const Ending& ending) const;
  // These come before any records, and in this order. The last takes the table of detached scopes
  // that are open, and returns their tokens.
  void SetGaps(Gaps gaps) { gaps_ = std::move(gaps); }
  void TakeOver(const Handover& handover);
  std::set<uint64_t> TakeOpenDetached(std::string_view records);

  // Takes up the lanes where another has got to. The scopes that are open
  // there began before this recording, and are left out of it.
  void GoOnFrom(const ChunkDecoder& earlier);

  // The scope with this token will get an argument that says so.
  void MarkCulprit(uint64_t token) { culprit_ = token; }
  // For a lane whose later records are missing.
  void LoseOpenScopes(size_t lane);

  // What a CallWalk needs, as it stands.
  const ClockMap::Segment& segment() const { return segment_; }

  // Adds what was in the chunks before each lane's first, and what it has skipped.
  void AddMissed(Ending& ending, int64_t start_ns) const;

 private:
  struct LaneState {
    // Whether the scope that leaves this position is one of those left out.
    bool Drops(uint64_t position) { return position < left_out && left_out-- != 0; }

    Track* track = nullptr;
    uint64_t window = 0;
    uint64_t left_out = 0;  // Open scopes that are older than all of the track's.
    NameRef adopter = 0;
    chunk::LaneCounts earlier;   // Those of earlier recordings.
    bool needs_prologue = true;  // We have not seen all of it from its start.
    bool is_restating = false;   // We are in the chunk whose Prologue we have needed.
    bool ignores_op_info = false;
  };

  // Arguments in the piece in hand. They are decoded only if their scope outlasts the piece, or has
  // heirs: scopes that began inside it and may outlast it.
  struct Deferred {
    uint64_t scope_key;
    const char* record;
  };

  int64_t ToNs(uint64_t ticks) {
    if (__builtin_expect(!segment_.Covers(ticks), 0)) segment_ = clock_.SegmentAt(ticks);
    return segment_.ToNs(ticks);
  }
  // A ring is whole from the first time that follows overwritten records, on its latest lane.
  void NoteDeviceTime(int64_t time_ns) {
    if (std::exchange(is_device_after_overwritten_, false))
      whole_from_ns_ = std::max(whole_from_ns_, time_ns);
  }

  const LogSite& SiteOf(NameRef ref);
  const LogSite& AddSite(NameRef ref);
  std::string_view Repaired(std::string_view text);
  const Site& SiteOrOther(NameRef ref);
  LaneState& StateOf(size_t lane);
  void SetAdopter(LaneState& lane, NameRef name);
  void MarkIfCulprit(Scope& scope);
  void OfferCalls(const LaneState& lane, chunk::Records& rest);
  void DecodeRun(const LaneState& lane, chunk::Records& rest);
  template <typename Record>
  void Take(LaneState& lane, chunk::Records& at, const Record& record, std::string_view text);
  void TakeNamed(LaneState& lane, const chunk::NamedBegin& begin, std::string_view name,
                 chunk::Records& at);
  void TakePrologue(LaneState& lane, const chunk::Prologue& prologue, std::string_view text,
                    const chunk::Records& at);
  void TakeRestated(const chunk::RestatedDetach& scope, std::string_view arguments);
  void TakeRestated(const chunk::RestatedLateArguments& scope, std::string_view arguments);
  void TakeStates(Track& track, const chunk::States& states, std::string_view text);
  void TakeSample(const LaneState& lane, const chunk::Sample& sample, std::string_view text);
  void Restore(OpenScopes::Scope scope);
  void TakeArgument(LaneState& lane, const chunk::Argument& argument, std::string_view text,
                    const chunk::Records& at);
  void TakeValues(Track& track, Scope& scope, const chunk::Values& values, std::string_view text,
                  const chunk::Records& at);
  void Defer(Track& track, uint64_t scope_key, const chunk::Records& at) {
    if (!stream_.drops_unread()) return;
    deferred_.push_back({scope_key, at.next()});
    if (track.HasDetachedSince(scope_key)) TakeDeferred(&track);
  }
  void TakeDeferred(Track* track);
  template <typename Record>
  void AddArguments(Scope& scope, const Record& record, std::string_view text);

  const NameEntries names_;
  ClockMap& clock_;
  Stream& stream_;
  ClockMap::Segment segment_;
  std::vector<LaneState> lanes_;
  std::vector<const LogSite*> sites_by_slot_;
  std::deque<LogSite> sites_;
  std::deque<std::string> repaired_names_;
  Gaps gaps_;
  std::string_view piece_;
  std::vector<Deferred> deferred_;
  uint64_t restored_ =
      0;  // Scopes that their lanes count as overwritten, and that we have after all.
  bool has_taken_over_ = false;
  bool sink_takes_calls_ = false;  // When it was last asked.
  uint64_t culprit_ = 0;
  Tally missed_;  // What was overwritten, or is of an unknown kind.
  int64_t overwritten_detached_end_ns_ = std::numeric_limits<int64_t>::min();
  int64_t whole_from_ns_ = std::numeric_limits<int64_t>::min();
  bool is_device_after_overwritten_ = false;
};

}  // namespace stint
