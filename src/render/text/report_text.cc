#include <fmt/core.h>

#include <algorithm>

#include "base/text/units.h"
#include "options/option_table.h"
#include "render/report.h"
#include "render/table/notices.h"
#include "render/table/state_tables.h"
#include "render/table/step_table.h"
#include "render/table/summary_tables.h"
#include "render/text/device_overview.h"
#include "render/text/text_table.h"

namespace stint {
namespace {

constexpr size_t kListedRows = 20;
constexpr std::string_view kNoDeviceWork = "No device work was recorded. It needs --stint_gpu.";

class TextReport {
 public:
  TextReport(const Summary& summary, const ReportOptions& options)
      : summary_(summary), options_(options), merged_(summary, nullptr, options) {}

  std::string Render(bool with_readings, bool with_overview) {
    AddHeading();
    const ReportView view = options_.view;
    AddOverviewOfDevices(with_overview);
    if (view <= ReportView::kTypes || view == ReportView::kPasses) AddCalls();
    AddStates();
    if (Shows(ReportView::kKernels)) {
      AddOrExplain(OpTable(summary_, Briefly(10), /*by_launcher=*/true), !summary_.ops().empty(),
                   kNoDeviceWork);
    }
    AddQueuesAndCollectives();
    if (Shows(ReportView::kShapes)) {
      AddOrExplain(ShapeTable(summary_, merged_, Briefly(5)), !summary_.shapes().empty(),
                   "No input shapes were recorded. They need --stint_op_info.");
    }
    if (Shows(ReportView::kMemory)) {
      AddOrExplain(MemoryTable(summary_), /*is_recorded=*/false,
                   "No memory events were recorded. They need --stint_memory_events.");
    }
    if (with_readings) {
      AddReadings(ReportView::kMetrics, MetricTable(summary_.readings), "metric");
      AddReadings(ReportView::kCounters, CounterValueTable(summary_.readings), "counter");
    }
    AddThreads();
    if (view <= ReportView::kTypes || view >= ReportView::kPasses)
      Add(EdgeCallTable(summary_, kListedRows));
    if (IsBrief() && has_omitted_)
      AddParagraph("For every row, use --view flat, tree, steps, kernels or shapes.");
    return std::move(text_);
  }

  std::string RenderHeading() {
    AddHeading();
    return std::move(text_);
  }

 private:
  void AddLine(std::string_view line) { text_ += Wrap(line, options_.width); }
  void AddParagraph(std::string_view line) {
    text_ += '\n';
    AddLine(line);
  }

  bool IsOverview() const { return options_.view == ReportView::kOverview; }
  bool Shows(ReportView view) const { return options_.view == view || IsOverview(); }

  // A trace of device work has hundreds of names, so its default report shows only the top rows.
  bool IsBrief() const {
    return IsOverview() && !summary_.devices().empty() && options_.top == 0 &&
           !options_.per_thread && merged_.keys().empty() &&
           !summary_.narrowed.asked.selects_rows();
  }
  ReportOptions Briefly(size_t rows) const {
    ReportOptions options = options_;
    if (IsBrief()) options.top = rows;
    return options;
  }

  // As in a job's total, since steps belong to their rank.
  bool HasOnlyTotalsOfSteps() const {
    if (summary_.devices().empty() || !summary_.steps_and_times().steps().empty()) return false;
    for (const Summary::Thread& thread : summary_.threads()) {
      for (const auto& [path, cell] : thread.cells) {
        const Site& site = summary_.sites()[summary_.paths()[path].site];
        if (site.type == TracerEventType::ProfileStep && summary_.cell(cell).stats.calls() != 0)
          return true;
      }
    }
    return false;
  }

