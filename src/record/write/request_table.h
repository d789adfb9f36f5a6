#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <vector>

#include "base/clock.h"
#include "record/write/request_label.h"

namespace stint {

// The requests that are open, so that a thread which has only an id can say what it works on.
// Thread-safe. Each request has a lock of its own, which is held for a few instructions.
//
// An id is a number that the process never uses again, and the place of the request's entry. So any
// id is safe to give: one that has ended, or is of another recording, finds nothing.
class RequestTable {
 public:
  struct Totals {
    int64_t stretches = 0;
    int64_t queued_ns = 0;
  };

  // It takes memory only for the most requests that have been open at once.
  RequestTable(size_t capacity, ClockFunction now_ns);
  ~RequestTable();
  RequestTable(const RequestTable&) = delete;
  RequestTable& operator=(const RequestTable&) = delete;

  static uint64_t NumberOf(uint64_t id) { return id >> kPlaceBits; }

  // Returns its id, or 0 if there is no room.
  uint64_t Open(const RequestLabel& label);
  void AddArgs(uint64_t id, Args args);
  // A stretch of work begins. False if the request is not open.
  bool Enter(uint64_t id, RequestLabel& label);
  void Leave(uint64_t id);
  std::optional<Totals> Close(uint64_t id);

 private:
  static constexpr int kPlaceBits = 20;
  static constexpr uint32_t kPageEntries = 64;

  struct alignas(64) Entry {
    std::atomic<uint32_t> next_free{0};  // Its place plus 1, or 0.
    uint32_t workers = 0;
    std::mutex mutex;
    uint64_t id = 0;
    int64_t idle_from_ns = 0;
    Totals totals;
    RequestLabel label;
  };

  Entry* EntryAt(uint64_t place) const;
  // Calls use(entry) under its lock, if the request is open.
  template <typename Use>
  bool WithOpen(uint64_t id, Use use);
  void EndIdling(Entry& entry) const;
  std::optional<uint32_t> TakePlace();
  std::optional<uint32_t> TakeNewPlace();

  const ClockFunction now_ns_;
  std::vector<std::atomic<Entry*>> pages_;
  std::atomic<uint64_t> places_made_{0};
  // A stack: the top place plus 1, under a count of changes that tells a reused top from the same.
  std::atomic<uint64_t> free_places_{0};
};

}  // namespace stint
