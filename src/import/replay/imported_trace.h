// A trace that has been read and put in order. Since a file's events may come in any order, it
// holds them all, in about 32 bytes each.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <unordered_map>
#include <vector>

#include "import/replay/detail_store.h"
#include "trace/model/sink.h"
#include "trace/model/site_table.h"

namespace stint {

// Something that happens on a thread.
struct ImportedEvent {
  enum Kind : uint8_t {
    kScope,
    kInstant,
    kAsync,  // Nobody's parent, and without self time.
    kBegin,  // These two are left only until they are paired.
    kEnd,
    kMemory,  // `details` is an index in ImportedTrace::memory.
    kFlow,    // `details` has the id and the phase.
  };
  static constexpr uint32_t kOrderMask = (1U << 29) - 1;

  int64_t begin_ns;
  int64_t end_ns;
  uint32_t site : 28;
  Kind kind : 4;
  DetailStore::Handle details;
  // These settle which of two begins or ends in the same nanosecond comes first.
  uint32_t order : 29;
  bool has_own_order : 1;  // From Stint's writer.
  bool has_placement : 1;  // Its details start with a Placement.
  bool is_nested : 1;      // An async span inside another of its name.
  uint32_t end_order : 29;
  Outcome outcome : 3;
};
static_assert(sizeof(ImportedEvent) == 32);

// How a scope of Stint's own stood on its thread, where its times do not tell.
struct Placement {
  int64_t early_ns = 0;  // How long before its end it left the thread; negative if it stayed on.
  uint32_t adopter = 0;  // A site, or 0.
  uint32_t is_detached = 0;
};

struct ImportedThread {
  ThreadInfo info;
  bool is_bare = false;  // Only runtime calls tell of it, and it gets no track.
  std::deque<ImportedEvent> events;
};

// A runtime call or, without a site, the making of a graph's node.
struct ImportedCall {
  int64_t begin_ns;
  int64_t end_ns;
  uint64_t id;
  uint32_t site;
  uint32_t thread;
};

struct ImportedOp {
  int64_t begin_ns;
  int64_t end_ns;
  uint64_t correlation;
  uint32_t site;
  DetailStore::Handle details;
};

// An ImportedOp's details: an index in the trace's devices, and the later fields of an OpRecord.
void PutOpDetails(uint32_t device, const OpRecord& op, ByteWriter& out);
inline uint32_t DeviceIn(ByteReader details) { return static_cast<uint32_t>(details.Varint()); }

// In a MemoryEvent, until the events are in order and it can be worked out.
inline constexpr int64_t kUnknownBytes = INT64_MIN;

struct ImportedPoint {
  int64_t begin_ns;
  uint64_t bits;  // As in Point.
  uint32_t name;  // A site, once the trace is whole.
  bool is_metric;
};

// A clock that reads less counts from something other than the Unix epoch, such as the boot.
inline constexpr int64_t kYear2001Ns = 978'307'200'000'000'000;

struct ImportedTrace final : Source {
  void Replay(Sink& sink) const override;

  // It adds the site if that is new. Throws Failure if there are too many.
  const Site& SiteOf(std::string_view name, TracerEventType type = TracerEventType::UserDefined,
                     EventRole role = EventRole::kOrdinary);
  // Adds a sentence for reports to show.
  void AddNote(std::string_view sentence);

  RecordingInfo info;
  Tally tally;
  SiteTable sites;
  DetailStore details;
  std::vector<ProcessInfo> processes;
  std::vector<const Site*> devices;
  std::deque<ImportedThread> threads;
  std::deque<MemoryEvent> memory;
  // By correlation, for the kernels of communication whose own details name no collective.
  std::unordered_map<uint64_t, std::shared_ptr<const Collective>> collectives;
  // In order of time.
  std::deque<ImportedCall> calls;
  std::deque<ImportedOp> ops;
  std::deque<ImportedPoint> points;
  std::shared_ptr<Readings> readings = std::make_shared<Readings>();
};

}  // namespace stint