  void AddOverviewOfDevices(bool with_lines) {
    if (IsOverview() && with_lines) {
      const std::vector<std::string> lines = DeviceOverview(summary_);
      if (!lines.empty()) text_ += '\n';
      for (const std::string& line : lines) AddLine(line);
    }
    if (options_.view == ReportView::kSteps && HasOnlyTotalsOfSteps()) {
      AddParagraph(
          "These totals do not keep single steps. For those of a rank, report its file alone. "
          "--view collectives compares a job's ranks in each step.");
    } else if (options_.view == ReportView::kSteps || (IsOverview() && HasWholeDevices(summary_))) {
      AddOrExplain(StepTable(summary_, IsOverview() && options_.top == 0 ? 5 : options_.top),
                   /*is_recorded=*/false,
                   summary_.devices().empty() && !summary_.info.has_events()
                       ? "Without device work, only a trace or a ring keeps each step."
                       : "No step was recorded. That is a scope of type ProfileStep.");
    }
    if (Shows(ReportView::kDevices))
      AddOrExplain(DeviceTable(summary_), /*is_recorded=*/false, kNoDeviceWork);
  }

  void Add(const Table& table) {
    has_omitted_ |= table.omitted != 0;
    if (table.rows != 0) text_ += '\n' + TableAsText(table, options_.width);
  }

  // An overview leaves out a table without rows, and any other view says why it has none.
  void AddOrExplain(const Table& table, bool is_recorded, std::string_view if_not_recorded) {
    if (table.rows != 0 || IsOverview()) return Add(table);
    const Narrowing& asked = summary_.narrowed.asked;
    const bool is_narrowed_away = asked.selects_events() || (is_recorded && asked.selects_rows());
    AddParagraph(is_narrowed_away ? "As narrowed, this view has no rows." : if_not_recorded);
  }

  std::string Subject() const {
    if (summary_.recording_count > 1) {
      return fmt::format("{} recordings, the longest", summary_.recording_count);
    }
    const RecordingInfo& info = summary_.info;
    const std::string rank = info.rank ? fmt::format(" rank {},", info.rank->index) : "";
    if (!info.is_imported) {
      return fmt::format("{} (pid {}),{} {} mode,", info.program, info.pid, rank,
                         ModeName(info.mode));
    }
    return fmt::format("{}{}imported trace,{}", info.program, info.program.empty() ? "" : ", ",
                       rank);
  }

  std::string ThreadHeading(const ThreadInfo& thread) const {
    if (thread.id == 0) return fmt::format("Threads folded together as {}", thread.name);
    std::string heading =
        fmt::format("Thread {}: {} (system id {})", thread.id, thread.name, thread.os_id);
    if (thread.pid == 0) return heading;
    const std::string_view process = summary_.ProcessName(thread.pid);
    return process.empty() ? fmt::format("{} of process {}", heading, thread.pid)
                           : fmt::format("{} of {} (pid {})", heading, process, thread.pid);
  }

  void AddHeading() {
    const std::vector<const Summary::Thread*> threads = ThreadsWithCalls(summary_);
    const bool has_folded = !threads.empty() && threads.back()->info.id == 0;
    AddLine(fmt::format(
        "Stint: {} {}: {} on {}{}", Subject(), FormatDuration(summary_.duration_ns),
        FormatQuantity(merged_.calls(), "call"), has_folded ? "at least " : "",
        FormatQuantity(std::max<size_t>(threads.size() - (has_folded ? 1 : 0), has_folded ? 1 : 0),
                       "thread")));
    for (const std::string& notice : ReportNotices(summary_, merged_)) AddLine(notice);
  }

  void AddCalls() {
    if (merged_.calls() == 0) {
      AddParagraph(summary_.narrowed.asked.selects_events() ? "No whole call lies in that part."
                                                            : "No scope has finished.");
    } else if (!options_.per_thread) {
      AddTables(merged_);
    } else {
      for (const Summary::Thread* thread : ThreadsWithCalls(summary_)) {
        const CallTree tree(summary_, thread, options_);
        if (summary_.narrowed.asked.selects_rows() && tree.FlatRows().rows.empty()) continue;
        AddParagraph(ThreadHeading(thread->info));
        AddTables(tree);
      }
    }
  }

