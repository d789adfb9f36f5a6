#include "analysis/narrowing/narrowed_summary.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "analysis/narrowing/event_filter.h"
#include "analysis/narrowing/labeller.h"
#include "analysis/summary/summary_builder.h"
#include "base/error.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "trace/model/tee_sink.h"

namespace stint {
namespace {

// A track of points is a row, which names select.
class PointFilter final : public Filter {
 public:
  PointFilter(Sink& next, const Narrowing& narrowing) : Filter(next), narrowing_(narrowing) {}

  void OnRecord(const Record& record) override {
    const auto* const point = record.As<Point>();
    if (point == nullptr || narrowing_.ShowsName(point->name)) Filter::OnRecord(record);
  }

 private:
  const Narrowing& narrowing_;
};

// Filters recordings in turn, and gathers what the report must say about that.
class Narrower {
 public:
  Narrower(const Narrowing& narrowing, size_t max_bytes) : max_bytes_(WorkingBytesFor(max_bytes)) {
    narrowed_.asked = narrowing;
  }

  // Any `builder` is behind the sink.
  void Replay(const NamedSource& input, Sink& sink, SummaryBuilder* builder = nullptr) {
    const Narrowing& asked = narrowed_.asked;
    if (builder != nullptr)
      builder->SetHalf(asked.needs_events() ? Half::kEvents : Half::kStatistics);
    std::optional<ArgumentIndex> index;
    if (asked.reads_arguments()) index.emplace(asked, *input.source, sink);
    const bool lacks_keys = index && index->statistics_lack_keys();
    const bool wants_ring = lacks_keys || (index && index->StatisticsLackValues());
    if (builder != nullptr && wants_ring) builder->SetHalf(Half::kEvents);
    EventSelection selection(asked, *input.source, sink);
    selection_ = &selection;
    EventFilter filter(selection, sink, narrowed_, max_bytes_);
    Sink& filtered = asked.selects_events() ? filter : sink;
    std::optional<Labeller> labeller;
    ExtentTaker extent(index ? labeller.emplace(*index, filtered) : filtered);
    if (!asked.where.empty()) selection.Follow(*labeller);
    input.source->Replay(extent);
    selection_ = nullptr;
    if (!extent.info.has_events() && lacks_keys) {
      throw Failure(fmt::format(
          "{} holds only a summary, which was {}. Record it with --stint_by={}, or in trace or "
          "ring mode",
          input.name,
          extent.info.by.empty() ? "not split by any argument"
                                 : fmt::format("split only by {}", fmt::join(extent.info.by, ",")),
          fmt::join(asked.Keys(), ",")));
    }
    if (index) keys_.insert(index->keys().begin(), index->keys().end());
    has_selected_ = has_selected_ || (labeller && labeller->has_selected());
    has_taken_events_ = has_taken_events_ || (wants_ring && extent.info.has_events());
    if (index && !extent.info.has_events()) narrowed_.folded_calls += index->folded_calls();
    if (!extent.info.by.empty()) recorded_keys_ = extent.info.by;
    if (!asked.selects_events()) return;
    if (!extent.info.has_events() && asked.selects_times()) {
      throw Failure(input.name +
                    " holds only a summary, which has no times to narrow by. Record in trace or "
                    "ring mode for that");
    }
    if (builder != nullptr) {
      builder->NoteWindows([&selection](uint32_t pid) { return selection.WindowOf(pid); });
    }
    if (const std::string lack = LackOf(selection, extent); !lack.empty()) {
      if (lacking_++ == 0) first_lack_ = input.name + ' ' + lack;
    }
    unlaunched_ops_ += filter.unlaunched_ops();
    forgotten_graph_captures_ += extent.tally.forgotten_graph_captures;
    has_left_out_totals_ = has_left_out_totals_ || filter.has_left_out_totals();
    has_left_out_graph_captures_ =
        has_left_out_graph_captures_ || filter.has_left_out_graph_captures();
  }

  // For the sink, during a replay.
  TimeWindow window() const {
    return selection_ == nullptr ? TimeWindow() : selection_->WindowOfAll();
  }

  void RefuseIfAllLack(size_t recordings) const {
    if (lacking_ != 0 && lacking_ == recordings) throw Failure(first_lack_);
    const Narrowing& asked = narrowed_.asked;
    for (const std::string& key : asked.Keys()) {
      if (keys_.count(key) != 0) continue;
      throw Failure(fmt::format("no scope has the argument \"{}\". {}", key, ListKeys()));
    }
    if (asked.where.empty() || has_selected_) return;
    if (narrowed_.folded_calls != 0) {
      throw Failure(
          fmt::format("no value that was kept matches {}. {}", Describe(asked), FoldedCallsText()));
    }
    throw Failure(fmt::format(
        "nothing {}matches {}. A pattern must match a whole value, and --by lists the values",
        has_taken_events_ ? "in the ring " : "", Describe(asked)));
  }

