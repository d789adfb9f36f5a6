#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <limits>
#include <unordered_map>
#include <utility>
#include <vector>

#include "analysis/attribution/recent_calls.h"
#include "analysis/attribution/scope_history.h"

namespace stint {

// A ScopeHistory for each thread, found by track or by the system's id, in bounded memory.
class ThreadHistories {
 public:
  static constexpr uint32_t kNone = ~uint32_t{0};

  struct Thread {
    uint64_t key = 0;  // The ledger's key for it.
    uint32_t os_id = 0;
    uint32_t pid = 0;
    bool has_launched = false;
    int64_t first_ns = std::numeric_limits<int64_t>::max();  // Of its first scope.
    ScopeHistory scopes;
    RecentCalls calls;
    int64_t end_ns = std::numeric_limits<int64_t>::min();  // Of its track, once that has ended.
  };

  explicit ThreadHistories(size_t max_bytes)
      : max_entries_(max_bytes / sizeof(ScopeHistory::Entry)),
        max_retired_(std::max<size_t>(max_bytes / 1024, 1024)) {}

  Thread& operator[](uint32_t index) { return threads_[index]; }

  size_t max_entries() const { return max_entries_; }

  // It does nothing for a track that it knows.
  void AddTrack(const Track& track, uint64_t key);
  uint32_t OfTrack(const Track& track) const { return by_track_[track.index]; }
  void EndTrack(const Track& track);
  // For a thread that has no scopes.
  uint32_t AddBare(uint32_t os_id, uint64_t key);

  // The thread that had this id at this time, or kNone.
  uint32_t Find(uint32_t os_id, int64_t time_ns) {
    return os_id == only_os_id_ && only_index_ != kNone ? only_index_ : Search(os_id, time_ns);
  }

  // Whether scopes that were open then may be missing: a ring has overwritten them, or their whole
  // thread has been forgotten.
  bool MayLackScopes(const Thread& thread, int64_t time_ns) const {
    return time_ns < thread.first_ns && time_ns <= unknown_until_ns_;
  }
  void NoteOverwriting() { unknown_until_ns_ = std::numeric_limits<int64_t>::max(); }

  // Call it when a history has changed its size.
  void Account(size_t old_size, size_t new_size) {
    entries_ += new_size - old_size;
    if (entries_ > max_entries_) Shrink();
  }

 private:
  uint32_t Add(uint32_t os_id, uint64_t key);
  void Retire(uint32_t index, std::deque<uint32_t>& queue, size_t limit);
  uint32_t Search(uint32_t os_id, int64_t time_ns);
  void Shrink();

  size_t max_entries_;
  size_t max_retired_;
  size_t entries_ = 0;
  int64_t unknown_until_ns_ = std::numeric_limits<int64_t>::min();
  std::vector<Thread> threads_;
  std::vector<uint32_t> free_;
  // Both are oldest first. They are apart, since a forgotten thread comes back as a bare one.
  std::deque<uint32_t> retired_;
  std::deque<uint32_t> bare_;
  std::vector<uint32_t> by_track_;
  std::unordered_multimap<uint32_t, uint32_t> by_os_id_;
  // The last id that was searched for, if just one thread has had it.
  uint32_t only_os_id_ = 0;
  uint32_t only_index_ = kNone;
};

}  // namespace stint
