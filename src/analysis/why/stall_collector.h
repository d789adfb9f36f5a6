// One pass over recordings of PyTorch, which notes what held up each training loop, and what each
// of its loader's workers was doing.
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/why/finding.h"
#include "analysis/why/name_list.h"
#include "base/arithmetic.h"
#include "trace/model/sink.h"

namespace stint {

// The map must not be empty.
template <typename Key>
Key KeyOfLargest(const std::map<Key, int64_t>& sums) {
  return std::max_element(sums.begin(), sums.end(),
                          [](const auto& a, const auto& b) { return a.second < b.second; })
      ->first;
}

// One call that is not the model's own work.
struct Stall {
  enum Kind : uint8_t { kLoaderWait, kFetch, kCollection, kCheckpoint, kCompiling, kGil };

  int64_t end_ns() const { return SaturatingAdd(begin_ns, example.duration_ns); }

  Kind kind;
  std::map<Cause, int64_t> causes;  // How it was spent. Only their proportions count.
  bool is_measured;                 // As in Finding.
  NameId where;                     // The scope in it that took most.
  int64_t begin_ns;                 // On the wall clock, which processes share.
  int64_t ns;                       // Its duration, less that of the stalls inside it.
  Example example;
};

struct ThreadStalls {
  std::string name;
  std::optional<uint32_t> rank;
  uint64_t steps = 0;
  int64_t steps_ns = 0;
  int64_t first_step_ns = 0;  // Both are on the wall clock.
  int64_t last_step_end_ns = 0;
  std::vector<Stall> stalls;  // In the order that they ended.
};

class StallCollector final : public Sink {
 public:
  explicit StallCollector(NameList& names) : names_(names) {}

  bool ReadsArgument(std::string_view /*key*/) const override { return false; }
  void OnStart(const RecordingInfo& info) override;
  void OnThreadEnd(const Track& track) override { tracks_[track] = {}; }
  void OnEdges(const Track& track, Edges edges) override;
  void OnDetach(const Track& track, size_t position) override;
  void OnEnd(const ScopeEnd& end) override;

  const std::deque<ThreadStalls>& threads() const { return threads_; }

 private:
  // An open call that will be a stall.
  struct OpenStall {
    Stall::Kind kind;
    size_t position;
    int64_t inner_stalls_ns = 0;
    std::map<NameId, int64_t> ns_by_owner = {};
  };
  // Whom an open scope's self time is put down to: itself, or a more telling scope around it.
  struct Owner {
    NameId name = NameList::kNone;
    int telling = 0;
    bool is_step = false;  // Of the open scope itself.
  };
  struct TrackState {
    ThreadStalls* thread = nullptr;
    std::vector<Owner> owners;
    std::vector<OpenStall> open_stalls;
    size_t open_steps = 0;
    int64_t gil_in_stalls_ns = 0;  // Since the step began.
  };

  void Begin(TrackState& state, const Site& site);
  void End(TrackState& state, const ScopeEnd& end);
  static void Remove(TrackState& state, size_t position);
  Stall StallOf(const ScopeEnd& end, Stall::Kind kind, NameId where) const;
  ThreadStalls& ThreadOf(TrackState& state, const ThreadInfo& info);

  NameList& names_;
  RecordingInfo info_;
  size_t recordings_ = 0;
  PerTrack<TrackState> tracks_;
  std::deque<ThreadStalls> threads_;
};

}  // namespace stint
