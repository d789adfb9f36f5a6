#include "trace/file/file_format.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text/text.h"
#include "options/option_table.h"

namespace stint::file {
namespace {

enum Flag : unsigned {
  kIsLast = 1,
  kTracesDevices = 2,
  kHasWrapped = 8,
  kEndsPart = 128,
  kHasRank = 512,
  kHasAlignment = 1024,
  kIsImported = 2048,
  kIsStatisticsHalf = 4096,
  kIsEventsHalf = 8192,
  kIsSplit = 16384,

  // Only version 1 has these.
  kHas13Counters = 4,
  kHasProcessKey = 16,
  kHasNote = 32,
  kIsInPart = 64,
  kHas14Counters = 256,
};

// Events have their arguments, and can be split by any key when they are read.
bool IsSplit(const RecordingInfo& info) { return !info.by.empty() && !info.has_events(); }

uint64_t FlagsOf(const BlockHeader& header) {
  const RecordingInfo& info = header.info;
  const auto flag = [](bool is_set, Flag value) { return is_set ? value : 0U; };
  return flag(header.is_last, kIsLast) | flag(info.traces_devices, kTracesDevices) |
         flag(info.has_wrapped, kHasWrapped) | flag(header.ends_part, kEndsPart) |
         flag(info.rank.has_value(), kHasRank) |
         flag(header.tally.alignment.job_key != 0, kHasAlignment) |
         flag(info.is_imported, kIsImported) |
         flag(info.half == Half::kStatistics, kIsStatisticsHalf) |
         flag(info.half == Half::kEvents, kIsEventsHalf) | flag(IsSplit(info), kIsSplit);
}

void PutTally(ByteWriter& out, const Tally& tally) {
  out.Signed(tally.end_ns);
  size_t count = kTallyCounters.size();
  while (count != 0 && tally.*kTallyCounters[count - 1] == 0) --count;
  out.Varint(count);
  for (size_t i = 0; i < count; ++i) out.Varint(tally.*kTallyCounters[i]);

  const ClockAlignment& alignment = tally.alignment;
  if (alignment.job_key == 0) return;
  out.Varint(alignment.job_key);
  for (const ClockAlignment::Reading& reading : {alignment.first, alignment.last}) {
    out.Signed(reading.own_ns);
    out.Signed(reading.reference_ns);
  }
  out.Varint(static_cast<uint64_t>(alignment.error_ns));
}

Tally GetTally(ByteReader& in, uint64_t flags, uint32_t version) {
  Tally tally;
  tally.end_ns = in.Signed();
  const uint64_t count = version > 1                     ? in.Varint()
                         : (flags & kHas14Counters) != 0 ? 14
                         : (flags & kHas13Counters) != 0 ? 13
                                                         : 7;
  for (size_t i = 0; i < count; ++i) {
    const uint64_t value = in.Varint();
    if (i < kTallyCounters.size()) {
      tally.*kTallyCounters[i] = value;
    } else if (value != 0) {
      ++tally.unknown_records;
    }
  }

  if ((flags & kHasAlignment) == 0) return tally;
  ClockAlignment& alignment = tally.alignment;
  alignment.job_key = in.Varint();
  for (ClockAlignment::Reading* reading : {&alignment.first, &alignment.last}) {
    reading->own_ns = in.Signed();
    reading->reference_ns = in.Signed();
  }
  alignment.error_ns = in.NonNegative();
  return tally;
}

BlockHeader GetFields(ByteReader& in, uint32_t version) {
  BlockHeader header;
  RecordingInfo& info = header.info;
  header.sequence = in.Varint();
  const uint64_t flags = in.Varint() | (version > 1 ? kHasProcessKey | kHasNote | kIsInPart : 0);
  const auto has = [flags](Flag flag) { return (flags & flag) != 0; };
  header.is_last = has(kIsLast);
  header.ends_part = has(kEndsPart);
  info.traces_devices = has(kTracesDevices);
  info.has_wrapped = has(kHasWrapped);
  info.is_imported = has(kIsImported);
  if (has(kIsStatisticsHalf)) info.half = Half::kStatistics;
  if (has(kIsEventsHalf)) info.half = Half::kEvents;

  const uint64_t mode = in.Varint();
  if (mode <= static_cast<uint64_t>(Mode::kRingAndSummary)) info.mode = static_cast<Mode>(mode);
  info.pid = static_cast<uint32_t>(in.Varint());
  if (has(kHasProcessKey)) info.process_key = in.Varint();
  info.host = ToValidUtf8(in.String());
  info.program = ToValidUtf8(in.String());
  if (has(kHasNote)) info.note = GetText(in);
  if (has(kIsInPart)) header.part = in.Varint();
  if (has(kHasRank)) {
    const auto index = static_cast<uint32_t>(in.Varint());
    info.rank = {index, static_cast<uint32_t>(in.Varint())};
  }
  info.start_ns = in.Signed();
  info.start_wall_ns = in.Signed();
  header.tally = GetTally(in, flags, version);
  header.scopes = in.Varint();
  if (has(kIsSplit)) info.by = ParseKeys(GetText(in)).value_or(std::vector<std::string>());
  return header;
}

}  // namespace

void Put(ByteWriter& out, const BlockHeader& header) {
  const RecordingInfo& info = header.info;
  ByteWriter fields;
  fields.Varint(header.sequence);
  fields.Varint(FlagsOf(header));
  fields.Varint(static_cast<uint64_t>(info.mode));
  fields.Varint(info.pid);
  fields.Varint(info.process_key);
  fields.String(info.host);
  fields.String(info.program);
  fields.String(info.note);
  fields.Varint(header.part);
  if (info.rank) {
    fields.Varint(info.rank->index);
    fields.Varint(info.rank->world_size);
  }
  fields.Signed(info.start_ns);
  fields.Signed(info.start_wall_ns);
  PutTally(fields, header.tally);
  fields.Varint(header.scopes);
  if (IsSplit(info)) fields.String(fmt::format("{}", fmt::join(info.by, ",")));
  out.String(fields.view());
}

BlockHeader GetBlockHeader(ByteReader& in, uint32_t version) {
  if (version == 1) return GetFields(in, version);
  ByteReader fields(in.String());
  return GetFields(fields, version);
}

std::string GetText(ByteReader& in) { return ToValidUtf8(in.Bytes(in.VarintBelow(kMaxTextBytes))); }

}  // namespace stint::file
