#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/byte_io.h"

namespace stint {

// Ranks, as ranges.
class RankSet {
 public:
  struct Range {
    uint32_t first;
    uint32_t last;
  };

  // The ranks must be new to the set.
  void Add(Range range);
  void Add(uint32_t rank) { Add({rank, rank}); }
  void Merge(const RankSet& other);
  // Those below `end` that it lacks.
  RankSet Complement(uint64_t end) const;

  bool Has(uint32_t rank) const;
  bool empty() const { return count_ == 0; }
  uint64_t count() const { return count_; }
  const std::vector<Range>& ranges() const { return ranges_; }  // Ascending.
  std::string Text() const;  // "rank 3", "ranks 0-2, 7", or "ranks 1, 3 and 9 more".

  // A message has the count, and only the first few ranges.
  void Put(ByteWriter& out) const;
  static RankSet Get(ByteReader& in);

 private:
  std::vector<Range> ranges_;
  uint64_t count_ = 0;
};

}  // namespace stint
