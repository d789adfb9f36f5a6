#pragma once

#include <cstdint>
#include <deque>
#include <unordered_map>
#include <utility>

#include "trace/model/event.h"

namespace stint {

// Finds the thread of a runtime call, which has only the system's id, and may come after the
// thread's end. It remembers live threads and the latest that ended.
class CallingThreads {
 public:
  void Add(const ThreadInfo& thread) { by_os_id_[thread.os_id] = thread; }

  void End(const ThreadInfo& thread) {
    ended_.emplace_back(thread.os_id, thread.id);
    if (ended_.size() <= kMaxEnded) return;
    const auto oldest = by_os_id_.find(ended_.front().first);
    if (oldest != by_os_id_.end() && oldest->second.id == ended_.front().second) {
      by_os_id_.erase(oldest);
    }
    ended_.pop_front();
  }

  // Null if it is not known.
  const ThreadInfo* Find(uint32_t os_id) const {
    const auto found = by_os_id_.find(os_id);
    return found == by_os_id_.end() ? nullptr : &found->second;
  }

 private:
  static constexpr size_t kMaxEnded = 1024;

  std::unordered_map<uint32_t, ThreadInfo> by_os_id_;
  std::deque<std::pair<uint32_t, uint64_t>> ended_;
};

}  // namespace stint
