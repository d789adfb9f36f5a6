#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace stint {

// A queue whose values can also be found by their ids, which may repeat. Values leave oldest first,
// so a hash chain needs no unlinking: it ends at the first link to a value that has left.
template <typename T>
class RecentById {
 public:
  // It holds the largest power of two that fits, and takes the memory only as it fills.
  explicit RecentById(size_t max_bytes) {
    while (2 * capacity_ * (sizeof(Slot) + sizeof(uint64_t)) <= max_bytes) capacity_ *= 2;
  }

  size_t size() const { return next_ - oldest_; }
  bool empty() const { return oldest_ == next_; }
  bool full() const { return size() == capacity_; }

  // It must not be full.
  T& Add(uint64_t id, const T& value) {
    if (buckets_.empty()) {
      buckets_.resize(capacity_);
      slots_.reserve(capacity_);
    }
    if (slots_.size() < capacity_) slots_.emplace_back();
    uint64_t& bucket = buckets_[BucketOf(id)];
    At(next_) = {id, bucket, value};
    bucket = next_;
    return At(next_++).value;
  }

  // It must not be empty. The result lasts until the next Add().
  const T& TakeOldest() { return At(oldest_++).value; }

  // The one that is `count` after the oldest. There must be more than that.
  const T& Peek(size_t count) { return At(oldest_ + count).value; }

  // The newest with this id, or null.
  T* Find(uint64_t id) {
    if (empty()) return nullptr;
    for (uint64_t serial = buckets_[BucketOf(id)]; serial >= oldest_; serial = At(serial).older) {
      if (At(serial).id == id) return &At(serial).value;
    }
    return nullptr;
  }

  // Calls visit(value) for each with this id, newest first, and hides it from later searches.
  template <typename Visitor>
  void Extract(uint64_t id, Visitor visit) {
    if (empty()) return;
    for (uint64_t* link = &buckets_[BucketOf(id)]; *link >= oldest_;) {
      Slot& slot = At(*link);
      if (slot.id == id) {
        *link = slot.older;
        visit(slot.value);
      } else {
        link = &slot.older;
      }
    }
  }

 private:
  struct Slot {
    uint64_t id;
    uint64_t older;  // The serial of the one before it in its bucket.
    T value;
  };

  // Ids that count upwards stay neighbours in memory.
  size_t BucketOf(uint64_t id) const {
    return (id + ((id >> 12) * 0x9e3779b97f4a7c15 >> 32)) & (capacity_ - 1);
  }
  Slot& At(uint64_t serial) { return slots_[(serial - 1) & (capacity_ - 1)]; }

  size_t capacity_ = 64;
  uint64_t oldest_ = 1;  // Serial 0 is always stale.
  uint64_t next_ = 1;
  std::vector<Slot> slots_;
  std::vector<uint64_t> buckets_;
};

}  // namespace stint
