#include "trace/chunk/chunk_records.h"

namespace stint::chunk {

std::string_view TakeDeviceTurn(std::string_view& records, uint64_t& host_position) {
  size_t size = records.size();
  for (Records next(records); next.position() < size;) {
    next.VisitNext([&, offset = next.position()](const auto& record, std::string_view /*text*/) {
      if constexpr (std::is_same_v<decltype(record), const HostPosition&>) {
        if (offset == 0) host_position = std::max(host_position, record.position);
        if (offset != 0) size = offset;
      }
    });
  }
  return std::exchange(records, records.substr(size)).substr(0, size);
}

std::optional<uint64_t> FirstTicks(Records records) {
  std::optional<uint64_t> ticks;
  for (uint64_t window = 0; !ticks && !records.empty();) {
    records.VisitNext([&](const auto& record, std::string_view /*text*/) {
      using Record = std::decay_t<decltype(record)>;
      if constexpr (kIsOneOf<Record, Window>) window = record.ticks;
      if constexpr (kIsOneOf<Record, Begin, End>) ticks = window + record.ticks;
      if constexpr (kIsOneOf<Record, NamedBegin, EndAt, Detach, ThreadEnd>) ticks = record.ticks;
    });
  }
  return ticks;
}

LaneCounts CountsOf(const Prologue& prologue) {
  return {prologue.scopes_before - prologue.depth, prologue.details_before, prologue.points_before};
}

LaneCounts CountsAt(std::string_view records, size_t offset) {
  std::optional<LaneCounts> counts;  // The Prologue may lie past the offset.
  uint64_t begun = 0;
  for (Records next(records); !counts || next.position() < offset;) {
    next.VisitNext([&](const auto& record, std::string_view /*text*/) {
      using Record = std::decay_t<decltype(record)>;
      if constexpr (kIsOneOf<Record, Prologue>) {
        counts = CountsOf(record);
        begun = record.scopes_before;
      }
      if (kIsOneOf<Record, Begin, NamedBegin>) ++begun;
      if (kIsOneOf<Record, End, EndAt, Detach>) ++counts->scopes;
      if (kIsOneOf<Record, ThreadEnd>) counts->scopes = begun;
      if (kIsOneOf<Record, Point>) ++counts->points;
      if (kIsDetail<Record>) ++counts->details;
      if constexpr (kIsOneOf<Record, Values>) counts->details += record.count();
    });
  }
  return *counts;
}

}  // namespace stint::chunk
