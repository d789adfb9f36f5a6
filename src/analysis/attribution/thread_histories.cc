#include "analysis/attribution/thread_histories.h"

#include <algorithm>

namespace stint {

void ThreadHistories::AddTrack(const Track& track, uint64_t key) {
  if (track.index >= by_track_.size()) by_track_.resize(track.index + 1, kNone);
  if (OfTrack(track) != kNone) return;
  by_track_[track.index] = Add(track.thread.os_id, key);
  threads_[OfTrack(track)].pid = track.thread.pid;
}

void ThreadHistories::EndTrack(const Track& track) {
  threads_[OfTrack(track)].end_ns = track.now_ns;
  Retire(std::exchange(by_track_[track.index], kNone), retired_, max_retired_);
}

uint32_t ThreadHistories::AddBare(uint32_t os_id, uint64_t key) {
  const uint32_t index = Add(os_id, key);

  constexpr size_t kMaxBareThreads = 1024;
  Retire(index, bare_, kMaxBareThreads);
  return index;
}

uint32_t ThreadHistories::Add(uint32_t os_id, uint64_t key) {
  if (free_.empty()) {
    free_.push_back(static_cast<uint32_t>(threads_.size()));
    threads_.emplace_back();
  }
  const uint32_t index = free_.back();
  free_.pop_back();
  threads_[index].key = key;
  threads_[index].os_id = os_id;
  by_os_id_.emplace(os_id, index);
  only_index_ = kNone;
  return index;
}

// Its launches may still be on their way, so it stays until many later threads have ended.
void ThreadHistories::Retire(uint32_t index, std::deque<uint32_t>& queue, size_t limit) {
  queue.push_back(index);
  if (queue.size() <= limit) return;
  const uint32_t oldest = queue.front();
  queue.pop_front();
  Thread& thread = threads_[oldest];
  const auto [first, last] = by_os_id_.equal_range(thread.os_id);
  by_os_id_.erase(
      std::find_if(first, last, [oldest](const auto& each) { return each.second == oldest; }));
  only_index_ = kNone;
  unknown_until_ns_ = std::max(unknown_until_ns_, thread.end_ns);
  entries_ -= thread.scopes.size();
  Thread fresh;
  fresh.scopes = std::move(thread.scopes);
  fresh.scopes.Clear();
  thread = std::move(fresh);
  free_.push_back(oldest);
}

// The system reuses ids. Of the threads that have had this one, it picks the latest to have begun
// by then, or else the earliest.
uint32_t ThreadHistories::Search(uint32_t os_id, int64_t time_ns) {
  const auto [first, last] = by_os_id_.equal_range(os_id);
  if (first == last) return kNone;
  if (std::next(first) == last) {
    only_os_id_ = os_id;
    return only_index_ = first->second;
  }
  const auto is_worse = [this, time_ns](const auto& a, const auto& b) {
    const int64_t a_ns = threads_[a.second].first_ns;
    const int64_t b_ns = threads_[b.second].first_ns;
    return a_ns <= time_ns && b_ns <= time_ns ? a_ns < b_ns : a_ns > b_ns;
  };
  return std::max_element(first, last, is_worse)->second;
}

// The longest histories are cut first, so that a busy thread cannot push out the scopes of one that
// launches.
void ThreadHistories::Shrink() {
  while (entries_ > max_entries_ - max_entries_ / 16) {
    size_t longest = 0;
    for (const Thread& thread : threads_) longest = std::max(longest, thread.scopes.size());
    const size_t limit = longest * 7 / 8;
    for (Thread& thread : threads_) {
      entries_ -= thread.scopes.size() - std::min(thread.scopes.size(), limit);
      thread.scopes.ShrinkTo(limit);
    }
  }
}

}  // namespace stint
