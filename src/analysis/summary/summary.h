#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "analysis/narrowing/narrowing.h"
#include "analysis/summary/groups.h"
#include "analysis/summary/queue_and_collective_totals.h"
#include "analysis/summary/steps_and_device_times.h"
#include "analysis/summary/wait_and_sample_totals.h"
#include "trace/model/sink.h"
#include "trace/model/site_table.h"

namespace stint {

// In place of a size in bytes, for a reader that is no host. Statistics then give up no detail for
// want of room, and throw Failure once they are over kMostGrownBytes.
inline constexpr size_t kGrowsWithTheJob = SIZE_MAX;
inline constexpr size_t kMostGrownBytes = size_t{4} << 30;

// What goes with statistics of that size and only remembers recent events, so need not grow.
constexpr size_t WorkingBytesFor(size_t summary_bytes) {
  return summary_bytes == kGrowsWithTheJob ? size_t{40} << 20 : summary_bytes;
}

// Statistics for each call path on each thread, in bounded memory. Where `info.by` has keys, calls
// with different values for them are on different paths.
//
// As memory runs short it gives up detail, never calls: first exited threads fold into the thread
// "(other)", then the values of new paths become "(other)", then live threads' new paths go to that
// thread, then new paths fold under the path "(other)" by name, and last new names become
// "(other)". Copies are independent.
class Summary final : public Source {
 public:
  static constexpr uint32_t kRootPath = 0;
  static constexpr uint32_t kOtherPath = 1;
  static constexpr uint32_t kOtherThread = 0;
  static constexpr size_t kMaxPathDepth = 256;
  static constexpr size_t kMaxExitedThreads = 1024;
  static constexpr size_t kMaxDevices = 128;
  static constexpr size_t kMaxProcesses = 4096;   // Further ones have no name.
  static constexpr size_t kMaxLiveValues = 1000;  // For each key, unless it grows with the job.
  static constexpr size_t kMaxLocations = 4;      // For each path, and for each row.

  struct Line {
    uint32_t file = 0;  // In files_, or 0 for none.
    uint32_t number = 0;
  };

  struct Path {
    uint32_t parent;
    uint32_t caller;  // The same, or the root if the parent is no call on this thread.
    uint32_t site;
    uint16_t depth;
    bool adopts;          // See PathLink.
    uint32_t shared = 0;  // For a numbered step, the path under which all steps' children go.
    uint32_t group = 0;   // Its values, whether its own or inherited.
    std::array<Line, kMaxLocations> lines = {};
  };

  // One path on one thread.
  struct Cell {
    uint32_t path = kRootPath;
    uint32_t failures = 0;  // Passes that ended with the argument "failed".
    CallStats stats;
  };

  struct Thread {
    ThreadInfo info;
    std::unordered_map<uint32_t, uint32_t> cells;  // By path.
    uint32_t generation = 0;                       // How many times this entry has been reused.
    int64_t recorded_ns = 0;  // How long its recording lasted, or the part of it that was kept.
  };

  struct Call {
    int64_t end_ns;
    int64_t duration_ns;
    int64_t self_ns;
    int64_t name_total_ns;
    int64_t type_total_ns;
  };

  // What tells one OpGroupTotals from another, by this summary's sites.
  struct OpKey {
    bool operator==(const OpKey& other) const {
      return std::tie(site, scope, kind, attribution) ==
             std::tie(other.site, other.scope, other.kind, other.attribution);
    }

    uint32_t site = 0;
    uint32_t scope = 0;
    DeviceOpKind kind = DeviceOpKind::kKernel;
    Attribution attribution = Attribution::kScope;
  };
  struct OpHash {
    size_t operator()(const OpKey& key) const noexcept {
      return uint64_t{key.site} << 32 | key.scope;
    }
  };
  using Ops = std::unordered_map<OpKey, OpTotals, OpHash>;

  struct Unfinished {
    uint32_t site;
    ThreadInfo thread;
    int64_t begin_ns;
    int64_t open_ns;
    bool is_detached = false;
    Arguments args = {};
  };

