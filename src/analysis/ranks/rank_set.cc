#include "analysis/ranks/rank_set.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text/units.h"

namespace stint {
namespace {

constexpr size_t kMaxListedRanges = 32;
constexpr uint64_t kRanksEnd = uint64_t{1} << 32;

uint64_t RanksIn(RankSet::Range range) { return uint64_t{range.last} - range.first + 1; }

}  // namespace

void RankSet::Add(Range range) {
  count_ += RanksIn(range);
  auto next = std::upper_bound(ranges_.begin(), ranges_.end(), range,
                               [](Range a, Range b) { return a.first < b.first; });
  if (next != ranges_.end() && uint64_t{range.last} + 1 == next->first) {
    range.last = next->last;
    next = ranges_.erase(next);
  }
  if (next != ranges_.begin() && uint64_t{(next - 1)->last} + 1 == range.first) {
    (next - 1)->last = range.last;
  } else {
    ranges_.insert(next, range);
  }
}

void RankSet::Merge(const RankSet& other) {
  const uint64_t count = count_ + other.count_;
  for (const Range& range : other.ranges_) Add(range);
  count_ = count;
}

bool RankSet::Has(uint32_t rank) const {
  const auto range = std::partition_point(ranges_.begin(), ranges_.end(),
                                          [rank](Range each) { return each.last < rank; });
  return range != ranges_.end() && range->first <= rank;
}

RankSet RankSet::Complement(uint64_t end) const {
  RankSet absent;
  uint64_t next = 0;
  const auto add_until = [&](uint64_t stop) {
    if (next < stop) absent.Add({static_cast<uint32_t>(next), static_cast<uint32_t>(stop - 1)});
  };
  for (const Range& range : ranges_) {
    add_until(std::min<uint64_t>(range.first, end));
    next = uint64_t{range.last} + 1;
  }
  add_until(end);
  return absent;
}

std::string RankSet::Text() const {
  std::string text = count_ == 1 ? "rank" : "ranks";
  uint64_t listed = 0;
  for (size_t i = 0; i < std::min(ranges_.size(), kMaxListedRanges); ++i) {
    const Range range = ranges_[i];
    text += fmt::format("{} {}", i == 0 ? "" : ",", range.first);
    if (range.last != range.first) text += fmt::format("-{}", range.last);
    listed += RanksIn(range);
  }
  return listed == count_ ? text
                          : fmt::format("{} and {} more", text, FormatCount(count_ - listed));
}

void RankSet::Put(ByteWriter& out) const {
  const size_t listed = std::min(ranges_.size(), kMaxListedRanges);
  out.Varint(listed);
  for (size_t i = 0; i < listed; ++i) {
    out.Varint(ranges_[i].first);
    out.Varint(ranges_[i].last - ranges_[i].first);
  }
  out.Varint(count_);
}

RankSet RankSet::Get(ByteReader& in) {
  RankSet set;
  for (uint64_t left = in.VarintBelow(kMaxListedRanges + 1); left > 0; --left) {
    const uint64_t first = in.VarintBelow(kRanksEnd);
    const uint64_t last = first + in.VarintBelow(kRanksEnd - first);
    set.Add({static_cast<uint32_t>(first), static_cast<uint32_t>(last)});
  }
  set.count_ = in.Varint();
  return set;
}

}  // namespace stint
