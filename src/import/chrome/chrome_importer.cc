#include "import/chrome/chrome_importer.h"

#include <fmt/core.h>

#include <functional>

#include "base/text/text.h"
#include "base/text/units.h"
#include "import/chrome/device_events.h"
#include "import/chrome/trace_text.h"
#include "import/producers/xla.h"
#include "import/replay/nesting.h"
#include "import/replay/ordering.h"
#include "trace/model/chrome_names.h"

namespace stint {
namespace {

int64_t TimeIn(const JsonToken& token, std::string_view key) {
  if (const std::optional<int64_t> ns = token.Nanoseconds()) return *ns;
  if (!token.is_present()) throw BadEvent(fmt::format(R"(the event has no "{}")", key));
  throw BadEvent(
      fmt::format(R"(the event's "{}" is {}, which is {})", key,
                  Abbreviate(Printable(KeptPrefix(token.text, 256)), 40),
                  token.IsNumber() ? "beyond 292 years in microseconds" : "not a number"));
}

int64_t BeginOf(const RawEvent& event) { return TimeIn(event.main.time, "ts"); }

uint64_t HashInto(uint64_t hash, std::string_view text) {
  return (hash ^ std::hash<std::string_view>()(text)) * 0x9e3779b97f4a7c15 + 1;
}

uint32_t OrderIn(const JsonToken& token) {
  return static_cast<uint32_t>(token.Unsigned().value_or(0)) & ImportedEvent::kOrderMask;
}

struct FoundAnEvent {};

}  // namespace

bool ChromeImporter::FindsAnEvent(ByteInput& utf8) {
  ChromeImporter importer(/*keeps_arguments=*/false);
  importer.stops_at_an_event_ = true;
  try {
    ReadTraceText(utf8, {}, importer);
  } catch (const FoundAnEvent&) {
    return true;
  }
  return false;
}

void ChromeImporter::Read(ByteInput& utf8, const std::string& name) {
  if (ReadTraceText(utf8, name, *this) == TextEnd::kCutShort) trace_->tally.cut_short = 1;
  if (event_count_ == 0 && !facts_.faults().empty()) {
    throw Failure(fmt::format("{}: {}", name, facts_.faults().front()));
  }
  if (event_count_ == 0 && trace_->tally.skipped_events != 0) {
    throw Failure(fmt::format(R"({} is JSON, but not a Chrome trace: no event has a "ph")", name));
  }
}

std::unique_ptr<ImportedTrace> ChromeImporter::Finish() {
  ImportedTrace& trace = *trace_;
  std::vector<Nesting> nestings;
  for (ImportedThread& thread : trace.threads) {
    const bool is_orderly = PairThreadEvents(thread, trace);
    nestings.push_back(facts_.is_own() ? Nesting::kByOwnOrder
                       : is_orderly    ? Nesting::kByFileOrder
                                       : Nesting::kByTimes);
  }
  PairAsyncEdges(std::move(async_edges_), threads_.ProcessOfEachThread(), trace);
  if (!facts_.is_own()) DropUntimedOps(trace);
  const uint64_t unlinked_ops = devices_.Finish();
  collective_scopes_.Finish(trace);
  facts_.Finish(ShiftTimes(trace, facts_.origin_ns()));
  if (unlinked_ops != 0) {
    trace.AddNote(fmt::format(
        "Several processes use the same correlation ids, so the launch of {} is not known. "
        "`stint merge` joins traces without that.",
        FormatQuantity(unlinked_ops, "device operation")));
  }
  threads_.Finish(facts_.is_own());
  PutInOrder(trace, nestings);
  MakeTrees(trace, nestings);
  counters_.Finish();
  trace.tally.dropped_details += trace.details.dropped_arguments();
  return std::move(trace_);
}

void ChromeImporter::OnEvent(const RawEvent& event) {
  const JsonToken& phase = event.main.phase;
  if (!phase.is_present() && has_xla_) return;  // XLA ends its list with an empty object.
  if (!phase.is_present()) return facts_.NoteSkipped("without a phase");
  if (phase.kind != JsonToken::kString || phase.text.size() != 1) {
    throw BadEvent(R"(the event's "ph" is not one letter)");
  }
  AddEvent(event, phase.text.front());
  ++event_count_;
  if (stops_at_an_event_) throw FoundAnEvent();
}

void ChromeImporter::AddEvent(const RawEvent& event, char phase) {
  if (!event.own.empty()) {
    if (event.own["told"].is_present()) return;
    if (const JsonToken& until = event.own["until"]; until.is_present()) {
      return AddWhole(event, BeginOf(event), TimeIn(until, "until"));
    }
  }
  switch (phase) {
    case 'X':
      return AddComplete(event);
    case 'B':
      return AddEdge(event, ImportedEvent::kBegin, /*is_async=*/false);
    case 'E':
      return AddEdge(event, ImportedEvent::kEnd, /*is_async=*/false);
    case 'b':
    case 'S':
      return AddEdge(event, ImportedEvent::kBegin, /*is_async=*/true);
    case 'e':
    case 'F':
      return AddEdge(event, ImportedEvent::kEnd, /*is_async=*/true);
    case 'i':
    case 'I':
    case 'n':
    case 'R':
      return AddInstant(event);
    case 's':
      return AddFlow(event, event.main.id, FlowPoint::kStart);
    case 't':
      return AddFlow(event, event.main.id, FlowPoint::kMiddle);
    case 'f':
      return AddFlow(event, event.main.id, FlowPoint::kEnd);
    case 'C':
      if (!counters_.Add(event, BeginOf(event)))
        facts_.NoteSkipped("of counters, as far as they have no number");
      return;
    case 'M':
      return AddMetadata(event);
    default:
      facts_.NoteSkipped("of phase " + Printable({&phase, 1}));
  }
}

void ChromeImporter::AddComplete(const RawEvent& event) {
  if (IsBookkeeping(event)) return;
  const int64_t begin_ns = BeginOf(event);
  // Chrome leaves the duration out, or writes -1, for a span that had not ended.
  constexpr int64_t kNotEndedNs = -1000;
  const JsonToken& duration = event.main.duration;
  const int64_t duration_ns = duration.is_present() ? TimeIn(duration, "dur") : kNotEndedNs;
  int64_t end_ns = 0;
  if (__builtin_add_overflow(begin_ns, duration_ns, &end_ns)) {
    // An export has whatever times a damaged recording had, and must open as that did.
    if (!facts_.is_own()) throw BadEvent("the event ends beyond 292 years");
    end_ns = SaturatingAdd(begin_ns, duration_ns);
  }
  AddWhole(event, begin_ns, duration_ns == kNotEndedNs ? std::nullopt : std::optional(end_ns));
  if (event.rare.empty()) return;
  const bool is_in = event.rare["flow_in"].kind == JsonToken::kTrue;
  const bool is_out = event.rare["flow_out"].kind == JsonToken::kTrue;
  if (is_in || is_out) {
    AddFlow(event, event.rare["bind_id"],
            !is_in ? FlowPoint::kStart : (is_out ? FlowPoint::kMiddle : FlowPoint::kEnd));
  }
}

Category ChromeImporter::CategoryOfSpan(const RawEvent& event) {
  if (has_xla_ && event.main.category.text.empty()) {
    const auto [process, thread] = threads_.NamesOf(event);
    if (IsXlaProcess(process)) return XlaCategoryOf(event, process, thread);
  }
  return CategoryOf(event);
}

void ChromeImporter::AddWhole(const RawEvent& event, int64_t begin_ns,
                              std::optional<int64_t> end_ns) {
  const Category category = CategoryOfSpan(event);
  const bool is_devices =
      category.use == Category::kRuntimeCall || category.use == Category::kDeviceOp;
  if (end_ns ? *end_ns < begin_ns : is_devices) {
    ++(is_devices ? trace_->tally.invalid_device_records : trace_->tally.dropped);
    return;
  }
  if (is_devices) return AddDeviceRecord(event, category, begin_ns, *end_ns);

  std::deque<ImportedEvent>& events = EventsOf(event);
  ImportedEvent span =
      MakeEvent(event, category, end_ns ? ImportedEvent::kScope : ImportedEvent::kAsync, begin_ns,
                end_ns.value_or(begin_ns));
  if (category.is_kinetos && end_ns &&
      trace_->sites[span.site].type == TracerEventType::Communication)
    collective_scopes_.Add(event, threads_.ThreadOf(event), begin_ns, *end_ns);
  // Kineto numbers operators as they begin, which tells an outer one from an inner of equal times.
  if (!span.has_own_order)
    span.order = category.is_kinetos ? OrderIn(event.args["External id"]) : 0;
  if (!end_ns || event.rare["unfinished"].kind == JsonToken::kTrue)
    span.outcome = Outcome::kUnfinished;
  if (span.has_own_order && event.rare["handed_over"].kind == JsonToken::kTrue)
    span.outcome = Outcome::kHandedOver;
  events.push_back(span);
}

void ChromeImporter::AddDeviceRecord(const RawEvent& event, const Category& category,
                                     int64_t begin_ns, int64_t end_ns) {
  ImportedTrace& trace = *trace_;
  const std::string_view xla_process =
      has_xla_ && event.main.category.text.empty() ? threads_.NamesOf(event).first : "";
  const uint64_t correlation =
      event.args[xla_process.empty() ? "correlation" : "correlation_id"].Unsigned().value_or(0);
  const bool is_collective =
      category.use == Category::kDeviceOp && event.args[chrome::kCollectiveKey].is_present();
  const auto type = is_collective ? TracerEventType::Communication : TracerEventType::CudaRuntime;
  const uint32_t site = trace.SiteOf(event.main.name.text, type).index;
  if (category.use == Category::kRuntimeCall) {
    return trace.calls.push_back({begin_ns, end_ns, correlation, site, threads_.ThreadOf(event)});
  }
  const JsonToken& given = event.args["device"];
  const JsonToken& id = given.is_present() && xla_process.empty() ? given : event.main.pid;
  // In Stint's own traces, a device's name is enough.
  const ThreadTable::Label pid = facts_.is_own() ? 0 : threads_.LabelOf(event.main.pid);
  const uint32_t device = devices_.DeviceOf(threads_.LabelOf(id), pid, XlaDeviceIn(xla_process),
                                            IsWork(category.op_kind));
  PutOpDetails(device, OpDetailsOf(event, category.op_kind, keeps_arguments_, trace),
               trace.details.fields());
  trace.ops.push_back({begin_ns, end_ns, correlation, site, trace.details.Keep()});
}

void ChromeImporter::AddEdge(const RawEvent& event, ImportedEvent::Kind kind, bool is_async) {
  const int64_t time_ns = BeginOf(event);
  if (!event.own.empty()) throw BadEvent(R"(the event's "stint" has no "until")");
  const uint32_t thread = threads_.ThreadOf(event);
  ImportedEvent edge = MakeEvent(event, CategoryOf(event), kind, time_ns, time_ns);
  if (kind == ImportedEvent::kEnd && event.main.name.text.empty()) edge.site = 0;
  if (!is_async) return trace_->threads[thread].events.push_back(edge);
  async_edges_.push_back({KeyOf(event, event.main.id), thread, IsHeaderOfClang(event), edge});
}

void ChromeImporter::AddInstant(const RawEvent& event) {
  const int64_t time_ns = BeginOf(event);
  std::deque<ImportedEvent>& events = EventsOf(event);
  if (const std::optional<MemoryEvent> memory = MemoryEventOf(event, time_ns, *trace_)) {
    events.emplace_back(EventAt(ImportedEvent::kMemory, time_ns)).details =
        static_cast<uint32_t>(trace_->memory.size());
    return trace_->memory.push_back(*memory);
  }
  events.push_back(MakeEvent(event, CategoryOf(event), ImportedEvent::kInstant, time_ns, time_ns));
}

// A launch's flow is skipped: it only repeats the correlation id, from which exports draw it again.
void ChromeImporter::AddFlow(const RawEvent& event, const JsonToken& id, FlowPoint::Phase phase) {
  const int64_t time_ns = BeginOf(event);
  if (CategoryOf(event).use == Category::kLaunchFlow) return;
  ImportedEvent& point = EventsOf(event).emplace_back(EventAt(ImportedEvent::kFlow, time_ns));
  point.site = trace_->SiteOf(event.main.name.text).index;
  trace_->details.fields().Varint(KeyOf(event, id) >> 1 | 1);
  trace_->details.fields().Varint(phase);
  point.details = trace_->details.Keep();
}

void ChromeImporter::AddMetadata(const RawEvent& event) {
  const std::string_view name = event.main.name.text;
  if (name == "thread_name") return threads_.NameThread(event);
  if (name == "process_name") {
    has_xla_ |= IsXlaProcess(event.args["name"].text);
    return threads_.NameProcess(event);
  }
  if (name != chrome::kGraphNodeEvent) return facts_.ReadMetadata(event);
  const int64_t time_ns = BeginOf(event);
  trace_->calls.push_back(
      {time_ns, time_ns, event.args["node"].Unsigned().value_or(0), 0, threads_.ThreadOf(event)});
}

uint64_t ChromeImporter::KeyOf(const RawEvent& event, const JsonToken& id) {
  const JsonToken& local = event.id2["local"];
  const JsonToken& global = event.id2["global"];
  const JsonToken& chosen = local.is_present() ? local : (global.is_present() ? global : id);
  const std::optional<int64_t> number = chosen.Integer();
  uint64_t key = number ? HashInto(0, std::to_string(*number)) : HashInto(0, chosen.text);
  if (&id == &event.main.id) key = HashInto(key, event.main.category.text);
  if (local.is_present()) {
    key = HashInto(key, threads_.TextOf(threads_.LabelOf(event.main.pid)));
  }
  return HashInto(key, event.rare["scope"].text);
}

ImportedEvent ChromeImporter::EventAt(ImportedEvent::Kind kind, int64_t time_ns) const {
  ImportedEvent made{};
  made.begin_ns = made.end_ns = time_ns;
  made.kind = kind;
  made.order = (event_count_ + 1) & ImportedEvent::kOrderMask;
  return made;
}

ImportedEvent ChromeImporter::MakeEvent(const RawEvent& event, const Category& category,
                                        ImportedEvent::Kind kind, int64_t begin_ns,
                                        int64_t end_ns) {
  const std::string_view name = event.main.name.text;
  ImportedEvent made = EventAt(kind, begin_ns);
  made.end_ns = end_ns;
  const TracerEventType type = facts_.is_own() ? category.type : TypeOf(category, name);
  made.site = trace_->SiteOf(name, type, RoleNamed(event.main.role.text)).index;
  if (!event.own.empty()) {
    made.has_own_order = true;
    made.order = OrderIn(event.own["tie"]);
    made.end_order = OrderIn(event.own["end_tie"]);
    made.has_placement = PutPlacement(event, end_ns);
  }
  PutArguments(event);
  if (keeps_arguments_ && !category.is_known && kind != ImportedEvent::kEnd &&
      !event.main.category.text.empty() && !event.args["cat"].is_present()) {
    trace_->details.AddArgument("cat", event.main.category);
  }
  made.details = trace_->details.Keep();
  return made;
}

bool ChromeImporter::PutPlacement(const RawEvent& event, int64_t end_ns) {
  const JsonToken& left = event.own["left"];
  const JsonToken& adopter = event.own["adopter"];
  if (!left.is_present() && !adopter.is_present()) return false;
  Placement placement;
  if (left.is_present()) placement.early_ns = WrappingSubtract(end_ns, TimeIn(left, "left"));
  placement.is_detached = event.own["detached"].kind == JsonToken::kTrue ? 1 : 0;
  if (adopter.is_present()) {
    placement.adopter =
        trace_->SiteOf(adopter.text, TypeNamed(event.own["adopter_cat"].text), EventRole::kSpecial)
            .index;
  }
  trace_->details.fields().Append({reinterpret_cast<const char*>(&placement), sizeof placement});
  return true;
}

void ChromeImporter::PutArguments(const RawEvent& event) {
  DetailStore& details = trace_->details;
  for (const auto& [key, value] : event.args) {
    if (keeps_arguments_ || StatisticsDependOn(key) || key == "step")
      details.AddArgument(key, value);
    if (has_xla_ && key == "step_num")
      details.AddArgument("step", {value.text, JsonToken::kNumber});
    if ((key == "Input Dims" || key == "Input dims") && value.kind == JsonToken::kNested &&
        !event.args[kOpTypeKey].is_present()) {
      details.AddArgument(kOpTypeKey, event.main.name);
      details.AddArgument(kInputShapesKey,
                          {value.text.substr(1, value.text.size() - 2), JsonToken::kNested});
    }
  }
}

}  // namespace stint
