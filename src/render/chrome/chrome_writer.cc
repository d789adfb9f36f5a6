#include "render/chrome/chrome_writer.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "analysis/attribution/device_rows.h"
#include "base/arithmetic.h"
#include "base/distribution.h"
#include "render/chrome/chrome_frame.h"
#include "render/json/json_text.h"
#include "render/timeline/request_arrows.h"
#include "trace/model/chrome_names.h"

namespace stint {
namespace {

constexpr std::string_view kFlowFields = R"("name":"ac2g","cat":"ac2g")";

std::string ArgumentsOf(const OpRecord& op) {
  const std::string_view device = op.device->name;
  const bool is_number = device.size() < 10 &&
                         device.find_first_not_of("0123456789") == std::string_view::npos &&
                         (device == "0" || (!device.empty() && device.front() != '0'));
  std::string args =
      fmt::format(R"(,"args":{{"device":{})", is_number ? std::string(device) : JsonString(device));
  const auto out = std::back_inserter(args);
  if (op.stream != DeviceOp::kNoStream) fmt::format_to(out, R"(,"stream":{})", op.stream);
  if (op.correlation != 0) fmt::format_to(out, R"(,"correlation":{})", op.correlation);
  if (op.graph_node != 0) fmt::format_to(out, R"(,"graph node id":{})", op.graph_node);
  if (op.origin != nullptr) {
    fmt::format_to(out, R"(,"scope":{},"scope type":"{}","scope role":"{}")",
                   JsonString(op.origin->name), chrome::CategoryOf(op.origin->type),
                   RoleName(op.origin->role));
  }
  if (const Collective* const collective = op.collective.get()) {
    fmt::format_to(out, R"(,"{}":{},"{}":{},"{}":{},"{}":{})", chrome::kCollectiveKey,
                   JsonString(collective->name), chrome::kGroupKey, JsonString(collective->group),
                   chrome::kGroupSizeKey, collective->group_size, chrome::kCollectiveBytesKey,
                   collective->bytes);
  } else if (op.site->type == TracerEventType::Communication) {
    fmt::format_to(out, R"(,"{}":"{}")", chrome::kCollectiveKey, chrome::kUnknownCollective);
  }
  if (op.kind == DeviceOpKind::kKernel) {
    fmt::format_to(out, R"(,"grid":[{}],"block":[{}],"registers per thread":{},"shared memory":{})",
                   fmt::join(op.shape.grid, ","), fmt::join(op.shape.block, ","),
                   op.shape.registers, op.shape.shared_bytes);
  } else if (IsWork(op.kind)) {
    const int64_t rate = BytesPerSecond(op.bytes, Elapsed(op.begin_ns, op.end_ns));
    fmt::format_to(out, R"json(,"bytes":{},"memory bandwidth (GB/s)":{}.{:09})json", op.bytes,
                   rate / 1'000'000'000, rate % 1'000'000'000);
  }
  return args += '}';
}

// One that goes on in the next recording is still the parent of calls in this one.
bool HasEvent(const ScopeEnd& end) {
  return end.outcome != Outcome::kLost || (end.is_handed_over && !end.scope.instant());
}

}  // namespace

ChromeWriter::ChromeWriter(const ChromeWriter& other, ByteOutput& output)
    : file_(other.file_, output),
      own_place_(other.own_place_),
      async_count_(other.async_count_),
      tracks_(other.tracks_),
      detached_(other.detached_),
      requests_(other.requests_) {}

void ChromeWriter::OnStart(const RecordingInfo& info) {
  RequireEvents(info);
  own_place_ = ChromePlace(info.pid, 0);
  file_.Start(info);
}

// A scope is written when it ends, so those that are open belong to a later part alone.
void ChromeWriter::EndPart(Stream& stream, const Ending& ending, ByteOutput& output) {
  stream.Checkpoint(ending.tally);
  file_.EndPart(stream.WithOwnLosses(ending.tally), output);
}

void ChromeWriter::BeginPart(const Stream& stream) {
  stream_tracks_ = {};
  file_.BeginPart();
  stream.ForEachTrack([this](const Track& track) { NameThread(track.thread); });
}

void ChromeWriter::OnFinish(const Tally& tally) {
  requests_.Finish();
  PutArrowsOfRequests();
  // A ring may have overwritten the last point of a counter that has not changed since.
  for (const auto& [name, value] : last_values_) {
    Put(Point{name, tally.end_ns, false, static_cast<uint64_t>(value)});
  }
  file_.Finish(tally);
}

void ChromeWriter::Put(const ProcessInfo& process) {
  file_.PutName("process_name", process.pid, 0, process.name);
}

void ChromeWriter::NameThread(const ThreadInfo& thread) {
  callers_.Add(thread);
  file_.PutName("thread_name", PidOf(thread), thread.id, thread.name, ToCell(thread.os_id));
}

void ChromeWriter::OnThread(const Track& track) {
  tracks_[track].place = ChromePlace(PidOf(track.thread), track.thread.id);
  NameThread(track.thread);
}

void ChromeWriter::OnThreadEnd(const Track& track) {
  file_.ForgetThreadName(tracks_[track].place);
  tracks_[track] = {};
  callers_.End(track.thread);
}

void ChromeWriter::OnEdges(const Track& track, Edges edges) {
  TrackState& state = tracks_[track];
  for (const Edge& edge : edges) {
    TrackState::Open scope = state.open.back();
    if (edge.begins()) {
      scope = {state.TieAt(edge.begin_ns()), track.adopter != nullptr && state.open.empty()};
      if (scope.is_adopted) {
        state.adopter =
            fmt::format(R"(,"adopter":{},"adopter_cat":"{}")", JsonString(track.adopter->name),
                        chrome::CategoryOf(track.adopter->type));
      }
    }
    if (edge.kind == Edge::kBegin) {
      // It began in the recording before, and will be written only after its children.
      if (STINT_UNLIKELY(edge.time_ns < file_.info().start_ns)) file_.FixOrigin(edge.time_ns);
      state.open.Push(scope);
      continue;
    }
    if (edge.kind == Edge::kEnd) state.open.Pop();
    file_.Open('X', NameFields(*edge.site), state.place, edge.begin_ns());
    file_.PutDuration(edge.duration_ns);
    if (STINT_UNLIKELY(scope.tie != 0 || scope.is_adopted || edge.time_ns == state.last_ns)) {
      PutPlacement(state.PlacementOf(scope, edge.time_ns), std::nullopt);
    } else {
      state.TieAt(edge.time_ns);
    }
    file_.Close();
  }
}

void ChromeWriter::OnEnd(const ScopeEnd& end) {
  PutScope(end);
  if (end.scope.site->type != TracerEventType::Request) return;
  IsRequest(*end.scope.site) ? requests_.AddRequest(end) : requests_.AddStretch(end, {});
  PutArrowsOfRequests();
}

// An arrow can start only from a slice of a thread, which a request is not. So it gets a mark.
void ChromeWriter::PutArrowsOfRequests() {
  while (const auto request = requests_.Next()) {
    if (request->stretches.empty()) continue;
    const auto put = [this](char phase, std::string_view name_fields, const ThreadInfo& thread,
                            int64_t time_ns, std::string_view more_fields) {
      file_.Open(phase, name_fields, ChromePlace(PidOf(thread), thread.id), time_ns);
      file_.Append(more_fields);
      file_.Close(R"(,"stint":{"told":true}})");
    };
    const auto named = [](const std::string& name) {
      return fmt::format(R"("name":{},"cat":"Request")", JsonString(name));
    };
    const std::string arrow = named(request->name);
    const std::string id = fmt::format(R"(,"id":"0x{:x}","bp":"e")",
                                       RequestFlowOf(request->thread.pid, request->number));
    put('X', named("begin " + request->name), request->thread, request->begin_ns, R"(,"dur":0)");
    put('s', arrow, request->thread, request->begin_ns, id);
    for (const auto& stretch : request->stretches) {
      put(&stretch == &request->stretches.back() ? 'f' : 't', arrow, stretch.thread,
          stretch.begin_ns, id);
    }
  }
}

void ChromeWriter::PutScope(const ScopeEnd& end) {
  if (end.track == nullptr) return PutAsync(end, detached_.extract(end.scope.key).mapped());
  const Track& track = *end.track;
  TrackState& state = tracks_[track];
  Placement placement = state.PlacementOf(state.open[end.position], track.now_ns);
  state.open.Erase(end.position);
  if (!HasEvent(end)) return;
  if (end.end_ns != track.now_ns) placement.left_ns = track.now_ns;

  const Scope& scope = end.scope;
  if (scope.instant()) {
    file_.Open('i', NameFields(*scope.site), state.place, scope.begin_ns);
    file_.Append(R"(,"s":"t")");
    PutPlacement({placement.begin_tie, 0, {}, false, placement.adopter}, std::nullopt);
  } else if (end.position + 1 != track.open.size() || placement.left_ns) {
    // It partly overlaps another scope, which a thread's track cannot show.
    return PutAsync(end, placement);
  } else if (!end.is_finished()) {
    file_.Open('B', NameFields(*scope.site), state.place, scope.begin_ns);
    PutPlacement(placement, end.end_ns);
  } else {
    file_.Open('X', NameFields(*scope.site), state.place, scope.begin_ns);
    file_.PutDuration(end.duration_ns());
    PutPlacement(placement, std::nullopt);
  }
  PutDetails(end);
  file_.Close();
}

void ChromeWriter::OnDetach(const Track& track, size_t position) {
  TrackState& state = tracks_[track];
  Placement& placement = detached_[track.open[position].key] =
      state.PlacementOf(state.open[position], track.now_ns);
  placement.left_ns = track.now_ns;
  placement.is_detached = true;
  state.open.Erase(position);
}

// The begin event has all that Stint's importer needs. The end is for viewers, and is marked "told"
// so that the importer skips it.
void ChromeWriter::PutAsync(const ScopeEnd& end, const Placement& placement) {
  if (!HasEvent(end)) return;
  const std::string place = ChromePlace(PidOf(end.thread), end.thread.id);
  const std::string id = fmt::format(R"(,"id":"0x{:x}")", ++async_count_);
  file_.Open('b', NameFields(*end.scope.site), place, end.scope.begin_ns);
  file_.Append(id);
  PutPlacement(placement, end.end_ns);
  PutDetails(end);
  if (end.is_finished()) {
    file_.Append("}");
    file_.Open('e', NameFields(*end.scope.site), place, end.end_ns);
    file_.Append(id + R"(,"stint":{"told":true})");
  }
  file_.Close();
}

void ChromeWriter::OnRecord(const Record& record) {
  if (const auto* const op = record.As<OpRecord>()) Put(*op);
  if (const auto* const call = record.As<CallRecord>()) Put(*call);
  if (const auto* const node = record.As<GraphNodeRecord>()) Put(*node);
  if (const auto* const point = record.As<Point>()) Put(*point);
  if (const auto* const process = record.As<ProcessInfo>()) Put(*process);
  if (const auto* const event = record.As<MemoryEvent>()) Put(*record.track(), *event);
  if (const auto* const flow = record.As<FlowPoint>()) Put(*record.track(), *flow);
  if (const auto* const counter = record.As<CounterValue>()) {
    last_values_.emplace_back(counter->name, counter->value);
  }
  if (const auto* const data = record.As<MetricData>())
    file_.Close(ChromeMetric(file_.info(), *data));
}

void ChromeWriter::Put(const Track& track, const MemoryEvent& event) {
  const std::string_view kind = IsReserved(event.type) ? "reserved" : "allocated";
  file_.Open('i', R"("name":"[memory]","cat":"Memory")", tracks_[track].place, event.time_ns);
  file_.Append(fmt::format(
      R"(,"s":"t","args":{{"place":{},"kind":"{}","address":"0x{:x}","bytes":{},"current":{},)"
      R"("peak":{}}},"stint":{{"memory":{}}}}})",
      JsonString(event.place), kind, event.address, IsFree(event.type) ? -event.bytes : event.bytes,
      event.current_bytes, event.peak_bytes, static_cast<int>(event.type)));

  const std::string name = JsonString(fmt::format("{} {}", event.place, kind));
  file_.Open('C', fmt::format(R"("name":{},"cat":"Memory")", name), own_place_, event.time_ns);
  file_.Append(
      fmt::format(R"(,"args":{{"bytes":{}}},"stint":{{"told":true}})", event.current_bytes));
  file_.Close();
}

void ChromeWriter::Put(const Track& track, const FlowPoint& point) {
  file_.Open("stf"[point.phase], NameFields(*point.site, "flow"), tracks_[track].place,
             point.time_ns);
  file_.Append(fmt::format(R"(,"id":"0x{:x}","bp":"e")", point.id));
  file_.Close();
}

// Viewers name a track after the event and its argument, so a counter and a metric stay apart.
void ChromeWriter::Put(const Point& point) {
  if (point.is_metric && !std::isfinite(FromBits(point.bits))) return;
  file_.Open('C',
             fmt::format(R"("name":{},"cat":"{}")", JsonString(point.name),
                         point.is_metric ? "Metric" : "Counter"),
             own_place_, point.time_ns);
  file_.Append(
      point.is_metric
          ? fmt::format(R"(,"args":{{"mean":{}}},"stint":{{"metric":true}})", FromBits(point.bits))
          : fmt::format(R"(,"args":{{"value":{}}})", static_cast<int64_t>(point.bits)));
  file_.Close();
}

std::string ChromeWriter::PlaceOfCaller(uint32_t os_id) {
  if (const ThreadInfo* const known = callers_.Find(os_id)) {
    return ChromePlace(PidOf(*known), known->id);
  }
  const ThreadInfo bare{chrome::kFirstBareThreadId + os_id, os_id, fmt::format("thread {}", os_id)};
  NameThread(bare);
  callers_.End(bare);  // Nothing else will say that it has ended.
  return ChromePlace(file_.info().pid, bare.id);
}

void ChromeWriter::Put(const CallRecord& call) {
  const std::string place = PlaceOfCaller(call.thread);
  file_.Open('X', NameFields(*call.site, "cuda_runtime"), place, call.begin_ns);
  file_.PutDuration(Elapsed(call.begin_ns, call.end_ns));
  if (call.correlation != 0) {
    file_.Append(fmt::format(R"(,"args":{{"correlation":{}}}}})", call.correlation));
    file_.Open('s', kFlowFields, place, call.begin_ns);
    file_.Append(fmt::format(R"(,"id":{})", call.correlation));
  }
  file_.Close();
}

void ChromeWriter::Put(const GraphNodeRecord& node) {
  file_.Open('M', fmt::format(R"("name":"{}")", chrome::kGraphNodeEvent),
             PlaceOfCaller(node.thread), node.time_ns);
  file_.Append(fmt::format(R"(,"args":{{"node":{}}})", node.node));
  file_.Close();
}

void ChromeWriter::Put(const OpRecord& op) {
  const std::string name_fields =
      NameFields(*op.site, chrome::kOpCategories[static_cast<size_t>(op.kind)]);
  const std::optional<StreamTracks::Track> track = stream_tracks_.Place(op);
  if (!track) {
    const std::string id = fmt::format(R"(,"id":"0x{:x}")", ++async_count_);
    file_.Open('b', name_fields, own_place_, op.begin_ns);
    PutPlacement({}, op.end_ns);
    file_.Append(id + ArgumentsOf(op) + '}');
    file_.Open('e', name_fields, own_place_, op.end_ns);
    file_.Append(id + R"(,"stint":{"told":true})");
    return file_.Close();
  }

  const uint32_t pid = chrome::kFirstDevicePid + track->device;
  const uint64_t row = uint64_t{track->number} + 1;
  if (track->is_new_device) {
    Put(ProcessInfo{pid, fmt::format("Device {}", op.device->name)});
  }
  if (!track->new_name.empty()) {
    file_.PutName("thread_name", pid, row, track->new_name);
  }

  const std::string place = ChromePlace(pid, row);
  file_.Open('X', name_fields, place, op.begin_ns);
  file_.PutDuration(Elapsed(op.begin_ns, op.end_ns));
  file_.Append(ArgumentsOf(op));
  if (op.correlation != 0) {
    file_.Append("}");
    file_.Open('f', kFlowFields, place, op.begin_ns);
    file_.Append(fmt::format(R"(,"id":{},"bp":"e")", op.correlation));
  }
  file_.Close();
}

void ChromeWriter::PutPlacement(const Placement& placement, std::optional<int64_t> until_ns) {
  std::string fields = placement.adopter;
  const auto out = std::back_inserter(fields);
  if (placement.begin_tie != 0) fmt::format_to(out, R"(,"tie":{})", placement.begin_tie);
  if (placement.end_tie != 0) fmt::format_to(out, R"(,"end_tie":{})", placement.end_tie);
  if (placement.left_ns) fields += R"(,"left":)" + file_.Microseconds(*placement.left_ns);
  if (placement.is_detached) fields += R"(,"detached":true)";
  if (until_ns) fields += R"(,"until":)" + file_.Microseconds(*until_ns);
  if (fields.empty()) return;
  fields.front() = '{';
  file_.Append(R"(,"stint":)");
  file_.Append(fields += '}');
}

void ChromeWriter::PutDetails(const ScopeEnd& end) {
  if (!end.is_finished()) file_.Append(R"(,"unfinished":true)");
  if (end.is_handed_over) file_.Append(R"(,"handed_over":true)");
  if (end.scope.args().empty()) return;
  std::string_view separator = R"(,"args":{)";
  for (const auto& [key, value] : end.scope.args()) {
    file_.Append(std::exchange(separator, ","));
    file_.Append(JsonString(key) += ':');
    file_.Append(JsonValue(value));
  }
  file_.Append("}");
}

std::string_view ChromeWriter::NameFields(const Site& site) {
  return name_fields_.Get(site, [&site] {
    const bool has_role = site.role != EventRole::kOrdinary;
    return fmt::format(R"("name":{},{}"cat":"{}")", JsonString(site.name),
                       has_role ? fmt::format(R"("role":"{}",)", RoleName(site.role)) : "",
                       chrome::CategoryOf(site.type));
  });
}

std::string ChromeWriter::NameFields(const Site& site, std::string_view category) {
  const std::string_view own = NameFields(site);
  return fmt::format(R"({}"{}")", own.substr(0, own.rfind(':') + 1), category);
}

}  // namespace stint
