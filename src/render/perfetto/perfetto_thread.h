#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "render/perfetto/perfetto_sequence.h"

namespace stint::perfetto {

// Writes the slices on one thread's own track.
//
// A begin cannot be taken back, and a scope may yet be detached or lost. So unless its end is in
// the same run of edges, a scope is *deferred*: both its events are written when it ends, and
// Perfetto sorts them into place. The sort keeps the order of equal times, so a scope that begins
// together with a deferred one has its begin *held* until that one's is written.
class ThreadSlices {
 public:
  // Perfetto ignores a begin below 512 others, and then gives its end to one of those.
  static constexpr size_t kMaxDepth = 500;

  ThreadSlices(Packets& packets, uint64_t track) : sequence_(packets, track) {}

  Sequence& sequence() { return sequence_; }

  // It calls too_deep(edge, flows) for each scope that ends below kMaxDepth others.
  template <typename TooDeep>
  void PutEdges(Edges edges, TooDeep too_deep) {
    MarkWhole(edges);
    const uint8_t* is_whole = is_whole_.data();
    size_t written = 0;  // Open scopes whose begins are written. They lie inside all deferred ones.
    for (const Edge& edge : edges) {
      const bool may_write = *is_whole++ != 0;
      if (edge.begins()) {
        if (written != 0 || (may_write && !BeginsWithNewest(edge.begin_ns()))) {
          sequence_.PutBegin(edge.begin_ns(), *edge.site);
          ++written;
        } else {
          begins_.push_back(edge.begin_ns());
        }
      }
      if (!edge.ends()) continue;
      if (written != 0) {
        sequence_.PutEnd(edge.time_ns);
        --written;
      } else if (begins_.size() > kMaxDepth) {
        too_deep(edge, Remove(begins_.size() - 1));
      } else {
        PutNewest(*edge.site, nullptr, edge.time_ns, Outcome::kFinished);
      }
    }
  }

  // These three are for deferred scopes, as all are between runs. `details` may be null.
  void PutNewest(const Site& site, const Details* details, int64_t end_ns, Outcome outcome);
  // Leaves a scope off the track, and returns the flows that pass through it.
  std::vector<uint64_t> Remove(size_t position);
  // False if no scope is open, or the thread's open scopes have too many flows.
  bool TryAddFlow(uint64_t id);

 private:
  // Notes which edges begin a scope that ends in the same run, and is not too deep.
  void MarkWhole(Edges edges);
  bool BeginsWithNewest(int64_t time_ns) const {
    return !begins_.empty() && begins_.back() == time_ns;
  }
  std::vector<uint64_t> Erase(size_t position);
  void PutHeld(int64_t time_ns);

  Sequence sequence_;
  std::vector<int64_t> begins_;                        // Of deferred scopes, oldest first.
  std::vector<std::pair<int64_t, EventFields>> held_;  // By time, and then innermost first.
  std::vector<std::pair<size_t, uint64_t>> flows_;     // By their scopes' positions.
  std::vector<uint8_t> is_whole_;
};

}  // namespace stint::perfetto
