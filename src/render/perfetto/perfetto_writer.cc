#include "render/perfetto/perfetto_writer.h"

#include <fmt/core.h>

#include <cmath>
#include <limits>
#include <memory>
#include <optional>
#include <unordered_map>

#include "base/distribution.h"
#include "base/text/units.h"
#include "render/perfetto/perfetto_thread.h"
#include "render/perfetto/perfetto_tracks.h"
#include "render/table/notices.h"
#include "render/timeline/calling_threads.h"
#include "render/timeline/op_arguments.h"
#include "render/timeline/request_arrows.h"
#include "render/timeline/stream_tracks.h"
#include "trace/model/request.h"

namespace stint::perfetto {
namespace {

// Perfetto has one kind of id for all arrows, so launches are moved away from other flows' ids.
uint64_t LaunchFlowOf(uint64_t correlation) {
  return correlation ^ uint64_t { 0xAC26 } << 48;
}

class PerfettoWriter final : public Sink {
 public:
  explicit PerfettoWriter(ByteOutput& output) : packets_(output) {}

  void OnStart(const RecordingInfo& info) override {
    RequireEvents(info);
    note_ = info.note;
    packets_.Start(info);
    tracks_.emplace(shared_.emplace(packets_, 0), info);
  }

  void OnThread(const Track& track) override {
    tracks_->DescribeThread(track.thread);
    callers_.Add(track.thread);
    if (threads_[track]) return;
    threads_[track] = std::make_unique<ThreadSlices>(packets_, Tracks::OfThread(track.thread));
  }

  void OnThreadEnd(const Track& track) override {
    callers_.End(track.thread);
    threads_[track].reset();
  }

  void OnEdges(const Track& track, Edges edges) override {
    threads_[track]->PutEdges(edges, [&](const Edge& edge, const Flows& flows) {
      PutApart({edge.scope(), track.thread, edge.time_ns, Outcome::kFinished}, flows);
    });
    packets_.FlushIfFull();
  }

  void OnEnd(const ScopeEnd& end) override {
    if (end.track == nullptr) {
      const auto flows = detached_flows_.extract(end.scope.key);
      return PutApart(end, flows ? flows.mapped() : Flows());
    }
    ThreadSlices& slices = *threads_[*end.track];
    const bool nests = end.position + 1 == end.track->open.size() &&
                       end.end_ns == end.track->now_ns && end.position < ThreadSlices::kMaxDepth;
    if (nests && end.outcome != Outcome::kLost) {
      for (const uint64_t number : RequestNumbersOf(end.scope))
        slices.TryAddFlow(RequestFlowOf(end.thread.pid, number));
      slices.PutNewest(*end.scope.site, end.scope.details, end.end_ns, end.outcome);
    } else {
      PutApart(end, slices.Remove(end.position));
    }
  }

  void OnDetach(const Track& track, size_t position) override {
    Flows flows = threads_[track]->Remove(position);
    if (!flows.empty()) detached_flows_[track.open[position].key] = std::move(flows);
  }

  void OnRecord(const Record& record) override {
    if (const auto* const op = record.As<OpRecord>()) Put(*op);
    if (const auto* const call = record.As<CallRecord>()) Put(*call);
    if (const auto* const point = record.As<Point>()) Put(*point);
    if (const auto* const process = record.As<ProcessInfo>()) tracks_->AddProcess(*process);
    if (const auto* const event = record.As<MemoryEvent>()) Put(*record.track(), *event);
    if (const auto* const flow = record.As<FlowPoint>()) Put(*record.track(), *flow);
    if (const auto* const counter = record.As<CounterValue>()) {
      last_values_.emplace_back(counter->name, counter->value);
    }
  }

  void OnFinish(const Tally& tally) override {
    // A ring may have overwritten the last point of a counter that has not changed since.
    for (const auto& [name, value] : last_values_) {
      Put(Point{name, tally.end_ns, false, static_cast<uint64_t>(value)});
    }
    PutNotices(tally);
    packets_.Flush();
  }

 private:
  using Flows = std::vector<uint64_t>;

  void Put(const Track& track, const FlowPoint& point) {
    ThreadSlices& slices = *threads_[track];
    if (slices.TryAddFlow(point.id)) return;
    EventFields mark(event::kInstant);
    mark.AddLabel(point.site->name, "Flow");
    mark.AddFlow(point.id);
    slices.sequence().Put(point.time_ns, mark);
  }

  void Put(const Track& track, const MemoryEvent& change) {
    const std::string kind = IsReserved(change.type) ? "reserved" : "allocated";
    Sequence& sequence = threads_[track]->sequence();
    EventFields mark(event::kInstant);
    mark.AddLabel("[memory]", "Memory");
    sequence.AddArguments(mark, {{"place", std::string(change.place)},
                                 {"kind", kind},
                                 {"address", fmt::format("0x{:x}", change.address)},
                                 {"bytes", IsFree(change.type) ? -change.bytes : change.bytes},
                                 {"current", change.current_bytes},
                                 {"peak", change.peak_bytes}});
    sequence.Put(change.time_ns, mark);

    EventFields value(event::kCounter);
    value.On(tracks_->Counter(tracks_->OfProcess(track.thread.pid),
                              fmt::format("{} {}", change.place, kind), counter::kBytes));
    value.writer().add_int64(event::kCounterValue, change.current_bytes);
    sequence.Put(change.time_ns, value);
  }

