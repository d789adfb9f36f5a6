#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>

#include "base/recent_by_id.h"
#include "record/pool/workspace.h"
#include "record/write/lane_writer.h"
#include "trace/model/event.h"

namespace stint {

// The lane that all of a recording's device records share, and its points of counters. They come in
// bursts from a few background threads, so a lock will do. A record that finds no room is dropped
// and counted.
class DeviceLane {
 public:
  DeviceLane(Workspace& workspace, size_t graph_bytes);

  // It holds the lock. Its records must all be of calls that have returned.
  class Batch {
   public:
    explicit Batch(DeviceLane& lane) : lane_(lane), lock_(lane.mutex_) {
      lane.NoteHostPosition();
      lane.has_device_records_.store(true, std::memory_order_relaxed);
    }

    void Add(const chunk::Call& call) { lane_.Write(call); }
    // It fills in what is known of the operation's graph node.
    void Add(chunk::Op& op) {
      if (op.op.graph_node != 0) lane_.FindOrigin(op);
      lane_.Write(op);
    }

   private:
    DeviceLane& lane_;
    std::lock_guard<std::mutex> lock_;
  };

  // `scope` is the innermost one that is open on the thread, or 0.
  void AddGraphNode(const chunk::GraphNode& node, NameRef scope);
  void AddGraphNodeCopy(uint64_t copy, uint64_t original);

  // One without a name is dropped.
  void AddPoint(const chunk::Point& point);

  bool has_device_records() const { return has_device_records_.load(std::memory_order_relaxed); }
  void Count(uint64_t Tally::*counter, uint64_t count) { totals_.Count(counter, count); }

  const LaneWriter& records() const { return writer_; }

 private:
  struct GraphNode {
    uint64_t original;
    NameRef scope;
  };

  template <typename Record>
  void Write(const Record& record) {
    // The chunk was last in the collector's cache.
    const uintptr_t ahead = head_.address_bias + writer_.cursor() + 1024;
    for (size_t line = 0; line < sizeof record; line += 64)
      detail::PrefetchForWriting(ahead + line);
    if (!writer_.Write(record)) Count(&Tally::dropped_device_records, 1);
  }
  void NoteHostPosition();
  void FindOrigin(chunk::Op& op);
  void Remember(uint64_t node, const GraphNode& known);

  std::mutex mutex_;
  ring::Totals& totals_;
  detail::LaneHead& head_;
  LaneWriter writer_;
  uint64_t noted_position_ = 0;
  std::atomic<bool> has_device_records_{false};
  RecentById<GraphNode> graph_nodes_;
};

}  // namespace stint
