// The constants of the .stint format. docs/file-format.md describes it in full.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/byte_io.h"
#include "trace/model/record.h"

namespace stint::file {

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);

inline constexpr std::string_view kMagic{"\x89STINT\r\n", 8};
inline constexpr uint32_t kVersion = 2;
inline constexpr size_t kHeaderBytes = 16;  // The magic, the version and its complement.

// A byte with the version follows it, so that a block can be read without the file's header.
inline constexpr std::string_view kBlockMarker =
    "\xF5"
    "block\xB1";
inline constexpr size_t kMaxBlockBytes = size_t{8} << 20;  // Compressed or not.

inline constexpr size_t kMaxTextBytes = 16384;  // Every string is shorter.
inline constexpr size_t kMaxRestatedScopes = 64;
inline constexpr size_t kMaxOpenScopes = size_t{1} << 20;  // Over all threads, and detached apart.
inline constexpr size_t kMaxLiveThreads = size_t{1} << 16;

enum Op : uint8_t {
  kEnd = 0,
  kRecord,      // Its kind, its number of times, the size of its fields, and the fields.
  kFirstBegin,  // Plus the number of a site in the block.
  // In version 1, an op below this is the kind of a record, whose fields follow at once.
  kFirstBeginInVersion1 = 32,
};

enum Kind : uint8_t {
  kSite = 1,
  kThreadInVersion1,  // A kThread with no pid.
  kSwitch,
  kRename,
  kThreadEnd,
  kAdopter,
  kEndAt,
  kDetach,
  kDetachedEnd,
  kInstantMark,
  kArgument,
  kMemory,
  kPathTotals,
  kShapeTotals,
  kPlaceTotals,
  kDeviceCall,
  kDeviceOp,
  kGraphNode,
  kOpGroupTotals,
  kDeviceTotals,
  kCounterPoint,
  kMetricPoint,
  kCounter,
  kMetric,
  kProcess,
  kThread,
  kFlow,
  kValuesWithAllTexts,  // Read only. A kValues that has each of its texts, and no distances.
  kLateArgument,
  kStateReading,
  kStackSample,
  kWaitTotals,
  kSampleTotals,
  kValues,
  kQueueTotals,
  kCollectiveTotals,
  kStepTotals,
  kDeviceTime,
};

inline Kind KindOf(const ProcessInfo&) { return kProcess; }
inline Kind KindOf(const MemoryEvent&) { return kMemory; }
inline Kind KindOf(const FlowPoint&) { return kFlow; }
inline Kind KindOf(const CallRecord&) { return kDeviceCall; }
inline Kind KindOf(const OpRecord&) { return kDeviceOp; }
inline Kind KindOf(const GraphNodeRecord&) { return kGraphNode; }
inline Kind KindOf(const Point& point) { return point.is_metric ? kMetricPoint : kCounterPoint; }
inline Kind KindOf(const CounterValue&) { return kCounter; }
inline Kind KindOf(const MetricData&) { return kMetric; }
inline Kind KindOf(const PathTotals&) { return kPathTotals; }
inline Kind KindOf(const ShapeTotals&) { return kShapeTotals; }
inline Kind KindOf(const PlaceTotals&) { return kPlaceTotals; }
inline Kind KindOf(const OpGroupTotals&) { return kOpGroupTotals; }
inline Kind KindOf(const DeviceStats&) { return kDeviceTotals; }
inline Kind KindOf(const StateReading&) { return kStateReading; }
inline Kind KindOf(const StackSample&) { return kStackSample; }
inline Kind KindOf(const WaitTotals&) { return kWaitTotals; }
inline Kind KindOf(const SampleTotals&) { return kSampleTotals; }
inline Kind KindOf(const QueueTotals&) { return kQueueTotals; }
inline Kind KindOf(const CollectiveTotals&) { return kCollectiveTotals; }
inline Kind KindOf(const StepStats&) { return kStepTotals; }
inline Kind KindOf(const DeviceTime&) { return kDeviceTime; }

struct BlockHeader {
  uint64_t sequence = 0;
  bool is_last = false;
  uint64_t part = 0;       // From 1, if the recording is written in several files.
  bool ends_part = false;  // The block is only for a reader that lacks the next part.
  RecordingInfo info;
  Tally tally;          // Its `dropped` leaves out the scopes that the file itself ends as lost.
  uint64_t scopes = 0;  // Begun in the file up to the end of this block.
};

// What a block's records store differences from. Each is 0 at the start of a block.
struct BlockState {
  int64_t clock_ns = 0;
  int64_t device_ns = 0;
  uint64_t key = 0;
  uint64_t correlation = 0;
};

void Put(ByteWriter& out, const BlockHeader& header);

// These throw MalformedData.
BlockHeader GetBlockHeader(ByteReader& in, uint32_t version);
std::string GetText(ByteReader& in);

}  // namespace stint::file
