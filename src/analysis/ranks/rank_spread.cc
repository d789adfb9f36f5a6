#include "analysis/ranks/rank_spread.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/arithmetic.h"

namespace stint {
namespace {

constexpr int kFewestBits = 7;

int BitsInFigure(int64_t value) { return 64 - __builtin_clzll(static_cast<uint64_t>(value) | 1); }

}  // namespace

RankSpread::RankSpread(uint32_t rank, int64_t value)
    : ties_{{std::max<int64_t>(value, 0), 1}},
      count_(1),
      min_{ties_.front().value, rank},
      max_(min_) {}

void RankSpread::Merge(const RankSpread& other) {
  if (other.count_ == 0) return;
  if (count_ == 0 ||
      std::tie(other.min_.value, other.min_.rank) < std::tie(min_.value, min_.rank)) {
    min_ = other.min_;
  }
  if (count_ == 0 ||
      std::tie(other.max_.value, max_.rank) > std::tie(max_.value, other.max_.rank)) {
    max_ = other.max_;
  }
  count_ += other.count_;

  std::vector<Tie> both(ties_.size() + other.ties_.size());
  std::merge(ties_.begin(), ties_.end(), other.ties_.begin(), other.ties_.end(), both.begin(),
             [](const Tie& a, const Tie& b) { return a.value < b.value; });
  ties_ = std::move(both);
  kept_bits_ = std::min(kept_bits_, other.kept_bits_);
  for (Round(); ties_.size() > kExactValues && kept_bits_ > kFewestBits; Round()) {
    kept_bits_ = std::max(std::min(kept_bits_, BitsInFigure(max_.value)) - 1, kFewestBits);
  }
}

// The distance between the values that can be told apart, around this one.
int64_t RankSpread::GrainAt(int64_t value) const {
  return int64_t{1} << std::max(BitsInFigure(value) - kept_bits_, 0);
}

void RankSpread::Round() {
  size_t kept = 0;
  for (Tie tie : ties_) {
    tie.value &= -GrainAt(tie.value);
    if (kept != 0 && ties_[kept - 1].value == tie.value) {
      ties_[kept - 1].count += tie.count;
    } else {
      ties_[kept++] = tie;
    }
  }
  ties_.resize(kept);
}

int64_t RankSpread::At(uint64_t index) const {
  if (index == 0) return min_.value;
  if (index + 1 >= count_) return max_.value;
  for (const Tie& tie : ties_) {
    if (index < tie.count) {
      return std::max(min_.value, std::min(tie.value + GrainAt(tie.value) / 2, max_.value));
    }
    index -= tie.count;
  }
  return max_.value;
}

uint64_t RankSpread::CountUpTo(int64_t value) const {
  uint64_t count = 0;
  for (const Tie& tie : ties_) count += tie.value <= value ? tie.count : 0;
  return count;
}

void RankSpread::Put(ByteWriter& out) const {
  for (const End& end : {min_, max_}) {
    out.Varint(static_cast<uint64_t>(end.value));
    out.Varint(end.rank);
  }
  out.Varint(static_cast<uint64_t>(kept_bits_));
  int64_t previous = 0;
  for (const Tie& tie : ties_) {
    out.Varint(tie.count);
    out.Varint(static_cast<uint64_t>(tie.value - std::exchange(previous, tie.value)));
  }
  out.Varint(0);
}

RankSpread RankSpread::Get(ByteReader& in) {
  RankSpread spread;
  for (End* end : {&spread.min_, &spread.max_}) {
    end->value = in.NonNegative();
    end->rank = static_cast<uint32_t>(in.Varint());
  }
  spread.kept_bits_ = static_cast<int>(in.VarintBelow(kAllBits + 1));
  if (spread.kept_bits_ < kFewestBits || spread.min_.value > spread.max_.value) {
    throw MalformedData("the ranks' figures are impossible");
  }
  int64_t value = 0;
  for (uint64_t count = in.Varint(); count != 0; count = in.Varint()) {
    value = SaturatingAdd(value, in.NonNegative());
    spread.ties_.push_back({value, count});
    spread.count_ += count;
  }
  return spread;
}

void LowestRanks::Merge(const LowestRanks& other) {
  lowest_.insert(lowest_.end(), other.lowest_.begin(), other.lowest_.end());
  std::sort(lowest_.begin(), lowest_.end(), [](const auto& a, const auto& b) {
    return std::tie(a.value, a.rank) < std::tie(b.value, b.rank);
  });
  lowest_.resize(std::min(lowest_.size(), kMostRanks));
}

std::vector<uint32_t> LowestRanks::UpTo(int64_t value) const {
  std::vector<uint32_t> ranks;
  for (const RankSpread::End& each : lowest_) {
    if (each.value <= value) ranks.push_back(each.rank);
  }
  return ranks;
}

void LowestRanks::Put(ByteWriter& out) const {
  out.Varint(lowest_.size());
  for (const RankSpread::End& each : lowest_) {
    out.Signed(each.value);
    out.Varint(each.rank);
  }
}

LowestRanks LowestRanks::Get(ByteReader& in) {
  LowestRanks ranks;
  ranks.lowest_.resize(in.VarintBelow(kMostRanks + 1));
  for (RankSpread::End& each : ranks.lowest_) {
    each.value = in.Signed();
    each.rank = static_cast<uint32_t>(in.Varint());
  }
  return ranks;
}

}  // namespace stint
