#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <limits>
#include <vector>

#include "trace/model/event.h"

namespace stint {

// How the user of an Attributor knows a scope.
struct ScopeTag {
  uint32_t id = 0;
  uint32_t extra = 0;  // Set when it ends.
};

// One thread's latest scopes, to say which were open at a moment in the past.
class ScopeHistory {
 public:
  // Once a history has overflowed it leaves out scopes shorter than this, which no launch fits in.
  static constexpr int64_t kShortNs = 1000;

  enum State : uint8_t { kOpen, kCounted, kNotCounted };

  struct Entry {
    int64_t begin_ns;
    int64_t end_ns;
    ScopeTag tag;
    uint32_t parent_distance : 30;  // In serials, or 0 if the parent is not in the window.
    uint32_t state : 2;
    uint32_t node;  // For the Attributor.
  };
  struct Numbered {
    uint64_t serial;
    Entry* entry;
  };

  size_t size() const { return window_.size(); }
  // Null if it has been forgotten.
  Entry* Find(uint64_t serial);

  // `ids` has a tag's id for each edge that begins a scope. It calls ended(entry) for each entry
  // with a node that an edge ends.
  template <typename Ended>
  void AddEdges(Edges edges, const uint32_t* ids, Ended ended) {
    for (const Edge& edge : edges) {
      const uint32_t id = *ids++;
      if (edge.kind == Edge::kLeaf && IsLeftOut(edge)) continue;
      if (edge.begins()) Begin(edge.begin_ns(), id);
      if (!edge.ends()) continue;
      const Numbered scope = End(open_.size() - 1, edge.time_ns, kCounted);
      if (scope.entry->node != 0) {
        ended(*scope.entry);
      } else if (IsLeftOut(edge) && scope.serial + 1 == next_serial() && !window_.empty()) {
        window_.pop_back();
      }
    }
  }
  Numbered End(size_t position, int64_t end_ns, State state);

  // Forgets the oldest scopes, but for those that the rest lie inside.
  void ShrinkTo(size_t size);
  // Forgets everything. Serials go on from where they were.
  void Clear();

  // Whether Walk() is right for the middle of a call.
  bool Remembers(int64_t time_ns) const { return time_ns >= forgotten_before_ns_; }
  bool MayHaveLeftOut(int64_t time_ns, int64_t duration_ns) const {
    return duration_ns < kShortNs && time_ns >= thinned_since_ns_;
  }

  // Calls visit(scope) for those that were open then, newest first, until it returns false.
  template <typename Visitor>
  void Walk(int64_t time_ns, Visitor visit) {
    for (size_t count = CountBegunBy(time_ns); count != 0;) {
      Entry& entry = window_[count - 1];
      if (entry.end_ns >= time_ns && !visit(Numbered{first_serial_ + count - 1, &entry})) return;
      count = entry.parent_distance == 0 || entry.parent_distance >= count
                  ? 0
                  : count - entry.parent_distance;
    }
    for (auto outer = outer_.rbegin(); outer != outer_.rend(); ++outer) {
      if (outer->entry.end_ns >= time_ns && !visit(Numbered{outer->serial, &outer->entry})) return;
    }
  }

  // Calls visit(id, from_ns, to_ns) for each part of a stretch, in order, with the tag's id of the
  // innermost scope that it remembers there, or 0.
  template <typename Visitor>
  void ForEachInnermost(int64_t from_ns, int64_t to_ns, Visitor visit) {
    while (from_ns < to_ns) {
      const size_t begun = CountBegunBy(from_ns);
      int64_t until_ns = begun < window_.size() ? std::min(to_ns, window_[begun].begin_ns) : to_ns;
      uint32_t id = 0;
      Walk(from_ns, [&](Numbered scope) {
        const Entry& entry = *scope.entry;
        if (entry.end_ns == from_ns) return true;
        const bool is_open = entry.begin_ns <= from_ns;
        until_ns = std::min(until_ns, is_open ? entry.end_ns : entry.begin_ns);
        if (is_open) id = entry.tag.id;
        return !is_open;
      });
      visit(id, from_ns, until_ns);
      from_ns = until_ns;
    }
  }

 private:
  struct Outer {
    uint64_t serial;
    Entry entry;
  };

  uint64_t next_serial() const { return first_serial_ + window_.size(); }
  bool IsLeftOut(const Edge& edge) const {
    return edge.duration_ns < kShortNs && edge.begin_ns() >= thinned_since_ns_;
  }
  void Begin(int64_t begin_ns, uint32_t id);
  size_t CountBegunBy(int64_t time_ns);

  std::deque<Entry> window_;  // In the order that they began.
  uint64_t first_serial_ = 0;
  std::vector<Outer> outer_;  // Those that left the window and may be open in it, oldest first.
  std::vector<uint64_t> open_;
  int64_t forgotten_before_ns_ = std::numeric_limits<int64_t>::min();
  int64_t thinned_since_ns_ = std::numeric_limits<int64_t>::max();
  uint64_t last_found_ = 0;  // A serial. Calls mostly come in order.
};

}  // namespace stint
