#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/byte_io.h"
#include "base/clock_map.h"
#include "base/name_table.h"
#include "trace/chunk/chunk_layout.h"
#include "trace/model/stream.h"

namespace stint {

// Removes from a device lane's records, which must not be empty, the first that came at one
// position of the other lanes. It raises `host_position` to that.
std::string_view TakeDeviceTurn(std::string_view& records, uint64_t& host_position);

// Turns the records of a recording's lanes into events.
class ChunkDecoder {
 public:
  ChunkDecoder(NameEntries names, ClockMap& clock, Stream& stream);

  // `records` are whole, start at `position` and follow those last given for the lane. A lane's
  // first may be the start of any of its chunks.
  void Decode(size_t lane, uint64_t position, std::string_view records);

  // The same for the device lane.
  void DecodeDevice(std::string_view records);

  // Takes up the lanes where another has got to, which must outlive it. The scopes that are open
  // there began before this recording, and are left out of it.
  void GoOnFrom(const ChunkDecoder& earlier);

  // The scope with this token will get an argument that says so.
  void MarkCulprit(uint64_t token) { culprit_ = token; }
  // For a lane whose later records are missing.
  void LoseOpenScopes(size_t lane);

  // Adds what was in the chunks before each lane's first.
  void AddOverwritten(Ending& ending, int64_t start_ns) const;

 private:
  struct LaneState {
    // Whether the scope that leaves this position is one of those left out.
    bool Drops(uint64_t position) { return position < left_out && left_out-- != 0; }

    Track* track = nullptr;
    uint64_t window = 0;
    uint64_t left_out = 0;  // Open scopes that are older than all of the track's.
    bool has_started = false;
    bool ignores_op_info = false;
  };

  int64_t ToNs(uint64_t ticks) {
    if (__builtin_expect(!segment_.Covers(ticks), 0)) segment_ = clock_.SegmentAt(ticks);
    return NoteTime(is_after_overwritten_, segment_.ToNs(ticks));
  }

  // A ring is whole from the first time that follows overwritten records, on its latest lane.
  int64_t NoteTime(bool& is_after_overwritten, int64_t time_ns) {
    if (STINT_UNLIKELY(is_after_overwritten)) {
      is_after_overwritten = false;
      whole_from_ns_ = std::max(whole_from_ns_, time_ns);
    }
    return time_ns;
  }

  const Site& SiteOf(NameRef ref);
  const Site& AddSite(NameRef ref);
  const Site& SiteOrOther(NameRef ref);
  void DecodeRecords(LaneState& lane, uint64_t position, std::string_view records);
  void MarkIfCulprit(Scope& scope);
  size_t DecodeRun(const LaneState& lane, uint64_t position, std::string_view records);
  void DecodeLong(LaneState& lane, chunk::Kind kind, uint64_t position, ByteReader record);
  void DecodePrologue(LaneState& lane, ByteReader record);
  void DecodeThread(LaneState& lane, ByteReader record);
  void DecodeArgument(LaneState& lane, ByteReader record);
  void DecodeMemory(Track& track, ByteReader record);

  const NameEntries names_;
  ClockMap& clock_;
  Stream& stream_;
  ClockMap::Segment segment_;
  std::vector<LaneState> lanes_;
  std::vector<const Site*> sites_by_slot_;
  std::deque<Site> sites_;
  std::deque<std::string> repaired_names_;
  uint64_t culprit_ = 0;
  uint64_t overwritten_scopes_ = 0;
  uint64_t overwritten_begins_ = 0;  // Of open scopes. The stream counts those as dropped.
  uint64_t overwritten_details_ = 0;
  std::optional<uint64_t> overwritten_device_records_;
  int64_t overwritten_detached_end_ns_ = std::numeric_limits<int64_t>::min();
  int64_t whole_from_ns_ = std::numeric_limits<int64_t>::min();
  bool is_after_overwritten_ = false;
  bool is_device_after_overwritten_ = false;
};

}  // namespace stint