  void Finish(Summary& summary) {
    RefuseIfAllLack(summary.recording_count);
    // A graph capture that was narrowed away is not one that was forgotten.
    if (has_left_out_graph_captures_)
      summary.tally.forgotten_graph_captures = forgotten_graph_captures_;
    summary.narrowed = narrowed_;
    if (summary.narrowed.asked.selects_rows()) SelectListedRows(summary);
    AddNotices(summary);
  }

 private:
  std::string FoldedCallsText() const {
    return fmt::format(
        "--where sees only (other) for {} whose values the summary folded. Trace and ring modes "
        "keep every value",
        FormatQuantity(narrowed_.folded_calls, "call"));
  }

  std::string ListKeys() const {
    constexpr size_t kWidestKey = 60;
    std::vector<std::string> listed;
    for (const std::string& key : keys_) {
      if (!StartsWith(key, "stint_")) listed.push_back(Abbreviate(Printable(key), kWidestKey));
    }
    return listed.empty() ? "None has any"
                          : fmt::format("Their keys include \"{}\"", fmt::join(listed, "\", \""));
  }

  std::string LackOf(const EventSelection& selection, const ExtentTaker& extent) const {
    if (!selection.lack().empty()) return selection.lack();
    const int64_t duration_ns = Elapsed(extent.info.start_ns, extent.tally.end_ns);
    if (narrowed_.asked.from_ns.value_or(0) > duration_ns) {
      return fmt::format("ends after {}, before the window begins", FormatDuration(duration_ns));
    }
    const TimeWindow window = selection.WindowOfAll();
    return window.from_ns < window.to_ns ? "" : "has none of those steps in that window";
  }

  // The rows that a summary holds ready made.
  static void SelectListedRows(Summary& summary) {
    const Narrowing& asked = summary.narrowed.asked;
    const auto select_calls = [&](auto& calls) {
      const auto is_hidden = [&](const auto& call) {
        return !asked.Shows(summary.sites()[call.site]);
      };
      calls.erase(std::remove_if(calls.begin(), calls.end(), is_hidden), calls.end());
    };
    const auto select_names = [&](auto& by_name) {
      for (auto each = by_name.begin(); each != by_name.end();) {
        each = asked.ShowsName(each->first) ? std::next(each) : by_name.erase(each);
      }
    };
    select_calls(summary.unfinished);
    select_calls(summary.last_calls);
    select_names(summary.readings.counters);
    select_names(summary.readings.metrics);
  }

  void AddNotices(Summary& summary) const {
    const Narrowing& asked = summary.narrowed.asked;
    std::vector<std::string>& notices = summary.narrowed.notices;
    if (SelectsNoRow(summary)) notices.push_back("Here " + NoRowMessage(asked) + '.');
    if (summary.narrowed.folded_calls != 0) notices.push_back(FoldedCallsText() + '.');
    if (lacking_ != 0) {
      notices.push_back(
          fmt::format("Left out {}: {}.", FormatQuantity(lacking_, "recording"), first_lack_));
    }
    if (const uint64_t count = summary.narrowed.edge_call_count; count != 0) {
      notices.push_back(fmt::format("No figure includes {} that lay only partly in the window.",
                                    FormatQuantity(count, "call")));
    }
    if (unlaunched_ops_ != 0) {
      notices.push_back(fmt::format(
          fmt::runtime(asked.threads.empty() && asked.where.empty()
                           ? "Took {} with no known launch, for beginning in the window."
                           : "Left out {} with no known launch, and so no thread or scope."),
          FormatQuantity(unlaunched_ops_, "device operation")));
    }
    if (has_left_out_totals_) {
      notices.emplace_back(asked.threads.empty() ? "Left out what a summary does not keep by "
                                                   "value: shapes, memory and device operations."
                                                 : "Left out what a summary does not keep by "
                                                   "thread: shapes, memory, device operations and "
                                                   "threads that were folded together.");
    }
    if (has_taken_events_) {
      notices.emplace_back(
          "This is of the ring's events alone, since the statistics of the whole run were not "
          "split by these keys or values.");
    } else if (!recorded_keys_.empty() && !asked.reads_arguments()) {
      notices.push_back(fmt::format("These statistics can be split with --by {}.",
                                    fmt::join(recorded_keys_, ",")));
    }
    if (asked.selects_events() &&
        !(summary.readings.counters.empty() && summary.readings.metrics.empty())) {
      notices.emplace_back("Counters and metrics are those of the whole recording.");
    }
  }

