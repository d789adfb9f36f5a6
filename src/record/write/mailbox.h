#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <vector>

#include "base/os/pages.h"
#include "record/write/late_end_table.h"

namespace stint {

// Ends that are waiting to be written to a lane: those of scopes that moved to another thread
// without Detach(), and the lane's own while it has no chunk. There is at most one for each open
// scope. Neither case is ordinary recording, so a lock that is held for a few instructions will do.
class Mailbox {
 public:
  struct Letter {
    uint64_t token;
    uint64_t ticks;
    ring::LateEnd* copy = nullptr;
  };

  enum class Receipt : uint8_t {
    kPosted,
    kThreadGone,  // The scope's thread has ended, which made the scope detached.
    kNoMemory,
  };

  // The table may be null.
  explicit Mailbox(LateEndTable* table) : table_(table) {}

  Receipt Post(const Letter& letter) noexcept;

  // A letter stays until its record is in the lane, so that a reader who copies the letters before
  // reading the lane finds it in one or the other.
  std::optional<Letter> Oldest();
  void RemoveOldest();
  std::vector<Letter> Copy();

  // If there is no letter, refuses any more for scopes that began before `position`.
  bool CloseIfEmpty(uint64_t position);

 private:
  LateEndTable* const table_;
  std::mutex mutex_;
  PagedVector<Letter> letters_;
  size_t delivered_ = 0;
  uint64_t closed_below_ = 0;
};

}  // namespace stint
