#include "metrics/sample_cell.h"

#include <algorithm>
#include <limits>
#include <thread>

#include "base/distribution.h"

namespace stint {
namespace {

constexpr uint64_t kFirstCapacity = 16;
constexpr uint64_t kBatch = 256;
constexpr int kAttempts = 8;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

// At least twice the window, so that a reader can copy the window before the writer overwrites it.
uint64_t FullCapacity(size_t window) {
  return uint64_t{4} << (63 - __builtin_clzll(std::max<uint64_t>(window, kBatch) - 1));
}

}  // namespace

bool SampleCell::Prepare(uint64_t epoch, size_t window, Shard& shard) {
  const uint64_t end = count.load(std::memory_order_relaxed);
  const uint64_t full = FullCapacity(window);
  Store(sequence_, Load(sequence_) + 1);
  if (epoch != Load(epoch_)) Restart(epoch);
  Store(window_, window);
  uint64_t capacity = ring == nullptr ? 0 : mask + 1;
  // A ring that is not of full size must not wrap within an epoch, and keeps a slot free.
  const bool must_grow = capacity < full && end - Load(first_) + 1 >= capacity;
  bool has_room = end - Load(folded_) < kBatch || Fold(shard);
  if (has_room && must_grow) {
    capacity = std::clamp(4 * capacity, kFirstCapacity, full);
    has_room = Grow(capacity, shard);
  }
  Store(sequence_, Load(sequence_) + 1);
  if (!has_room) return false;
  // Sequentially consistent: either this is before a reset's zero, or the caller sees its epoch.
  const uint64_t next_fold = Load(folded_) + kBatch;
  limit.store(capacity < full ? std::min(next_fold, Load(first_) + capacity - 1) : next_fold);
  return true;
}

void SampleCell::Restart(uint64_t epoch) {
  Store(epoch_, epoch);
  Store(first_, Load(count));
  Store(folded_, Load(count));
  Store(nans_, 0U);
  Store(sum_, 0.0);
  Store(min_, kInfinity);
  Store(max_, -kInfinity);
  if (BucketCounts* const buckets = Load(buckets_)) buckets->Clear();
}

bool SampleCell::Fold(Shard& shard) {
  const uint64_t end = Load(count);
  uint64_t next = Load(folded_);

  if (Load(buckets_) == nullptr) Store(buckets_, shard.Make<BucketCounts>());
  BucketCounts* const buckets = Load(buckets_);
  if (buckets == nullptr) return false;

  const detail::SampleSlot* const slots = ring;
  const uint64_t index_mask = mask;
  double sum = 0;
  double min = Load(min_);
  double max = Load(max_);
  for (; next != end; ++next) {
    const uint64_t bits = slots[next & index_mask].bits.load(std::memory_order_relaxed);
    if (!buckets->Add(BucketOfBits(bits), shard)) break;
    const double value = FromBits(bits);
    sum += value;
    min = std::min(min, value);
    max = std::max(max, value);
  }
  Store(sum_, Load(sum_) + sum);
  Store(min_, min);
  Store(max_, max);
  Store(folded_, next);
  return next == end;
}

bool SampleCell::Grow(uint64_t capacity, Shard& shard) {
  auto* const grown = reinterpret_cast<Ring*>(
      shard.Make<char>(sizeof(Ring) + capacity * sizeof(detail::SampleSlot)));
  if (grown == nullptr) return false;
  grown->capacity = capacity;
  for (uint64_t index = Load(first_); index != Load(count); ++index) {
    Store(grown->slots()[index & (capacity - 1)].stamp, Load(ring[index & mask].stamp));
    Store(grown->slots()[index & (capacity - 1)].bits, Load(ring[index & mask].bits));
  }
  ring = grown->slots();
  mask = capacity - 1;
  Store(ring_, grown);
  return true;
}

SampleCell::Totals SampleCell::ReadTotals(uint64_t& end) const {
  for (;; std::this_thread::yield()) {
    const Totals totals{Load(sequence_), Load(epoch_), Load(first_), Load(folded_), Load(nans_),
                        Load(sum_),      Load(min_),   Load(max_),   Load(ring_)};
    end = Load(count);
    if (totals.sequence % 2 == 0 && totals.sequence == Load(sequence_)) return totals;
  }
}

// Returns whether it has them all. If not, it keeps those that the writer has not overtaken.
bool SampleCell::CopyRing(Ring& from, uint64_t first, uint64_t end,
                          std::vector<RawSample>& samples) const {
  samples.resize(end - first);
  for (uint64_t index = first; index != end; ++index) {
    const detail::SampleSlot& slot = from.slots()[index & (from.capacity - 1)];
    samples[index - first] = {Load(slot.stamp), FromBits(Load(slot.bits))};
  }
  // The sample after the count may be half written.
  const uint64_t written = Load(count) + 1;
  const uint64_t lost = written > first + from.capacity ? written - first - from.capacity : 0;
  samples.erase(samples.begin(),
                samples.begin() + static_cast<ptrdiff_t>(std::min<uint64_t>(lost, samples.size())));
  return lost == 0;
}

size_t SampleCell::Read(uint64_t epoch, Depth depth, MetricData& data,
                        std::vector<RawSample>& latest) {
  for (int attempt = 1;; ++attempt) {
    data = {};
    latest.clear();
    uint64_t end = 0;
    const Totals before = ReadTotals(end);
    if (before.epoch != epoch) return 0;
    const size_t window = Load(window_);
    if (BucketCounts* const buckets = Load(buckets_);
        buckets != nullptr && depth != Depth::kTotals) {
      buckets->ForEach([&data](uint32_t bucket, uint64_t samples) {
        data.buckets.push_back({ValueOfBucket(bucket), samples});
      });
    }
    const Totals totals = ReadTotals(end);
    if (totals.epoch != epoch) continue;
    // A fold since the buckets were read leaves a few recent samples out of them.
    const bool is_patient = attempt < kAttempts;
    if (totals.sequence != before.sequence && is_patient && depth != Depth::kTotals) continue;

    const uint64_t unfolded = end - totals.folded;
    const uint64_t wanted =
        depth == Depth::kWindow ? std::min<uint64_t>(window, end - totals.first) : 0;
    const bool is_whole = end == totals.first ||
                          CopyRing(*totals.ring, end - std::max(unfolded, wanted), end, latest);
    if (!is_whole && (is_patient || latest.size() < unfolded)) continue;

    data.count = end - totals.first;
    data.nan_count = totals.nans;
    data.sum = totals.sum;
    data.min = totals.min;
    data.max = totals.max;
    for (auto sample = latest.end() - static_cast<ptrdiff_t>(unfolded); sample != latest.end();
         ++sample) {
      data.sum += sample->value;
      data.min = std::min(data.min, sample->value);
      data.max = std::max(data.max, sample->value);
      if (depth != Depth::kTotals)
        data.buckets.push_back({detail::RoundToBucket(sample->value), 1});
    }
    latest.erase(latest.begin(),
                 latest.end() - static_cast<ptrdiff_t>(std::min<uint64_t>(wanted, latest.size())));
    return window;
  }
}

}  // namespace stint