  size_t max_bytes_;
  Narrowed narrowed_;
  const EventSelection* selection_ = nullptr;
  std::set<std::string> keys_;
  std::vector<std::string> recorded_keys_;
  bool has_selected_ = false;
  bool has_taken_events_ = false;  // In place of statistics that lack a key or a value.
  size_t lacking_ = 0;
  std::string first_lack_;
  uint64_t unlaunched_ops_ = 0;
  uint64_t forgotten_graph_captures_ = 0;
  bool has_left_out_totals_ = false;
  bool has_left_out_graph_captures_ = false;
};

// Makes a part of a recording a recording of its own, which lasts as long as the window and says
// what it is a part of.
class PartLabeller final : public Filter {
 public:
  PartLabeller(Sink& next, const Narrowing& narrowing, const Narrower& narrower)
      : Filter(next), narrowing_(narrowing), narrower_(narrower) {}

  // The statistics of ring+summary are of the whole run.
  bool Reads(Half half) const override { return half != Half::kStatistics; }
  void OnStart(const RecordingInfo& info) override {
    RecordingInfo part = StartingAt(info, std::max(info.start_ns, narrower_.window().from_ns));
    start_ns_ = part.start_ns;
    skipped_ns_ = static_cast<uint64_t>(Elapsed(info.start_ns, part.start_ns));
    if (std::exchange(part.half, Half::kWhole) == Half::kEvents) part.mode = Mode::kRing;
    part.note = fmt::format("Narrowed to {}.{}{}", Describe(narrowing_),
                            info.note.empty() ? "" : " ", info.note);
    Filter::OnStart(part);
  }
  // A reader takes a recording to last until its last event, even one that counts for nothing.
  void OnEnd(const ScopeEnd& end) override {
    ScopeEnd inside = end;
    inside.end_ns = std::min(end.end_ns, narrower_.window().to_ns);
    Filter::OnEnd(inside);
  }
  void OnCheckpoint(const Tally& tally) override { Filter::OnCheckpoint(InWindow(tally)); }
  void OnFinish(const Tally& tally) override { Filter::OnFinish(InWindow(tally)); }

 private:
  Tally InWindow(Tally tally) const {
    tally.end_ns = std::max(start_ns_, std::min(tally.end_ns, narrower_.window().to_ns));
    tally.overwritten_ns -= std::min(tally.overwritten_ns, skipped_ns_);
    return tally;
  }

  const Narrowing& narrowing_;
  const Narrower& narrower_;
  int64_t start_ns_ = 0;
  uint64_t skipped_ns_ = 0;
};

}  // namespace

int PassCount(const Narrowing& narrowing) {
  return 1 + (EventSelection::NeedsFirstPass(narrowing) ? 1 : 0) +
         (narrowing.reads_arguments() ? 1 : 0);
}

Summary SummarizeNarrowed(const std::vector<NamedSource>& sources, const Narrowing& narrowing,
                          size_t max_bytes, Sink* listener) {
  SummaryBuilder builder(max_bytes);
  builder.SplitBy(narrowing.by);
  std::optional<PointFilter> points;
  std::optional<TeeSink> both;
  if (listener != nullptr) both.emplace(builder, points.emplace(*listener, narrowing));
  Narrower narrower(narrowing, max_bytes);
  for (const NamedSource& input : sources) {
    narrower.Replay(input, both ? static_cast<Sink&>(*both) : builder, &builder);
  }
  Summary summary = builder.Take();
  narrower.Finish(summary);
  return summary;
}

void ReplayNarrowed(const NamedSource& input, const Narrowing& narrowing, size_t max_bytes,
                    Sink& sink) {
  Narrower narrower(narrowing, max_bytes);
  PartLabeller labeller(sink, narrowing, narrower);
  narrower.Replay(input, labeller);
  narrower.RefuseIfAllLack(1);
}

bool SelectsNoRow(const Summary& summary) {
  const Narrowing& asked = summary.narrowed.asked;
  if (!asked.selects_rows()) return false;
  for (const Summary::Thread& thread : summary.threads()) {
    for (const auto& [path, index] : thread.cells) {
      const Site& site = summary.sites()[summary.paths()[path].site];
      if (summary.cell(index).stats.calls() != 0 && asked.Shows(site)) return false;
    }
  }
  for (const auto& [key, totals] : summary.ops()) {
    if (asked.Shows(summary.sites()[key.site].name, key.kind)) return false;
  }
  for (const auto& [op_type, by_shapes] : summary.shapes()) {
    if (asked.Shows(op_type, TracerEventType::Operator)) return false;
  }
  // Readings have no type, so they are no answer to a question about one.
  const bool has_readings = !summary.readings.counters.empty() || !summary.readings.metrics.empty();
  return summary.unfinished.empty() && summary.narrowed.edge_calls.empty() &&
         !(has_readings && asked.types == kAllTypes);
}

std::string NoRowMessage(const Narrowing& narrowing) {
  const bool may_mean_part =
      std::any_of(narrowing.names.begin(), narrowing.names.end(),
                  [](const std::string& name) { return name.find('*') == std::string::npos; });
  return fmt::format(
      "nothing matches {}{}", Describe(narrowing),
      may_mean_part ? ". A pattern must match a whole name; * stands for any text" : "");
}

}  // namespace stint
