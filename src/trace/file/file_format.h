// The constants of the .stint format. docs/file-format.md describes it in full.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/byte_io.h"
#include "trace/model/device_record.h"
#include "trace/model/event.h"
#include "trace/model/totals.h"

namespace stint::file {

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);

inline constexpr std::string_view kMagic{"\x89STINT\r\n", 8};
inline constexpr uint32_t kVersion = 1;
inline constexpr size_t kHeaderBytes = 16;  // The magic, the version and its complement.

// The last byte is the version, so that a block can be recognised without the header.
inline constexpr std::string_view kBlockMarker{
    "\xF5"
    "block\xB1\x01",
    8};
inline constexpr size_t kMaxBlockBytes = size_t{8} << 20;  // Compressed or not.

inline constexpr size_t kMaxTextBytes = 16384;  // Every string is shorter.
inline constexpr size_t kMaxRestatedScopes = 64;
inline constexpr size_t kMaxOpenScopes = size_t{1} << 20;  // Over all threads, and detached apart.
inline constexpr size_t kMaxLiveThreads = size_t{1} << 16;

enum Op : uint8_t {
  kEnd = 0,
  kSite,
  kThread,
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
  kMemoryTotals,
  kDeviceCall,
  kDeviceOp,
  kGraphNode,
  kOpTotals,
  kDeviceTotals,
  kCounterPoint,
  kMetricPoint,
  kCounter,
  kMetric,
  kProcess,
  kThreadOfProcess,
  kFlow,
  kFirstBegin = 32,  // Plus the number of a site in the block.
};

struct BlockHeader {
  uint64_t sequence = 0;
  bool is_last = false;
  uint64_t part = 0;       // From 1, if the recording is written in several files.
  bool ends_part = false;  // The block is only for a reader that lacks the next part.
  RecordingInfo info;
  Tally tally;          // Its `dropped` leaves out the scopes that the file itself ends as lost.
  uint64_t scopes = 0;  // Begun in the file up to the end of this block.
};

void Put(ByteWriter& out, const BlockHeader& header);
void Put(ByteWriter& out, const CallStats& stats);
void Put(ByteWriter& out, const MemoryTotals& totals);
void Put(ByteWriter& out, const OpTotals& totals);
void Put(ByteWriter& out, const DeviceStats& totals);
void Put(ByteWriter& out, const KernelShape& shape);

// These throw MalformedData.
BlockHeader GetBlockHeader(ByteReader& in);
CallStats GetCallStats(ByteReader& in);
MemoryTotals GetMemoryTotals(ByteReader& in);
OpTotals GetOpTotals(ByteReader& in);
DeviceStats GetDeviceTotals(ByteReader& in);
KernelShape GetKernelShape(ByteReader& in);
std::string GetText(ByteReader& in);

}  // namespace stint::file
