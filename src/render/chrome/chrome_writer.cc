#include "render/chrome/chrome_writer.h"

#include <fmt/format.h>

#include <charconv>
#include <cmath>

#include "base/arithmetic.h"
#include "base/distribution.h"
#include "render/chrome/chrome_frame.h"
#include "render/json/json_text.h"
#include "trace/model/chrome_names.h"

namespace stint {
namespace {

constexpr size_t kMaxTimeBytes = 24;

char* PutText(char* out, std::string_view text) { return out + text.copy(out, text.size()); }

char* PutMicroseconds(char* out, int64_t ns) {
  if (ns < 0) *out++ = '-';
  const uint64_t size = ns < 0 ? 0 - static_cast<uint64_t>(ns) : static_cast<uint64_t>(ns);
  out = std::to_chars(out, out + kMaxTimeBytes, size / 1000).ptr;
  const auto fraction = static_cast<unsigned>(size % 1000);
  out[0] = '.';
  out[1] = static_cast<char>('0' + fraction / 100);
  out[2] = static_cast<char>('0' + fraction / 10 % 10);
  out[3] = static_cast<char>('0' + fraction % 10);
  return out + 4;
}

}  // namespace

std::string ChromePlace(uint32_t pid, uint64_t tid) {
  return fmt::format(R"(,"pid":{},"tid":{})", pid, tid);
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
      if (STINT_UNLIKELY(!origin_ns_) && edge.time_ns < info_.start_ns) FixOrigin(edge.time_ns);
      state.open.Push(scope);
      continue;
    }
    if (edge.kind == Edge::kEnd) state.open.Pop();
    Open('X', NameFields(*edge.site), state.place, edge.begin_ns());
    PutDuration(edge.duration_ns);
    if (STINT_UNLIKELY(scope.tie != 0 || scope.is_adopted || edge.time_ns == state.last_ns)) {
      PutStanding(state.StandingOf(scope, edge.time_ns), std::nullopt);
    } else {
      state.TieAt(edge.time_ns);
    }
    Close();
  }
}

void ChromeWriter::OnEnd(const ScopeEnd& end) {
  if (end.track == nullptr) return PutAsync(end, detached_.extract(end.scope.key).mapped());
  const Track& track = *end.track;
  TrackState& state = tracks_[track];
  Standing standing = state.StandingOf(state.open[end.position], track.now_ns);
  state.open.Erase(end.position);
  if (end.outcome == Outcome::kLost) return;
  if (end.end_ns != track.now_ns) standing.left_ns = track.now_ns;

  const Scope& scope = end.scope;
  if (scope.instant()) {
    Open('i', NameFields(*scope.site), state.place, scope.begin_ns);
    text_.Append(R"(,"s":"t")");
    PutStanding({standing.begin_tie, 0, {}, false, standing.adopter}, std::nullopt);
  } else if (end.position + 1 != track.open.size() || standing.left_ns) {
    // It partly overlaps another scope, which a thread's track cannot show.
    return PutAsync(end, standing);
  } else if (end.outcome == Outcome::kUnfinished) {
    Open('B', NameFields(*scope.site), state.place, scope.begin_ns);
    PutStanding(standing, end.end_ns);
  } else {
    Open('X', NameFields(*scope.site), state.place, scope.begin_ns);
    PutDuration(end.duration_ns());
    PutStanding(standing, std::nullopt);
  }
  PutDetails(end);
  Close();
}

void ChromeWriter::OnDetach(const Track& track, size_t position) {
  TrackState& state = tracks_[track];
  Standing& standing = detached_[track.open[position].key] =
      state.StandingOf(state.open[position], track.now_ns);
  standing.left_ns = track.now_ns;
  standing.is_detached = true;
  state.open.Erase(position);
}

// The begin tells an importer all, so the end is only for viewers.
void ChromeWriter::PutAsync(const ScopeEnd& end, const Standing& standing) {
  if (end.outcome == Outcome::kLost) return;
  const std::string place = ChromePlace(PidOf(end.thread), end.thread.id);
  const std::string id = fmt::format(R"(,"id":"0x{:x}")", ++async_count_);
  Open('b', NameFields(*end.scope.site), place, end.scope.begin_ns);
  text_.Append(id);
  PutStanding(standing, end.end_ns);
  PutDetails(end);
  if (end.is_finished()) {
    text_.Append("}");
    Open('e', NameFields(*end.scope.site), place, end.end_ns);
    text_.Append(id + R"(,"stint":{"told":true})");
  }
  Close();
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
  if (const auto* const data = record.As<MetricData>()) {
    text_.Append(ChromeMetric(info_, *data));
    EndEvent();
  }
}

