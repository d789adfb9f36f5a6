// Checks chunks that come from a file, since the ChunkDecoder trusts what it is given.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/name_table.h"

namespace stint {

// How a lane stands between two records.
struct LaneStance {
  bool operator==(const LaneStance& other) const {
    return thread == other.thread && depth == other.depth;
  }

  uint64_t thread = 0;  // Or 0 for none.
  uint64_t depth = 0;
};

struct ChunkBounds {
  bool has_prologue = false;  // If not, its writer was cut off while opening it.
  LaneStance first;
  LaneStance last;
};

// Nothing if a record is malformed. A chunk may follow another whose last stance is its first.
std::optional<ChunkBounds> CheckChunk(std::string_view records, NameEntries names,
                                      bool is_of_devices, bool may_have_unknown);

}  // namespace stint
