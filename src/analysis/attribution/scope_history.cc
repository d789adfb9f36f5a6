#include "analysis/attribution/scope_history.h"

#include <algorithm>

namespace stint {

ScopeHistory::Entry* ScopeHistory::Find(uint64_t serial) {
  if (serial >= first_serial_) {
    return serial < next_serial() ? &window_[serial - first_serial_] : nullptr;
  }
  const auto found = std::partition_point(
      outer_.begin(), outer_.end(), [serial](const Outer& each) { return each.serial < serial; });
  return found != outer_.end() && found->serial == serial ? &found->entry : nullptr;
}

void ScopeHistory::Begin(int64_t begin_ns, uint32_t id) {
  constexpr uint64_t kMaxDistance = (1U << 30) - 1;
  const bool has_parent = !open_.empty() && open_.back() >= first_serial_;
  const uint64_t distance = has_parent ? next_serial() - open_.back() : 0;
  open_.push_back(next_serial());
  window_.push_back({begin_ns,
                     std::numeric_limits<int64_t>::max(),
                     {id, 0},
                     static_cast<uint32_t>(distance & kMaxDistance),
                     kOpen,
                     0});
}

ScopeHistory::Numbered ScopeHistory::End(size_t position, int64_t end_ns, State state) {
  const Numbered scope{open_[position], Find(open_[position])};
  open_.erase(open_.begin() + static_cast<ptrdiff_t>(position));
  scope.entry->end_ns = end_ns;
  scope.entry->state = state;
  return scope;
}

void ScopeHistory::ShrinkTo(size_t size) {
  if (window_.size() <= size) return;
  thinned_since_ns_ = std::min(thinned_since_ns_, window_.back().begin_ns);
  forgotten_before_ns_ = window_[window_.size() - size - 1].begin_ns;
  for (; window_.size() > size; window_.pop_front(), ++first_serial_) {
    if (window_.front().end_ns >= forgotten_before_ns_) {
      outer_.push_back({first_serial_, window_.front()});
    }
  }
  const auto has_ended = [this](const Outer& each) {
    return each.entry.end_ns < forgotten_before_ns_;
  };
  outer_.erase(std::remove_if(outer_.begin(), outer_.end(), has_ended), outer_.end());
}

void ScopeHistory::Clear() {
  const uint64_t serial = next_serial();
  *this = {};
  first_serial_ = serial;
}

size_t ScopeHistory::CountBegunBy(int64_t time_ns) {
  constexpr size_t kNearby = 8;
  const auto has_begun = [time_ns](const Entry& entry) { return entry.begin_ns <= time_ns; };
  size_t count = last_found_ - first_serial_;
  if (count <= window_.size() && (count == 0 || has_begun(window_[count - 1]))) {
    for (const size_t limit = count + kNearby; count < limit; ++count) {
      if (count == window_.size() || !has_begun(window_[count])) {
        last_found_ = first_serial_ + count;
        return count;
      }
    }
  }
  count = static_cast<size_t>(std::partition_point(window_.begin(), window_.end(), has_begun) -
                              window_.begin());
  last_found_ = first_serial_ + count;
  return count;
}

}  // namespace stint