void ChromeWriter::Put(const Track& track, const MemoryEvent& event) {
  const std::string_view kind = IsReserved(event.type) ? "reserved" : "allocated";
  Open('i', R"("name":"[memory]","cat":"Memory")", tracks_[track].place, event.time_ns);
  text_.Append(fmt::format(
      R"(,"s":"t","args":{{"place":{},"kind":"{}","address":"0x{:x}","bytes":{},"current":{},)"
      R"("peak":{}}},"stint":{{"memory":{}}}}})",
      JsonString(event.place), kind, event.address, IsFree(event.type) ? -event.bytes : event.bytes,
      event.current_bytes, event.peak_bytes, static_cast<int>(event.type)));

  const std::string name = JsonString(fmt::format("{} {}", event.place, kind));
  Open('C', fmt::format(R"("name":{},"cat":"Memory")", name), own_place_, event.time_ns);
  text_.Append(
      fmt::format(R"(,"args":{{"bytes":{}}},"stint":{{"told":true}})", event.current_bytes));
  Close();
}

void ChromeWriter::Put(const Track& track, const FlowPoint& point) {
  Open("stf"[point.phase], NameFields(*point.site, "flow"), tracks_[track].place, point.time_ns);
  text_.Append(fmt::format(R"(,"id":"0x{:x}","bp":"e")", point.id));
  Close();
}

// Viewers name a track after the event and its argument, so a counter and a metric stay apart.
void ChromeWriter::Put(const Point& point) {
  if (point.is_metric && !std::isfinite(FromBits(point.bits))) return;
  Open('C',
       fmt::format(R"("name":{},"cat":"{}")", JsonString(point.name),
                   point.is_metric ? "Metric" : "Counter"),
       own_place_, point.time_ns);
  text_.Append(
      point.is_metric
          ? fmt::format(R"(,"args":{{"mean":{}}},"stint":{{"metric":true}})", FromBits(point.bits))
          : fmt::format(R"(,"args":{{"value":{}}})", static_cast<int64_t>(point.bits)));
  Close();
}

void ChromeWriter::Open(char phase, std::string_view name_fields, std::string_view place,
                        int64_t time_ns) {
  if (STINT_UNLIKELY(!origin_ns_)) FixOrigin(time_ns);
  constexpr size_t kOtherBytes = 20;
  char* out = text_.Reserve(name_fields.size() + place.size() + kMaxTimeBytes + kOtherBytes);
  out = PutText(out, ",\n{\"ph\":\"?\",");
  out[-3] = phase;
  out = PutText(PutText(PutText(out, name_fields), place), R"(,"ts":)");
  text_.Commit(PutMicroseconds(out, WrappingSubtract(time_ns, *origin_ns_)));
}

void ChromeWriter::PutDuration(int64_t ns) {
  constexpr std::string_view kKey = R"(,"dur":)";
  text_.Commit(PutMicroseconds(PutText(text_.Reserve(kKey.size() + kMaxTimeBytes), kKey), ns));
}

std::string ChromeWriter::Microseconds(int64_t time_ns) const {
  std::array<char, kMaxTimeBytes + 8> text{};
  return {text.data(), PutMicroseconds(text.data(), WrappingSubtract(time_ns, *origin_ns_))};
}

void ChromeWriter::PutStanding(const Standing& standing, std::optional<int64_t> until_ns) {
  std::string fields = standing.adopter;
  const auto out = std::back_inserter(fields);
  if (standing.begin_tie != 0) fmt::format_to(out, R"(,"tie":{})", standing.begin_tie);
  if (standing.end_tie != 0) fmt::format_to(out, R"(,"end_tie":{})", standing.end_tie);
  if (standing.left_ns) fields += R"(,"left":)" + Microseconds(*standing.left_ns);
  if (standing.is_detached) fields += R"(,"detached":true)";
  if (until_ns) fields += R"(,"until":)" + Microseconds(*until_ns);
  if (fields.empty()) return;
  fields.front() = '{';
  text_.Append(R"(,"stint":)");
  text_.Append(fields += '}');
}

void ChromeWriter::PutDetails(const ScopeEnd& end) {
  if (end.outcome == Outcome::kUnfinished) text_.Append(R"(,"unfinished":true)");
  if (end.scope.args().empty()) return;
  std::string_view separator = R"(,"args":{)";
  for (const auto& [key, value] : end.scope.args()) {
    text_.Append(std::exchange(separator, ","));
    text_.Append(JsonString(key) += ':');
    text_.Append(JsonValue(value));
  }
  text_.Append("}");
}

std::string_view ChromeWriter::NameFields(const Site& site) {
  constexpr uint32_t kMaxCachedSites = 1U << 14;
  const bool is_cached = site.index < kMaxCachedSites && site.name.size() <= 256;
  if (is_cached && site.index >= name_fields_.size()) name_fields_.resize(site.index + 1);
  std::string& fields = is_cached ? name_fields_[site.index] : transient_fields_;
  if (STINT_UNLIKELY(!is_cached || fields.empty())) {
    fields = fmt::format(R"("name":{},)", JsonString(site.name));
    if (site.role != EventRole::kOrdinary)
      fields += fmt::format(R"("role":"{}",)", RoleName(site.role));
    fields += fmt::format(R"("cat":"{}")", chrome::CategoryOf(site.type));
  }
  return fields;
}

std::string ChromeWriter::NameFields(const Site& site, std::string_view category) {
  const std::string_view own = NameFields(site);
  return fmt::format(R"({}"{}")", own.substr(0, own.rfind(':') + 1), category);
}

}  // namespace stint