  // A call's clock may be a little off its scope's, so it cannot be trusted to nest in it.
  void Put(const CallRecord& call) {
    const ThreadInfo* const caller = callers_.Find(call.thread);
    const uint64_t parent = caller != nullptr ? Tracks::OfThread(*caller) : tracks_->OfRecording();
    const std::string name = fmt::format("runtime calls, thread {}", call.thread);
    EventFields begin(event::kBegin);
    Devices().AddLabel(begin, *call.site);
    PutOnDevices(begin, parent, name, call, {});
  }

  void Put(const OpRecord& op) {
    const uint64_t device =
        tracks_->Named(Tracks::kTopLevel, fmt::format("Device {}", op.device->name));
    EventFields begin(event::kBegin);
    Devices().AddLabel(begin, *op.site, op.kind);
    PutOnDevices(begin, device, StreamName(op), op, OpArguments(op));
  }

  void Put(const Point& point) {
    if (point.is_metric && !std::isfinite(FromBits(point.bits))) return;
    EventFields value(event::kCounter);
    const std::string name = fmt::format("{}{}", point.name, point.is_metric ? " (mean)" : "");
    value.On(tracks_->Counter(tracks_->OfRecording(), name, counter::kNoUnit));
    if (point.is_metric) {
      value.writer().add_double(event::kDoubleCounterValue, FromBits(point.bits));
    } else {
      value.writer().add_int64(event::kCounterValue, static_cast<int64_t>(point.bits));
    }
    shared_->Put(point.time_ns, value);
  }

  Sequence& Devices() { return devices_ ? *devices_ : devices_.emplace(packets_, 0); }

  // For a scope that its thread's track cannot show.
  void PutApart(const ScopeEnd& end, const Flows& flows) {
    if (end.outcome == Outcome::kLost) return;
    const Scope& scope = end.scope;
    const uint64_t lane = tracks_->Lane(tracks_->OfProcess(end.thread.pid), scope.site->name,
                                        scope.begin_ns, end.is_finished() ? end.end_ns : kNeverNs);
    EventFields begin(scope.instant() ? event::kInstant : event::kBegin);
    shared_->AddLabel(begin.On(lane), *scope.site);
    if (scope.details != nullptr) shared_->AddArguments(begin, scope.details->args);
    shared_->AddArguments(begin, {{"stint_tid", int64_t{end.thread.os_id}}});
    for (const uint64_t flow : flows) begin.AddFlow(flow);
    for (const uint64_t number : RequestNumbersOf(scope))
      begin.AddFlow(RequestFlowOf(end.thread.pid, number));
    shared_->Put(scope.begin_ns, begin);
    if (!end.is_finished() || scope.instant()) return;
    shared_->Put(end.end_ns, EventFields(event::kEnd).On(lane));
  }

  template <typename Record>
  void PutOnDevices(EventFields& begin, uint64_t parent, std::string_view track_name,
                    const Record& record, Arguments args) {
    const int64_t end_ns = std::max(record.begin_ns, record.end_ns);
    const uint64_t lane = tracks_->Lane(parent, track_name, record.begin_ns, end_ns);
    if (record.correlation != 0) {
      args.emplace_back("correlation", record.correlation);
      begin.AddFlow(LaunchFlowOf(record.correlation));
    }
    devices_->AddArguments(begin.On(lane), args);
    devices_->Put(record.begin_ns, begin);
    devices_->Put(end_ns, EventFields(event::kEnd).On(lane));
  }

  void PutNotices(const Tally& tally) {
    std::vector<std::string> notices = Notices(tally);
    if (!note_.empty()) notices.insert(notices.begin(), note_);
    if (packets_.moved_times() != 0) {
      notices.push_back(fmt::format("Moved {} up to 0, since Perfetto has none before it.",
                                    FormatQuantity(packets_.moved_times(), "time")));
    }
    if (tally.incomplete()) tracks_->LabelProcesses("incomplete recording");
    for (const std::string& notice : notices) {
      EventFields mark(event::kInstant);
      mark.On(tracks_->Named(Tracks::kTopLevel,
                             tally.incomplete() ? "Incomplete recording" : "Notices"));
      mark.AddLabel(notice, "Notice");
      shared_->Put(tally.end_ns, mark);
    }
  }

  static constexpr int64_t kNeverNs = std::numeric_limits<int64_t>::max();

  Packets packets_;
  std::optional<Sequence> shared_;
  std::optional<Sequence> devices_;  // Apart, since their records lag behind the others.
  std::optional<Tracks> tracks_;
  PerTrack<std::unique_ptr<ThreadSlices>> threads_;
  CallingThreads callers_;
  std::unordered_map<uint64_t, Flows> detached_flows_;
  std::vector<std::pair<std::string, int64_t>> last_values_;
  std::string note_;
};

}  // namespace
}  // namespace stint::perfetto

namespace stint {

void WritePerfetto(const Source& source, ByteOutput& output) {
  perfetto::PerfettoWriter writer(output);
  source.Replay(writer);
}

}  // namespace stint
