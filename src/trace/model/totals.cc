#include "trace/model/totals.h"

#include <algorithm>

#include "base/arithmetic.h"

namespace stint {

void GpuStats::Merge(const GpuStats& other) {
  if (other.calls == 0) return;
  min_ns = calls == 0 ? other.min_ns : std::min(min_ns, other.min_ns);
  max_ns = std::max(max_ns, other.max_ns);
  calls = SaturatingAdd(calls, other.calls);
  sum_ns = SaturatingAdd(sum_ns, other.sum_ns);
  name_total_ns = SaturatingAdd(name_total_ns, other.name_total_ns);
  type_total_ns = SaturatingAdd(type_total_ns, other.type_total_ns);
}

void StateTotals::Merge(const StateTotals& other) {
  calls = SaturatingAdd(calls, other.calls);
  times.Add(other.times);
}

void CallStats::Merge(const CallStats& other) {
  moved_ns = WrappingAdd(moved_ns, other.moved_ns);
  if (other.calls() == 0) return;
  sum_ns = SaturatingAdd(sum_ns, other.sum_ns);
  self_ns = SaturatingAdd(self_ns, other.self_ns);
  name_total_ns = SaturatingAdd(name_total_ns, other.name_total_ns);
  type_total_ns = SaturatingAdd(type_total_ns, other.type_total_ns);
  first_end_ns = std::min(first_end_ns, other.first_end_ns);
  gpu.Merge(other.gpu);
  states.Merge(other.states);
  outer_states.Merge(other.outer_states);
  durations.Merge(other.durations);
}

void MemoryFlow::Merge(const MemoryFlow& other) {
  allocations = SaturatingAdd(allocations, other.allocations);
  frees = SaturatingAdd(frees, other.frees);
  allocated_bytes = SaturatingAdd(allocated_bytes, other.allocated_bytes);
  freed_bytes = SaturatingAdd(freed_bytes, other.freed_bytes);
  peak_bytes = std::max(peak_bytes, other.peak_bytes);
}

}  // namespace stint
