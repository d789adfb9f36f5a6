#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/byte_io.h"

namespace stint {

// One figure of each of any number of ranks, in bounded room. The ends are exact. So is the rest
// while there are at most kExactValues different ones, and after that values lose as few low bits
// as they must, staying within 0.8%. The order of merging makes no difference.
class RankSpread {
 public:
  static constexpr size_t kExactValues = 64;

  struct End {
    int64_t value = 0;
    uint32_t rank = 0;  // The lowest that has it.
  };

  RankSpread() = default;
  RankSpread(uint32_t rank, int64_t value);  // A negative value counts as 0.

  void Merge(const RankSpread& other);

  uint64_t count() const { return count_; }
  const End& min() const { return min_; }
  const End& max() const { return max_; }
  int64_t At(uint64_t index) const;  // In ascending order.
  uint64_t CountUpTo(int64_t value) const;
  int64_t median() const { return At(count_ / 2); }
  size_t heap_bytes() const { return ties_.capacity() * sizeof(Tie); }

  void Put(ByteWriter& out) const;
  static RankSpread Get(ByteReader& in);

 private:
  static constexpr int kAllBits = 63;

  struct Tie {
    int64_t value;
    uint64_t count;
  };

  int64_t GrainAt(int64_t value) const;
  void Round();

  std::vector<Tie> ties_;  // Ascending.
  int kept_bits_ = kAllBits;
  uint64_t count_ = 0;
  End min_;
  End max_;
};

// The ranks that have the lowest of a figure, which a RankSpread cannot name.
class LowestRanks {
 public:
  static constexpr size_t kMostRanks = 64;

  LowestRanks() = default;
  LowestRanks(uint32_t rank, int64_t value) : lowest_{{value, rank}} {}

  void Merge(const LowestRanks& other);
  std::vector<uint32_t> UpTo(int64_t value) const;  // The lowest figure's first.

  void Put(ByteWriter& out) const;
  static LowestRanks Get(ByteReader& in);

 private:
  std::vector<RankSpread::End> lowest_;
};

}  // namespace stint
