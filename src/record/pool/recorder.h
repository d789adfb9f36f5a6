#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/clock_map.h"
#include "record/pool/budget.h"
#include "record/pool/lane.h"
#include "record/pool/workspace.h"
#include "record/write/device_lane.h"
#include "record/write/memory_ledger.h"
#include "record/write/request_table.h"
#include "trace/model/stream.h"

namespace stint {

class Timers;

// One moment in a log: how far each of its lanes had got.
struct Cut {
  uint64_t PositionIn(size_t lane) const { return lane < positions.size() ? positions[lane] : 0; }

  std::vector<uint64_t> positions;
};

// What a log had lost by one moment, and its time. A recording that ends then may be read long
// after.
struct LossesSoFar : Tally {
  uint64_t lost_detached_end_ticks = 0;  // Of the latest, or 0.
};

// The log: the memory and the lanes that threads append to. Several recordings may read it in turn.
//
// Stopping waits for no thread, so one may still be writing afterwards. Each thread therefore holds
// a reference until it notices, and the last reference deletes the recorder. An idle thread may
// never notice, so the bulk of the memory is given back earlier, when its readers are done.
class Recorder {
 public:
  // Keeps the recorder alive, and its names readable. Throws Failure.
  static std::shared_ptr<Recorder> Create(const Budget& budget, ClockFunction clock,
                                          const std::string& ring_path);
  // Keeps the chunks readable. Call it once, and share the result.
  std::shared_ptr<void> LeaseChunks();

  // Makes this the recorder that threads find. There must be none.
  void Open();
  // Threads stop recording at their next event.
  void Close();
  // In the child of a fork, where the recorder is beyond saving.
  static void ForgetOpen();

  // For recording threads. Null if none is open; otherwise call Unref() when done.
  static Recorder* RefOpen() noexcept;
  void Unref() noexcept;
  Lane* ClaimLane() noexcept;  // Null if all are taken.
  void ReleaseLane(Lane& lane) noexcept;
  uint64_t NewThreadId() { return thread_count_.fetch_add(1, std::memory_order_relaxed) + 1; }
  // Whether a scope began in this log.
  bool Began(uint64_t token) const { return token >= first_position_; }
  // The lane that a handle names, if it is one of ours. The pointer itself may be dangling.
  Lane* FindLane(const detail::LaneHead* head) const;
  void InterruptLanes() const;
  Losses& losses() { return totals_.losses; }
  void CountStrayPop() { totals_.Count(&Tally::stray_pops, 1); }
  void NoteLostDetachedEnd(uint64_t ticks);
  MemoryLedger& memory_ledger() { return memory_ledger_; }
  RequestTable& requests() { return requests_; }

  DeviceLane& device_lane() { return device_lane_; }
  // Set before it opens, so that a thread that finds the recording finds these.
  std::shared_ptr<Timers> timers;

  // For readers.
  const Budget& budget() const { return budget_; }  // Of its first recording.
  Workspace& workspace() { return workspace_; }
  size_t lane_count() const;
  Lane* lane(size_t index) const { return lanes_[index].load(); }  // Null while being made.
  // Readers number the device lane first, and the threads' lanes after it.
  size_t writer_count() const { return 1 + lane_count(); }
  const LaneWriter* writer(size_t index) const;  // Null while being made.
  Cut CutNow() const;
  std::string CopyOpenDetached() const { return workspace_.detached.Copy(writer_count()); }
  bool HasEvents() const {
    return thread_count_.load(std::memory_order_relaxed) != 0 || device_lane_.has_device_records();
  }
  // How many detached scopes a reader must be able to hold half matched.
  size_t MaxDetached() const;
  ClockMap NewClockMap() const;
  LossesSoFar CountLosses(ClockMap& clock) const;
  // How a recording would end after `read`, which must read all the lanes. `earlier` has the losses
  // from before its start.
  Ending EndAfter(const std::function<void()>& read, ClockMap& clock, const Tally& earlier) const;
  // The same for one that has been read up to the moment of `losses`, and is followed by another.
  static Ending EndAt(const LossesSoFar& losses, ClockMap& clock, const Tally& earlier);

 private:
  Recorder(const Budget& budget, ClockFunction clock, const std::string& ring_path);
  ~Recorder();

  void* PlaceForLane(size_t index) noexcept;  // Null if there is no memory.

  Workspace workspace_;
  ring::Totals& totals_;
  MemoryLedger memory_ledger_;
  RequestTable requests_;
  DeviceLane device_lane_;
  const Budget budget_;
  uint64_t first_position_ = 0;
  std::vector<std::atomic<Lane*>> lanes_;
  std::vector<std::atomic<void*>> lane_blocks_;  // Each is mapped for the first lane in it.
  std::atomic<size_t> lanes_made_{0};
  std::atomic<int64_t> free_lanes_{0};
  std::atomic<size_t> references_{1};
  std::atomic<uint64_t> thread_count_{0};
};

}  // namespace stint
