#include "trace/file_format.h"

#include <array>

#include "base/text.h"

namespace stint::file {
namespace {

constexpr std::array<int64_t CallStats::*, 7> kCallSums = {
    &CallStats::sum_ns,        &CallStats::self_ns, &CallStats::name_total_ns,
    &CallStats::type_total_ns, &CallStats::gpu_ns,  &CallStats::gpu_min_ns,
    &CallStats::gpu_max_ns};

constexpr std::array<int64_t MemoryFlow::*, 5> kFlowFields = {
    &MemoryFlow::allocations, &MemoryFlow::frees, &MemoryFlow::allocated_bytes,
    &MemoryFlow::freed_bytes, &MemoryFlow::peak_bytes};

}  // namespace

void Put(ByteWriter& out, const BlockHeader& header) {
  out.Varint(header.sequence);
  out.Varint(header.is_last ? 1 : 0);
  out.Varint(static_cast<uint64_t>(header.info.mode));
  out.Varint(header.info.pid);
  out.String(header.info.host);
  out.String(header.info.program);
  out.Signed(header.info.start_ns);
  out.Signed(header.info.start_wall_ns);
  out.Signed(header.tally.end_ns);
  for (const auto counter : kTallyCounters) out.Varint(header.tally.*counter);
  out.Varint(header.scopes);
}

BlockHeader GetBlockHeader(ByteReader& in) {
  BlockHeader header;
  header.sequence = in.Varint();
  header.is_last = in.VarintBelow(2) == 1;
  header.info.mode = static_cast<Mode>(in.VarintBelow(static_cast<uint64_t>(Mode::kSummary) + 1));
  header.info.pid = static_cast<uint32_t>(in.Varint());
  header.info.host = ToValidUtf8(in.String());
  header.info.program = ToValidUtf8(in.String());
  header.info.start_ns = in.Signed();
  header.info.start_wall_ns = in.Signed();
  header.tally.end_ns = in.Signed();
  for (const auto counter : kTallyCounters) header.tally.*counter = in.Varint();
  header.scopes = in.Varint();
  return header;
}

void Put(ByteWriter& out, const CallStats& stats) {
  for (const auto field : kCallSums) out.Varint(static_cast<uint64_t>(stats.*field));
  out.Signed(stats.first_end_ns);
  out.Varint(static_cast<uint64_t>(stats.durations.min()));
  out.Varint(static_cast<uint64_t>(stats.durations.max()));
  uint32_t previous = 0;
  stats.durations.ForEachBucket([&](uint32_t bucket, uint64_t count) {
    out.Varint(count);
    out.Varint(bucket - previous);
    previous = bucket;
  });
  out.Varint(0);
}

CallStats GetCallStats(ByteReader& in) {
  CallStats stats;
  for (const auto field : kCallSums) stats.*field = in.NonNegative();
  stats.first_end_ns = in.Signed();
  stats.durations.Include(in.NonNegative());
  stats.durations.Include(in.NonNegative());
  uint32_t bucket = 0;
  while (const uint64_t count = in.Varint()) {
    bucket += static_cast<uint32_t>(in.VarintBelow(Histogram::kBucketCount - bucket));
    stats.durations.AddToBucket(bucket, count);
  }
  return stats;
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