  void AddTables(const CallTree& tree) {
    const bool of_passes = options_.view == ReportView::kPasses;
    const Narrowing& asked = summary_.narrowed.asked;
    const Uncovered uncovered =
        asked.selects_rows() || !asked.where.empty() ? Uncovered::kLeftOut : Uncovered::kLastRow;
    constexpr size_t kBriefRows = 15;
    AddOrExplain(IsBrief() ? BriefCallTable(tree, kBriefRows, uncovered)
                           : CallTable(tree, options_.view, CallTree::Steps::kTogether, uncovered),
                 /*is_recorded=*/true,
                 of_passes ? "No pass has finished." : "No scope has finished.");
    if (!IsOverview()) return;
    Add(CallTable(tree, ReportView::kPasses));
    // A type's figures are of all its names, and would mislead beside a few of them.
    const Table types = CallTable(tree, ReportView::kTypes);
    if (types.rows > 1 && asked.names.empty()) Add(types);
  }

  void AddQueuesAndCollectives() {
    if (options_.view == ReportView::kQueues) {
      AddOrExplain(QueueTable(summary_), /*is_recorded=*/false,
                   summary_.ops().empty() ? kNoDeviceWork : "No device work has a known launch.");
    }
    if (!Shows(ReportView::kCollectives)) return;
    constexpr size_t kListedCollectives = 5;
    ReportOptions options = options_;
    if (options.top == 0 && IsOverview()) options.top = kListedCollectives;
    AddOrExplain(CollectiveTable(summary_, options),
                 !summary_.queues_and_collectives().Collectives().empty(),
                 "No kernel of a collective was recorded.");
  }

  void AddStates() {
    const size_t most = options_.top == 0 && IsOverview() ? kListedRows : options_.top;
    if (Shows(ReportView::kStates)) {
      AddOrExplain(StateTable(merged_, most), /*is_recorded=*/true,
                   "No call's time on the CPU was measured. That takes a call of 200us or more, "
                   "recorded with --stint_thread_states.");
    }
    if (Shows(ReportView::kWaits)) {
      AddOrExplain(WaitTable(summary_, most), /*is_recorded=*/true, "No long wait was seen.");
    }
    if (Shows(ReportView::kFunctions)) {
      AddOrExplain(FunctionTable(summary_, most), /*is_recorded=*/true,
                   "No samples were taken. They need --stint_sample_hz.");
    }
  }

  void AddReadings(ReportView view, const Table& table, std::string_view noun) {
    if (Shows(view)) Add(table);
    if (options_.view != view || table.rows != 0) return;
    const bool is_named = !summary_.narrowed.asked.names.empty();
    // Totals are taken when a recording ends, so only one that ended as usual shows there were
    // none.
    if (summary_.info.is_imported || summary_.tally.cut_short != 0 || TellsOfTrouble(summary_)) {
      return AddParagraph(fmt::format(
          "This recording has no totals of {}{}s. A ring file, a trace that is cut short and an "
          "imported one have only their tracks, which `stint export` shows. For a running "
          "program, use `stint ctl PID metrics`.",
          is_named ? "such " : "", noun));
    }
    AddParagraph(fmt::format("No {}{} was written to.", is_named ? "such " : "", noun));
  }

  void AddThreads() {
    if (options_.view == ReportView::kThreads) {
      if (summary_.unfinished.empty())
        AddParagraph("No scope that began in this recording is open.");
      const size_t most = options_.top == 0 ? kEveryRow : options_.top;
      Add(UnfinishedTable(summary_, most));
      Add(LastCallTable(summary_, most));
    } else if (TellsOfTrouble(summary_)) {
      Add(UnfinishedTable(summary_));
      Add(LastCallTable(summary_, kListedRows));
    } else {
      Add(UnfinishedTable(summary_, kListedRows));
    }
  }

  const Summary& summary_;
  const ReportOptions& options_;
  const CallTree merged_;
  std::string text_;
  bool has_omitted_ = false;
};

}  // namespace

std::string RenderHeading(const Summary& summary, const ReportOptions& options) {
  return TextReport(summary, options).RenderHeading();
}

std::string RenderText(const Summary& summary, const ReportOptions& options, bool with_readings) {
  return TextReport(summary, options).Render(with_readings, /*with_overview=*/true);
}

std::string RenderTextAfterOverview(const Summary& summary, const ReportOptions& options) {
  return TextReport(summary, options).Render(/*with_readings=*/true, /*with_overview=*/false);
}

}  // namespace stint