  struct LastCall {
    uint32_t site;
    ThreadInfo thread;
    int64_t end_ns;
    int64_t duration_ns;
    int64_t ago_ns;  // From its end to the recording's.
    Arguments args = {};
  };

  template <typename T>
  using ByName = std::map<std::string, T, std::less<>>;

  explicit Summary(size_t max_bytes);
  size_t bytes() const {
    return bytes_ + sites_.bytes() + files_.bytes() + groups_.bytes() + waits_and_samples_.bytes();
  }
  // The room for steps and for what devices' time went to.
  size_t BytesForSteps() const {
    return max_bytes_ == kGrowsWithTheJob ? size_t{128} << 20
                                          : std::max(max_bytes_ / 12, size_t{128} << 10);
  }
  bool is_empty() const {
    return pages_.empty() && unfinished.empty() && ops_.empty() && memory_.empty() &&
           readings.counters.empty() && readings.metrics.empty() && !tally.dropped;
  }

  // Gives the statistics as totals, and the unfinished scopes as events.
  void Replay(Sink& sink) const override;
  // Gives the totals that belong to no thread: those of shapes, places, operations, devices, waits
  // and samples.
  void ForEachTotal(const std::function<void(const Record&)>& visit) const;

  const SiteTable& sites() const { return sites_; }
  const std::vector<Path>& paths() const { return paths_; }
  const std::vector<Thread>& threads() const { return threads_; }  // Some may have no cells.
  const Cell& cell(uint32_t index) const { return pages_[index / kPageSize][index % kPageSize]; }
  const ByName<ByName<CallStats>>& shapes() const { return shapes_; }  // By operator type first.
  const ByName<MemoryTotals>& memory() const { return memory_; }
  const Ops& ops() const { return ops_; }
  const ByName<DeviceStats>& devices() const { return devices_; }
  const QueueAndCollectiveTotals& queues_and_collectives() const { return queues_and_collectives_; }
  QueueAndCollectiveTotals& queues_and_collectives() { return queues_and_collectives_; }
  const StepsAndDeviceTimes& steps_and_times() const { return steps_and_times_; }
  const WaitAndSampleTotals& waits_and_samples() const { return waits_and_samples_; }
  std::string_view ProcessName(uint32_t pid) const;  // Empty if it is not known.
  Labels LabelsOf(uint32_t group) const { return groups_.LabelsOf(group, info.by); }
  bool HasFoldedValue(uint32_t group) const { return groups_.HasFoldedValue(group); }
  // For statistics whose values were folded before they came here.
  void NoteFoldedValues() { groups_.NoteFolding(); }
  std::vector<Location> LocationsOf(uint32_t path) const;
  PathLink LinkOf(uint32_t path) const;  // Its last.

  // These find an entry or add it. When memory is short they give one that stands for "(other)".
  uint32_t SiteFor(const Site& site);
  uint32_t OpSiteFor(const Site& site);
  // The group `outer`, with these values in place of its own for the keys that they have.
  uint32_t GroupFor(uint32_t outer, const Labels& labels);
  uint32_t GroupFor(uint32_t outer, ArgumentList args, Giver giver);
  uint32_t PathFor(uint32_t parent, uint32_t site, uint32_t group);
  uint32_t PathFor(uint32_t parent, uint32_t site) {
    return PathFor(parent, site, paths_[parent].group);
  }
  uint32_t PathFor(uint32_t parent, const PathLink& link);
  // The parent of the track's outermost scopes, as it stands.
  uint32_t RootPathFor(const Track& track) {
    return track.adopter == nullptr ? kRootPath : PathFor(kRootPath, {track.adopter, true});
  }
  uint32_t CellFor(uint32_t thread, uint32_t path);
  CallStats& StatsAt(uint32_t index) { return CellAt(index).stats; }
  CallStats& ShapeStatsFor(std::string_view op_type, std::string_view shapes);

