// Everything in a recording but its threads and scopes.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>
#include <variant>

#include "trace/model/device_record.h"
#include "trace/model/device_time.h"
#include "trace/model/event.h"
#include "trace/model/readings.h"
#include "trace/model/state_records.h"
#include "trace/model/totals.h"

namespace stint {

// Refers to one value of any of these kinds, and is valid only during the call that gets it. A new
// kind goes in this list, in record_fields.h and in the file format's table of kinds.
class Record {
  using Pointer =
      std::variant<const ProcessInfo*, const MemoryEvent*, const FlowPoint*, const CallRecord*,
                   const OpRecord*, const GraphNodeRecord*, const Point*, const CounterValue*,
                   const MetricData*, const PathTotals*, const ShapeTotals*, const PlaceTotals*,
                   const OpGroupTotals*, const DeviceStats*, const StateReading*,
                   const StackSample*, const WaitTotals*, const SampleTotals*, const QueueTotals*,
                   const CollectiveTotals*, const StepStats*, const DeviceTime*>;

 public:
  // A MemoryEvent, a FlowPoint, a StateReading, a StackSample and PathTotals belong to a thread,
  // and must have its track.
  template <typename Kind>
  Record(const Kind& value, const Track* track = nullptr) : value_(&value), track_(track) {}

  // Null if it is of another kind.
  template <typename Kind>
  const Kind* As() const {
    const auto* const value = std::get_if<const Kind*>(&value_);
    return value == nullptr ? nullptr : *value;
  }

  template <typename Visitor>
  auto Visit(Visitor visit) const {
    return std::visit([&visit](const auto* value) { return visit(*value); }, value_);
  }

  const Track* track() const { return track_; }
  Record OnTrack(const Track& track) const {
    Record moved = *this;
    moved.track_ = &track;
    return moved;
  }

  // For a kind that happens at one moment.
  std::optional<int64_t> time_ns() const {
    return Visit([](const auto& value) { return TimeOf(&value); });
  }
  // Whether it is statistics, which a summary gives in place of events.
  bool is_totals() const {
    return Visit([](const auto& value) { return kIsTotals<std::decay_t<decltype(value)>>; });
  }

  template <typename Kind>
  static constexpr bool kIsTotals =
      std::is_same_v<Kind, PathTotals> || std::is_same_v<Kind, ShapeTotals> ||
      std::is_same_v<Kind, PlaceTotals> || std::is_same_v<Kind, OpGroupTotals> ||
      std::is_same_v<Kind, DeviceStats> || std::is_same_v<Kind, WaitTotals> ||
      std::is_same_v<Kind, SampleTotals> || std::is_same_v<Kind, QueueTotals> ||
      std::is_same_v<Kind, CollectiveTotals> || std::is_same_v<Kind, StepStats> ||
      std::is_same_v<Kind, DeviceTime>;

 private:
  template <typename Kind, typename = decltype(Kind::time_ns)>
  static std::optional<int64_t> TimeOf(const Kind* value) {
    return value->time_ns;
  }
  static std::optional<int64_t> TimeOf(const void* /*value*/) { return std::nullopt; }

  Pointer value_;
  const Track* track_;
};

}  // namespace stint
