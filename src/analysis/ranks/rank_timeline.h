// One rank's collectives, and the steps that they fall into.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/recent_by_id.h"
#include "trace/model/per_site.h"
#include "trace/model/sink.h"

namespace stint {

// What to add to a recording's times to put them on the wall clock, if it has one.
inline int64_t ShiftToWallClock(const RecordingInfo& info) {
  return info.start_wall_ns == 0 ? 0 : WrappingSubtract(info.start_wall_ns, info.start_ns);
}

// Whether the scope lasts as long as a collective does. Many only hand one to a device or a thread.
bool SpansACollective(const Site& site);

// Its times are on the wall clock.
struct RankTimeline {
  struct Call {
    int64_t begin_ns;
    int64_t end_ns;
    int64_t launch_ns;  // When the host asked for it.
    int64_t bytes;
    uint32_t kind;
    uint32_t step;
  };
  // It runs from the end of one step's last collective to the end of the next one's, since what
  // makes a rank late may come before the step's own scope.
  struct Step {
    uint64_t number;
    int64_t begin_ns;
    int64_t end_ns;
    int64_t communicating_ns;  // The union of its calls.
  };

  std::vector<Collective> kinds;   // Without their bytes.
  std::vector<Call> calls;         // By their ends.
  std::vector<Step> steps;         // Those with a call, in order.
  std::vector<int64_t> starts_ns;  // Of its recordings, in the order that they were read.
  bool has_marked_steps = false;
  bool has_numbered_steps = false;  // If not, the numbers count from the recording's first.
  bool is_cut = false;
};

// Reads a rank's recordings in turn. If it has collectives on a device, those on the host only
// launch them, and are left out.
class RankTimelineReader final : public Sink {
 public:
  // It keeps the latest `most_steps`.
  RankTimeline Take(size_t most_steps);

  bool ReadsArgument(std::string_view key) const override { return key == "step"; }
  void OnStart(const RecordingInfo& info) override;
  void OnThreadEnd(const Track& track) override { latest_begins_[track].reset(); }
  void OnEdges(const Track& track, Edges edges) override;
  void OnEnd(const ScopeEnd& end) override;
  void OnRecord(const Record& record) override;
  void OnFinish(const Tally& tally) override;

 private:
  using Call = RankTimeline::Call;
  static constexpr size_t kJoinBytes = size_t{4} << 20;

  struct MarkedStep {
    int64_t begin_ns;
    int64_t end_ns;
    std::optional<uint64_t> number;
  };

  void AddScope(const Track* track, const Scope& scope, int64_t end_ns);
  void AddKernel(const OpRecord& op);
  void AddLaunch(const CallRecord& call);
  bool AddCall(std::vector<Call>& calls, const Collective& collective, int64_t begin_ns,
               int64_t end_ns);
  // These two give each call a step, and leave out those that have none.
  void PlaceInMarkedSteps();
  void PlaceInRounds();
  void MeasureSteps(size_t most_steps);

  RankTimeline timeline_;
  std::map<std::pair<std::string, std::string>, uint32_t> kind_numbers_;
  std::vector<Call> on_host_;
  std::vector<Call> on_devices_;
  std::vector<MarkedStep> marked_steps_;
  std::optional<int64_t> whole_from_ns_;  // Before this, a ring has overwritten events.

  // Of the current recording.
  int64_t shift_ns_ = 0;
  PerSite<bool> collective_scopes_;
  PerSite<bool> collective_kernels_;
  PerTrack<std::optional<int64_t>> latest_begins_;  // Of a collective that has ended.
  RecentById<int64_t> launches_{kJoinBytes};
  RecentById<size_t> unlaunched_{kJoinBytes};  // Places in on_devices_.
};

}  // namespace stint
