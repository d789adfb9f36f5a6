#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "analysis/attribution/device_folder.h"
#include "analysis/narrowing/event_selection.h"
#include "analysis/summary/last_calls.h"
#include "analysis/summary/summary.h"
#include "analysis/summary/target_cache.h"
#include "analysis/summary/thread_joiner.h"
#include "trace/model/sink.h"

namespace stint {

// Folds one recording, or several in turn, into a Summary. A copy carries on independently.
class SummaryBuilder final : public Sink {
 public:
  // Attributing device records takes up to as much again.
  // Of a ring+summary recording it reads the given half.
  explicit SummaryBuilder(size_t max_bytes, Half half = Half::kStatistics);
  SummaryBuilder(const SummaryBuilder& other);
  SummaryBuilder& operator=(const SummaryBuilder&) = delete;

  // By default it splits by the keys that the first recording was made with, and looks for them in
  // scopes' arguments as those come. After this call it has these keys instead, perhaps none, and
  // takes their values from a Labeller in front of it.
  void SplitBy(std::vector<std::string> keys) { asked_keys_ = std::move(keys); }
  void SetHalf(Half half) { half_ = half; }  // Between recordings.

  // Says that only these windows, by process, were given of the recording that has just finished.
  void NoteWindows(const std::function<TimeWindow(uint32_t pid)>& window_of);
  Summary Take();

  bool Reads(Half half) const override { return half == Half::kWhole || half == half_; }
  bool ReadsArgument(std::string_view key) const override;
  void OnStart(const RecordingInfo& info) override;
  void OnThread(const Track& track) override;
  void OnThreadEnd(const Track& track) override;
  void BeforeEdges(const Track& track) override {
    if (STINT_UNLIKELY(looks_for_keys_)) FollowArguments(track);
  }
  void OnEdges(const Track& track, Edges edges) override;
  bool TakeCalls(const Track& track, CallWalk& walk) override;
  void OnDetach(const Track& track, size_t position) override;
  void OnEnd(const ScopeEnd& end) override;
  void OnRecord(const Record& record) override;
  void OnFinish(const Tally& tally) override;

 private:
  // Nested time is counted once through a running total for each name and each type. A scope notes
  // both totals when it begins; what they have gained by its end was counted by calls inside it.
  // All threads share the totals, so the marks of a thread that is not current hold that gain.
  struct Frame {
    Target target;
    int64_t name_mark;
    int64_t type_mark;
  };

  struct TrackState {
    uint64_t serial = 0;  // 0 while there is no thread.
    uint32_t thread = Summary::kOtherThread;
    Stack<Frame> frames;  // The sentinel has the parent of the outermost scopes.
  };

  struct DetachedFrame {
    Frame frame;  // Its marks hold what the totals gained while it was on its thread.
    uint64_t thread_key;
    int64_t children_ns;
    bool is_outermost_work;
  };

  class Folder;
  struct CallFolder;
  using Call = Summary::Call;

  TrackState& Select(const Track& track) {
    if (__builtin_expect(track.index != current_, 0)) SwitchTo(track.index);
    return tracks_[current_];
  }
  DeviceFolder& Devices() {
    return devices_ ? *devices_ : devices_.emplace(summary_, device_bytes_);
  }
  ThreadInfo Renumbered(ThreadInfo thread);
  TrackState& SelectRooted(const Track& track);
  void SwitchTo(size_t index);
  void FlipMarks(Frame& frame) const;
  // With kNotesPaths, these note in edge_paths_ the path of each edge that begins a scope.
  template <bool kNotesPaths>
  void Fold(TrackState& state, Edges edges);
  template <bool kNotesPaths>
  const Edge* FoldEdges(TrackState& state, const Edge* edge, Edges edges);
  uint32_t FoldSlowly(TrackState& state, const Edge& edge);
  Target Locate(const TrackState& state, uint32_t parent, const Site& site);
  Target TargetOf(const TrackState& state, uint32_t path, TracerEventType type);
  void FollowArguments(const Track& track);
  // The path that the scope belongs on, given the arguments that it has gained since it began.
  uint32_t PathWithArguments(uint32_t path, uint32_t parent, const Scope& scope,
                             bool is_outermost_work);
  // The time of the calls that have ended inside an open scope.
  int64_t ChildrenNs(const Track& track, size_t position) const;
  // Notes that a call has left children behind. See CallStats::moved_ns.
  void MoveChildren(uint32_t from_cell, uint32_t to_cell, int64_t children_ns);
  // The cell for a call that has ended, and was in this one.
  uint32_t FinalCell(uint32_t thread, uint32_t cell, const Scope& scope, int64_t children_ns,
                     bool is_outermost_work);
  static Call MakeCall(int64_t end_ns, int64_t duration_ns, int64_t self_ns, int64_t name_gain,
                       int64_t type_gain);
  // Also adds the call to the running totals.
  Call Close(const Frame& frame, int64_t end_ns, int64_t duration_ns, int64_t self_ns);
  // These two give a finished scope's cell, and what to count there.
  std::pair<uint32_t, Call> CloseOnThread(const ScopeEnd& end);
  std::pair<uint32_t, Call> CloseDetached(const ScopeEnd& end);
  void AddQueueing(const ScopeEnd& request, uint32_t path);
  // Returns what goes in the scope's tag.
  uint32_t AddToShapes(const Scope& scope, const Call& call);
  void AddPath(const Track& track, const PathTotals& totals);

  Half half_;
  std::optional<std::vector<std::string>> asked_keys_;
  bool looks_for_keys_ = false;
  Summary summary_;
  int64_t start_ns_ = 0;
  TimeWindow kept_;  // Of the latest recording to finish: all but what a ring has overwritten.
  uint64_t thread_id_base_ = 0;
  uint64_t highest_thread_id_ = 0;
  std::vector<TrackState> tracks_;  // By Track::index.
  size_t current_ = 0;
  uint64_t last_serial_ = 0;
  TargetCache cache_;
  std::vector<int64_t> name_totals_;
  std::array<int64_t, kTypeCount> type_totals_{};
  std::unordered_map<uint64_t, DetachedFrame> detached_;
  std::optional<LastCalls> last_calls_;  // For a ring.

  // Each of a process's recordings has all its counts so far, so only its latest is kept.
  uint64_t process_key_ = 0;
  Readings readings_;
  std::map<uint64_t, std::pair<int64_t, Readings>> readings_by_process_;  // With the start.
  std::set<std::pair<uint64_t, int64_t>> recordings_;                     // By process and start.
  bool has_repeat_ = false;
  ThreadJoiner thread_joiner_;

  size_t device_bytes_;
  std::optional<DeviceFolder> devices_;  // Of the current recording.
  Attributor* attributor_ = nullptr;     // Set if the recording's scopes must be remembered.
  std::vector<uint32_t> edge_paths_;
};

Summary Summarize(const Source& source, size_t max_bytes);

}  // namespace stint
