#include "trace/file/file_format.h"

#include <algorithm>
#include <array>

#include "base/text/text.h"

namespace stint::file {
namespace {

constexpr size_t kHostCounterCount = 7;
constexpr size_t kHostAndDeviceCounterCount = 13;

constexpr unsigned kIsLast = 1;
constexpr unsigned kTracesDevices = 2;
constexpr unsigned kHasDeviceCounters = 4;
constexpr unsigned kHasWrapped = 8;
constexpr unsigned kHasProcessKey = 16;
constexpr unsigned kHasNote = 32;
constexpr unsigned kIsInPart = 64;
constexpr unsigned kEndsPart = 128;
constexpr unsigned kHasSkipped = 256;
constexpr unsigned kHasRank = 512;
constexpr unsigned kHasAlignment = 1024;
constexpr unsigned kIsImported = 2048;
constexpr unsigned kHasOverwritten = 4096;
constexpr unsigned kFlagsEnd = 8192;

constexpr std::array<int64_t CallStats::*, 4> kCallSums = {
    &CallStats::sum_ns, &CallStats::self_ns, &CallStats::name_total_ns, &CallStats::type_total_ns};
// The last three are stored only if the first is not 0.
constexpr std::array<int64_t GpuStats::*, 6> kGpuFields = {
    &GpuStats::sum_ns, &GpuStats::min_ns,        &GpuStats::max_ns,
    &GpuStats::calls,  &GpuStats::name_total_ns, &GpuStats::type_total_ns};

constexpr std::array<int64_t MemoryFlow::*, 5> kFlowFields = {
    &MemoryFlow::allocations, &MemoryFlow::frees, &MemoryFlow::allocated_bytes,
    &MemoryFlow::freed_bytes, &MemoryFlow::peak_bytes};

void Put(ByteWriter& out, const Histogram& histogram) {
  out.Varint(static_cast<uint64_t>(histogram.min()));
  out.Varint(static_cast<uint64_t>(histogram.max()));
  uint32_t previous = 0;
  histogram.ForEachBucket([&](uint32_t bucket, uint64_t count) {
    out.Varint(count);
    out.Varint(bucket - previous);
    previous = bucket;
  });
  out.Varint(0);
}

Histogram GetHistogram(ByteReader& in) {
  Histogram histogram;
  histogram.Include(in.NonNegative());
  histogram.Include(in.NonNegative());
  uint32_t bucket = 0;
  while (const uint64_t count = in.Varint()) {
    bucket += static_cast<uint32_t>(in.VarintBelow(Histogram::kBucketCount - bucket));
    histogram.AddToBucket(bucket, count);
  }
  return histogram;
}

size_t GpuFieldCount(const GpuStats& gpu) { return kGpuFields.size() / (gpu.sum_ns == 0 ? 2 : 1); }

size_t CounterCount(uint64_t flags) {
  if ((flags & kHasOverwritten) != 0) return kTallyCounters.size();
  if ((flags & kHasSkipped) != 0) return kHostAndDeviceCounterCount + 1;
  return (flags & kHasDeviceCounters) != 0 ? kHostAndDeviceCounterCount : kHostCounterCount;
}

void Put(ByteWriter& out, const ClockAlignment& alignment) {
  out.Varint(alignment.job_key);
  for (const ClockAlignment::Reading& reading : {alignment.first, alignment.last}) {
    out.Signed(reading.own_ns);
    out.Signed(reading.reference_ns);
  }
  out.Varint(static_cast<uint64_t>(alignment.error_ns));
}

ClockAlignment GetAlignment(ByteReader& in) {
  ClockAlignment alignment;
  alignment.job_key = in.Varint();
  for (ClockAlignment::Reading* reading : {&alignment.first, &alignment.last}) {
    reading->own_ns = in.Signed();
    reading->reference_ns = in.Signed();
  }
  alignment.error_ns = in.NonNegative();
  return alignment;
}

uint64_t FlagsOf(const BlockHeader& header) {
  const bool has_device_counters =
      std::any_of(kTallyCounters.begin() + kHostCounterCount, kTallyCounters.end(),
                  [&header](auto counter) { return header.tally.*counter != 0; });
  return (header.is_last ? kIsLast : 0U) | (header.info.traces_devices ? kTracesDevices : 0U) |
         (has_device_counters ? kHasDeviceCounters : 0U) |
         (header.info.has_wrapped ? kHasWrapped : 0U) |
         (header.info.process_key != 0 ? kHasProcessKey : 0U) |
         (header.info.note.empty() ? 0U : kHasNote) | (header.part != 0 ? kIsInPart : 0U) |
         (header.ends_part ? kEndsPart : 0U) |
         (header.tally.skipped_events != 0 ? kHasSkipped : 0U) |
         (header.tally.has_overwritten() ? kHasOverwritten : 0U) |
         (header.info.rank ? kHasRank : 0U) |
         (header.tally.alignment.job_key != 0 ? kHasAlignment : 0U) |
         (header.info.is_imported ? kIsImported : 0U);
}

}  // namespace

std::string GetText(ByteReader& in) { return ToValidUtf8(in.Bytes(in.VarintBelow(kMaxTextBytes))); }

void Put(ByteWriter& out, const BlockHeader& header) {
  out.Varint(header.sequence);
  const uint64_t flags = FlagsOf(header);
  out.Varint(flags);
  out.Varint(static_cast<uint64_t>(header.info.mode));
  out.Varint(header.info.pid);
  if ((flags & kHasProcessKey) != 0) out.Varint(header.info.process_key);
  out.String(header.info.host);
  out.String(header.info.program);
  if ((flags & kHasNote) != 0) out.String(header.info.note);
  if ((flags & kIsInPart) != 0) out.Varint(header.part);
  if (header.info.rank) {
    out.Varint(header.info.rank->index);
    out.Varint(header.info.rank->world_size);
  }
  out.Signed(header.info.start_ns);
  out.Signed(header.info.start_wall_ns);
  out.Signed(header.tally.end_ns);
  for (size_t i = 0; i < CounterCount(flags); ++i) out.Varint(header.tally.*kTallyCounters[i]);
  if ((flags & kHasAlignment) != 0) Put(out, header.tally.alignment);
  out.Varint(header.scopes);
}

BlockHeader GetBlockHeader(ByteReader& in) {
  BlockHeader header;
  header.sequence = in.Varint();
  const uint64_t flags = in.VarintBelow(kFlagsEnd);
  header.is_last = (flags & kIsLast) != 0;
  header.info.traces_devices = (flags & kTracesDevices) != 0;
  header.info.has_wrapped = (flags & kHasWrapped) != 0;
  header.info.mode = static_cast<Mode>(in.VarintBelow(static_cast<uint64_t>(Mode::kSummary) + 1));
  header.info.pid = static_cast<uint32_t>(in.Varint());
  if ((flags & kHasProcessKey) != 0) header.info.process_key = in.Varint();
  header.info.host = ToValidUtf8(in.String());
  header.info.program = ToValidUtf8(in.String());
  if ((flags & kHasNote) != 0) header.info.note = GetText(in);
  if ((flags & kIsInPart) != 0) header.part = in.Varint();
  header.ends_part = (flags & kEndsPart) != 0;
  header.info.is_imported = (flags & kIsImported) != 0;
  if ((flags & kHasRank) != 0) {
    const auto index = static_cast<uint32_t>(in.Varint());
    header.info.rank = {index, static_cast<uint32_t>(in.Varint())};
  }
  header.info.start_ns = in.Signed();
  header.info.start_wall_ns = in.Signed();
  header.tally.end_ns = in.Signed();
  for (size_t i = 0; i < CounterCount(flags); ++i) header.tally.*kTallyCounters[i] = in.Varint();
  if ((flags & kHasAlignment) != 0) header.tally.alignment = GetAlignment(in);
  header.scopes = in.Varint();
  return header;
}

void Put(ByteWriter& out, const CallStats& stats) {
  for (const auto field : kCallSums) out.Varint(static_cast<uint64_t>(stats.*field));
  for (size_t i = 0; i < GpuFieldCount(stats.gpu); ++i) {
    out.Varint(static_cast<uint64_t>(stats.gpu.*kGpuFields[i]));
  }
  out.Signed(stats.first_end_ns);
  Put(out, stats.durations);
}

CallStats GetCallStats(ByteReader& in) {
  CallStats stats;
  for (const auto field : kCallSums) stats.*field = in.NonNegative();
  for (const auto field : kCallSums) stats.*field = std::min(stats.*field, stats.sum_ns);
  for (size_t i = 0; i < GpuFieldCount(stats.gpu); ++i) stats.gpu.*kGpuFields[i] = in.NonNegative();
  stats.first_end_ns = in.Signed();
  stats.durations = GetHistogram(in);
  return stats;
}

void Put(ByteWriter& out, const OpTotals& totals) {
  out.Varint(static_cast<uint64_t>(totals.sum_ns));
  out.Varint(static_cast<uint64_t>(totals.bytes));
  Put(out, totals.durations);
}

OpTotals GetOpTotals(ByteReader& in) {
  OpTotals totals;
  totals.sum_ns = in.NonNegative();
  totals.bytes = in.NonNegative();
  totals.durations = GetHistogram(in);
  return totals;
}

void Put(ByteWriter& out, const DeviceStats& totals) {
  out.String(totals.device);
  for (const auto& [key, figure] : kDeviceFigures)
    out.Varint(static_cast<uint64_t>(totals.*figure));
}

DeviceStats GetDeviceTotals(ByteReader& in) {
  DeviceStats totals;
  totals.device = GetText(in);
  for (const auto& [key, figure] : kDeviceFigures) totals.*figure = in.NonNegative();
  return totals;
}

void Put(ByteWriter& out, const KernelShape& shape) {
  for (const uint32_t size : shape.grid) out.Varint(size);
  for (const uint32_t size : shape.block) out.Varint(size);
  out.Varint(shape.registers);
  out.Varint(shape.shared_bytes);
}

KernelShape GetKernelShape(ByteReader& in) {
  KernelShape shape;
  for (uint32_t& size : shape.grid) size = static_cast<uint32_t>(in.Varint());
  for (uint32_t& size : shape.block) size = static_cast<uint32_t>(in.Varint());
  shape.registers = static_cast<uint32_t>(in.Varint());
  shape.shared_bytes = static_cast<uint32_t>(in.Varint());
  return shape;
}

void Put(ByteWriter& out, const MemoryTotals& totals) {
  for (const MemoryFlow* flow : {&totals.allocated, &totals.reserved}) {
    for (const auto field : kFlowFields) out.Varint(static_cast<uint64_t>(flow->*field));
  }
}

MemoryTotals GetMemoryTotals(ByteReader& in) {
  MemoryTotals totals;
  for (MemoryFlow* flow : {&totals.allocated, &totals.reserved}) {
    for (const auto field : kFlowFields) flow->*field = in.NonNegative();
  }
  return totals;
}

}  // namespace stint::file
