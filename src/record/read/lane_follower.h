#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>

#include "record/pool/chunk_pool.h"
#include "record/write/lane_writer.h"

namespace stint {

// Reads one lane's new records, in a recording whose chunks stay in memory.
class LaneFollower {
 public:
  // Records after a gap are the start of a chunk.
  using Reader =
      std::function<void(uint64_t position, std::string_view records, bool is_after_gap)>;

  // The first read starts with the chunk that the lane had when positions had got to
  // `first_position`.
  void Read(ChunkPool& pool, const LaneWriter& lane, uint64_t first_position, const Reader& reader);
  // Whether the ring has overwritten what comes next.
  bool is_in_gap() const { return is_in_gap_; }

 private:
  uint64_t chunk_position_ = 0;  // Of the chunk that it has got to, or 0.
  size_t offset_ = 0;
  bool is_in_gap_ = false;
};

}  // namespace stint