  void AddLocation(uint32_t path, std::string_view file, uint32_t line);
  void AddCall(CallStats& stats, const Call& call);
  void AddFailure(uint32_t index) { ++CellAt(index).failures; }
  void AddCalls(uint32_t thread, uint32_t path, const CallStats& stats, uint32_t failures);
  OpTotals& OpTotalsFor(OpKey key);
  void AddOp(OpTotals& totals, int64_t duration_ns, int64_t bytes);
  // Takes what ForEachTotal() gives, memory events, readings and samples. It ignores other records.
  void Add(const Record& record);

  void AddProcess(const ProcessInfo& process);
  uint32_t AddThread(const ThreadInfo& info);
  void RenameThread(uint32_t thread, const std::string& name) { threads_[thread].info.name = name; }
  void Renumber(uint32_t thread, uint64_t id) { threads_[thread].info.id = id; }
  void SetRecordedNs(uint32_t thread, int64_t ns) { threads_[thread].recorded_ns = ns; }
  void EndThread(uint32_t thread);
  // Gives all that `thread` has to `into`, and frees its entry.
  void FoldThread(uint32_t thread, uint32_t into);
  // A key stays good when its thread has ended, and may have been folded into "(other)".
  uint64_t KeyOf(uint32_t thread) const {
    return uint64_t{threads_[thread].generation} << 32 | thread;
  }
  uint32_t ThreadOf(uint64_t key) const {
    const auto thread = static_cast<uint32_t>(key);
    return KeyOf(thread) == key ? thread : kOtherThread;
  }

  RecordingInfo info;  // Of the first recording, if there are several.
  size_t recording_count = 0;
  int64_t duration_ns = 0;  // Of the longest.
  Tally tally;
  std::vector<Unfinished> unfinished;
  std::vector<LastCall> last_calls;  // Of the last recording, if that is a ring. Newest first.
  std::vector<std::string> notes;    // Of the first few recordings that have one.
  Readings readings;
  // The summary keeps every cell, shape and operation. Names and types apply when rows are made.
  Narrowed narrowed;

 private:
  static constexpr uint32_t kPageSize = 32;

  struct PathKey {
    bool operator==(const PathKey& other) const {
      return std::tie(parent, site, group, adopts) ==
             std::tie(other.parent, other.site, other.group, other.adopts);
    }

    uint32_t parent;
    uint32_t site;
    uint32_t group = 0;
    bool adopts = false;
  };
  struct PathHash {
    size_t operator()(const PathKey& key) const noexcept {
      return (uint64_t{key.parent} << 32 | key.site) + key.group * 0x9e3779b97f4a7c15;
    }
  };

  Cell& CellAt(uint32_t index) { return pages_[index / kPageSize][index % kPageSize]; }
  bool IsBelowPercent(size_t percent) const;
  void AddDuration(Histogram& durations, int64_t duration_ns);
  bool HasRoomForOps() const;
  MemoryTotals& MemoryTotalsFor(std::string_view place);
  template <typename Totals>
  void Merge(Totals& own, const Totals& other);
  uint32_t OtherSite(TracerEventType type);
  uint32_t KeptSite(const Site& site);  // Whether or not there is room.
  uint32_t FindPath(PathKey key, bool may_add);

  size_t max_bytes_;
  size_t bytes_ = 0;  // Apart from those of the three tables.
  size_t shape_bytes_ = 0;
  size_t op_bytes_ = 0;
  SiteTable sites_;
  SiteTable files_;
  Groups groups_;
  std::vector<Path> paths_;
  std::unordered_map<PathKey, uint32_t, PathHash> path_index_;
  std::vector<std::vector<Cell>> pages_;  // Paged, so that a cell never moves.
  std::vector<uint32_t> free_cells_;
  std::vector<Thread> threads_;
  std::vector<uint32_t> free_threads_;
  size_t exited_threads_ = 0;
  ByName<ByName<CallStats>> shapes_;
  ByName<MemoryTotals> memory_;
  Ops ops_;
  ByName<DeviceStats> devices_;
  QueueAndCollectiveTotals queues_and_collectives_{max_bytes_};
  StepsAndDeviceTimes steps_and_times_{BytesForSteps()};
  WaitAndSampleTotals waits_and_samples_{max_bytes_ / 4};
  std::map<uint32_t, std::string> process_names_;
};

}  // namespace stint
