// Lists the fields of each kind of record once, with what each one means. The same list writes a
// record to a file, reads it back, and moves it to a merged timeline.
//
// Files store the fields in this order. A new one goes last, under `if (v.HasMore())`.
#pragma once

#include <algorithm>
#include <type_traits>

#include "trace/model/record.h"

namespace stint {

// A visitor says by kChanges whether it assigns to the fields.
template <typename V, typename T>
using Visited = std::conditional_t<V::kChanges, T&, const T&>;

// A base for a visitor that changes only times, ids, sites and names.
struct FieldSkipper {
  static constexpr bool kChanges = true;

  static bool HasMore() { return true; }
  static constexpr auto kSkip = [](const auto&... /*values*/) {};
  static constexpr auto Count = kSkip, Signed = kSkip, Choice = kSkip, StreamNumber = kSkip,
                        Text = kSkip, Double = kSkip, DoubleBits = kSkip, OrderedDouble = kSkip,
                        Buckets = kSkip, PathLabels = kSkip, Locations = kSkip, Size = kSkip;
};

template <typename V>
void VisitFields(V& v, Visited<V, ProcessInfo> process) {
  v.Count(process.pid);
  v.Text(process.name);
}

template <typename V>
void VisitFields(V& v, Visited<V, MemoryEvent> event) {
  v.Name(event.place);
  v.Choice(event.type, TracerMemEventType::ReservedFree);
  v.Count(event.address);
  v.Count(event.bytes);
  v.Signed(event.current_bytes);
  v.Count(event.peak_bytes);
  v.ThreadTime(event.time_ns);
}

template <typename V>
void VisitFields(V& v, Visited<V, FlowPoint> point) {
  v.SiteRef(point.site);
  v.Id(point.id);
  v.Choice(point.phase, FlowPoint::kEnd);
  v.ThreadTime(point.time_ns);
}

template <typename V>
void VisitFields(V& v, Visited<V, CallRecord> call) {
  v.SiteRef(call.site);
  v.OsThread(call.thread);
  v.Correlation(call.correlation);
  v.DeviceSpan(call.begin_ns, call.end_ns);
}

template <typename V>
void VisitFields(V& v, Visited<V, Collective> collective) {
  v.Text(collective.name);
  v.Text(collective.group);
  v.Count(collective.group_size);
  v.Count(collective.bytes);
}

template <typename V>
void VisitFields(V& v, Visited<V, OpRecord> op) {
  v.SiteRef(op.site);
  v.Device(op.device);
  v.OptionalSite(op.origin);
  v.Choice(op.kind, DeviceOpKind::kAnnotation);
  v.StreamNumber(op.stream);
  v.Correlation(op.correlation);
  v.Id(op.graph_node);
  v.Count(op.bytes);
  if (op.kind == DeviceOpKind::kKernel) {
    for (auto& size : op.shape.grid) v.Count(size);
    for (auto& size : op.shape.block) v.Count(size);
    v.Count(op.shape.registers);
    v.Count(op.shape.shared_bytes);
  }
  v.DeviceSpan(op.begin_ns, op.end_ns);
  bool has_collective = op.collective != nullptr;
  if (op.kind == DeviceOpKind::kKernel && v.HasMore()) v.Count(has_collective);
  if (op.kind != DeviceOpKind::kKernel || !has_collective) return;
  Collective collective = op.collective ? *op.collective : Collective();
  VisitFields(v, collective);
  if constexpr (V::kChanges) op.collective = std::make_shared<Collective>(std::move(collective));
}

template <typename V>
void VisitFields(V& v, Visited<V, GraphNodeRecord> node) {
  v.Id(node.node);
  v.OsThread(node.thread);
  v.DeviceTime(node.time_ns);
}

template <typename V>
void VisitFields(V& v, Visited<V, Point> point) {
  v.Name(point.name);
  point.is_metric ? v.DoubleBits(point.bits) : v.Signed(point.bits);
  v.DeviceTime(point.time_ns);
}

template <typename V>
void VisitFields(V& v, Visited<V, CounterValue> counter) {
  v.Name(counter.name);
  v.Signed(counter.value);
}

template <typename V>
void VisitFields(V& v, Visited<V, MetricData> data) {
  v.Name(data.name);
  v.Choice(data.unit, MetricUnit::kTime);
  v.Count(data.count);
  v.Count(data.nan_count);
  v.Double(data.sum);
  v.OrderedDouble(data.min);
  v.OrderedDouble(data.max);
  v.Buckets(data.buckets);
}

// All but the time on the CPU.
template <typename V>
void VisitFields(V& v, Visited<V, StateTimes> times) {
  v.Count(times.runnable_ns);
  v.Count(times.blocked_ns);
  v.Count(times.unsplit_ns);
  v.Count(times.page_faults);
  v.Count(times.hides_page_faults);
}

template <typename V>
void VisitFields(V& v, Visited<V, Wait> wait) {
  v.Choice(wait.kind, kLastWaitKind);
  if (wait.kind == WaitKind::kLock) v.OptionalSite(wait.holder);
}

template <typename V>
void VisitFields(V& v, Visited<V, StateReading> reading) {
  v.ThreadTime(reading.time_ns);
  v.Count(reading.length_ns);
  VisitFields(v, reading.times);
  VisitFields(v, reading.wait);
}

template <typename V>
void VisitFields(V& v, Visited<V, SampleTotals> stack) {
  v.Count(stack.ns);
  v.Path(stack.scopes);
  v.Size(stack.frames, kMaxSampleFrames);
  for (auto& frame : stack.frames) {
    v.SiteRef(frame.module);
    v.Count(frame.address);
  }
}

template <typename V>
void VisitFields(V& v, Visited<V, StackSample> sample) {
  v.ThreadTime(sample.time_ns);
  VisitFields(v, sample.stack);
}

template <typename V>
void VisitFields(V& v, Visited<V, WaitTotals> totals) {
  v.SiteRef(totals.scope);
  VisitFields(v, totals.wait);
  v.Count(totals.count);
  v.Count(totals.ns);
}

template <typename V>
void VisitFields(V& v, Visited<V, StateTotals> totals) {
  v.Count(totals.calls);
  if (totals.calls == 0) return;
  v.Count(totals.times.on_cpu_ns);
  VisitFields(v, totals.times);
}

template <typename V>
void VisitFields(V& v, Visited<V, CallStats> stats) {
  v.Count(stats.sum_ns);
  for (auto* part : {&stats.self_ns, &stats.name_total_ns, &stats.type_total_ns}) {
    v.Count(*part);
    if constexpr (V::kChanges) *part = std::min(*part, stats.sum_ns);
  }
  auto& gpu = stats.gpu;
  for (auto* figure : {&gpu.sum_ns, &gpu.min_ns, &gpu.max_ns}) v.Count(*figure);
  if (gpu.sum_ns != 0) {
    for (auto* figure : {&gpu.calls, &gpu.name_total_ns, &gpu.type_total_ns}) v.Count(*figure);
  }
  v.Signed(stats.first_end_ns);
  v.Durations(stats.durations);
}

template <typename V>
void VisitFields(V& v, Visited<V, PathTotals> totals) {
  v.Path(totals.path);
  VisitFields(v, totals.stats);
  if (v.HasMore()) v.Count(totals.failures);
  if (v.HasMore()) v.Locations(totals.locations);
  if (v.HasMore()) v.PathLabels(totals.path);
  if (v.HasMore()) v.Count(totals.has_folded_value);
  if (v.HasMore()) v.Signed(totals.stats.moved_ns);
  if (v.HasMore()) VisitFields(v, totals.stats.states);
  if (v.HasMore()) VisitFields(v, totals.stats.outer_states);
}

template <typename V>
void VisitFields(V& v, Visited<V, ShapeTotals> totals) {
  v.Text(totals.op_type);
  v.Text(totals.shapes);
  VisitFields(v, totals.stats);
}

template <typename V>
void VisitFields(V& v, Visited<V, PlaceTotals> totals) {
  v.Name(totals.place);
  for (auto* flow : {&totals.memory.allocated, &totals.memory.reserved}) {
    v.Count(flow->allocations);
    v.Count(flow->frees);
    v.Count(flow->allocated_bytes);
    v.Count(flow->freed_bytes);
    v.Count(flow->peak_bytes);
  }
}

template <typename V>
void VisitFields(V& v, Visited<V, OpGroupTotals> group) {
  v.SiteRef(group.site);
  v.Choice(group.kind, DeviceOpKind::kAnnotation);
  v.Choice(group.attribution, Attribution::kUnattributed);
  if (group.attribution == Attribution::kScope) v.SiteRef(group.scope);
  v.Count(group.totals.sum_ns);
  v.Count(group.totals.bytes);
  v.Durations(group.totals.durations);
}

template <typename V>
void VisitFields(V& v, Visited<V, QueueTotals> queue) {
  v.Name(queue.device);
  v.StreamNumber(queue.stream);
  for (auto* figure : {&queue.delay_ns, &queue.depth_sum, &queue.max_depth}) v.Count(*figure);
  v.Durations(queue.delays);
}

template <typename V>
void VisitFields(V& v, Visited<V, CollectiveTotals> calls) {
  VisitFields(v, calls.collective);
  for (auto* figure : {&calls.totals.sum_ns, &calls.totals.bytes, &calls.exposed_ns})
    v.Count(*figure);
  v.Durations(calls.totals.durations);
}

template <typename V>
void VisitFields(V& v, Visited<V, DeviceStats> device) {
  constexpr size_t kFiguresInVersion1 = 7;
  v.Name(device.device);
  for (size_t i = 0; i < kDeviceFigures.size(); ++i) {
    if (i < kFiguresInVersion1 || v.HasMore()) v.Count(device.*kDeviceFigures[i].second);
  }
}

template <typename V>
void VisitFields(V& v, Visited<V, StepStats> step) {
  v.Count(step.pid);
  v.Count(step.number);
  v.Signed(step.start_ns);
  for (int64_t StepStats::*figure : kStepFigures) v.Count(step.*figure);
  v.Choice(step.mark, StepMark::kFast);
  v.Count(step.left_out_after);
}

template <typename V>
void VisitFields(V& v, Visited<V, DeviceTime> time) {
  v.Text(time.device);
  v.Choice(time.part, RunPart::kSlowStep);
  v.Signed(time.step_start_ns);
  v.Choice(time.use, DeviceUse::kUnknown);
  for (auto* text : {&time.where, &time.location, &time.detail}) v.Text(*text);
  v.Count(time.ns);
  v.Size(time.longest, DeviceTime::kMostStretches);
  for (auto& stretch : time.longest) {
    v.Count(stretch.start_ns);
    v.Count(stretch.ns);
  }
}

}  // namespace stint
