#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "metrics/shard.h"

namespace stint {

// A count for each of the 2^18 buckets, in pages that are made as they are needed: one for each
// power of two. One thread writes, and any may read. All zeros is an empty one.
class BucketCounts {
 public:
  // False if there is no memory.
  STINT_INLINE bool Add(uint32_t bucket, Shard& shard) {
    Book* book = books_[bucket >> 12].load(std::memory_order_relaxed);
    Page* page = STINT_LIKELY(book != nullptr)
                     ? (*book)[bucket >> 6 & 63].load(std::memory_order_relaxed)
                     : nullptr;
    if (STINT_UNLIKELY(page == nullptr)) page = MakePage(bucket, shard);
    if (STINT_UNLIKELY(page == nullptr)) return false;
    Count& count = (*page)[bucket & 63];
    count.store(count.load(std::memory_order_relaxed) + 1, std::memory_order_release);
    return true;
  }

  void Clear() {
    ForEachCount(
        [](uint32_t /*bucket*/, Count& count) { count.store(0, std::memory_order_release); });
  }

  // Calls visit(bucket, count) for those in use.
  template <typename Visitor>
  void ForEach(Visitor visit) {
    ForEachCount([&visit](uint32_t bucket, const Count& count) {
      if (const uint64_t value = count.load(std::memory_order_acquire)) visit(bucket, value);
    });
  }

 private:
  using Count = std::atomic<uint64_t>;
  using Page = std::array<Count, 64>;
  using Book = std::array<std::atomic<Page*>, 64>;

  template <typename T>
  static T* Ensure(std::atomic<T*>& pointer, Shard& shard) {
    if (pointer.load(std::memory_order_relaxed) == nullptr) {
      pointer.store(shard.Make<T>(), std::memory_order_release);
    }
    return pointer.load(std::memory_order_relaxed);
  }

  __attribute__((noinline)) Page* MakePage(uint32_t bucket, Shard& shard) {
    Book* const book = Ensure(books_[bucket >> 12], shard);
    return book == nullptr ? nullptr : Ensure((*book)[bucket >> 6 & 63], shard);
  }

  template <typename Visitor>
  void ForEachCount(Visitor visit) {
    for (uint32_t high = 0; high < 64; ++high) {
      Book* const book = books_[high].load(std::memory_order_acquire);
      for (uint32_t middle = 0; middle < 64 && book != nullptr; ++middle) {
        Page* const page = (*book)[middle].load(std::memory_order_acquire);
        for (uint32_t low = 0; low < 64 && page != nullptr; ++low) {
          visit(high << 12 | middle << 6 | low, (*page)[low]);
        }
      }
    }
  }

  std::array<std::atomic<Book*>, 64> books_;
};

}  // namespace stint
