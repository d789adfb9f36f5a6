#include <fmt/core.h>

#include <algorithm>

#include "base/text/text.h"
#include "base/text/units.h"
#include "options/option_table.h"
#include "render/report.h"
#include "render/table/device_tables.h"
#include "render/table/figures.h"
#include "render/table/metric_tables.h"
#include "render/table/thread_tables.h"
#include "render/text/text_table.h"

namespace stint {
namespace {

constexpr size_t kListedRows = 20;
constexpr std::string_view kNoDeviceWork = "No device work was recorded. It needs --stint_gpu.";

class TextReport {
 public:
  TextReport(const Summary& summary, const ReportOptions& options)
      : summary_(summary), options_(options), merged_(summary, nullptr, options) {}

  std::string Render(bool with_readings) {
    AddHeading();
    const ReportView view = options_.view;
    const bool is_overview = view == ReportView::kOverview;
    if (view <= ReportView::kTypes || view == ReportView::kPasses) AddCalls();
    if (view == ReportView::kKernels || (is_overview && !summary_.ops().empty())) AddOps();
    if (view == ReportView::kDevices || (is_overview && !summary_.devices().empty())) AddDevices();
    if (view == ReportView::kShapes || (is_overview && !summary_.shapes().empty())) AddShapes();
    if (view == ReportView::kMemory || (is_overview && !summary_.memory().empty())) AddMemory();
    if (with_readings) AddReadings();
    AddThreads();
    if (view <= ReportView::kTypes || view >= ReportView::kPasses) AddEdgeCalls();
    return std::move(text_);
  }

  std::string RenderHeading() {
    AddHeading();
    return std::move(text_);
  }

 private:
  void AddLine(std::string_view line) { text_ += Wrap(Printable(line), options_.width); }
  void AddParagraph(std::string_view line) {
    text_ += '\n';
    AddLine(line);
  }

  // An overview leaves out a table without rows, and any other view says why it has none.
  void AddNoRows(bool is_recorded, std::string_view if_not_recorded) {
    if (options_.view == ReportView::kOverview) return;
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
    if (options_.view < ReportView::kTypes) {
      const bool is_tree = options_.view == ReportView::kTree;
      AddTable({{"Scope", true}},
               is_tree ? tree.TreeRows() : tree.FlatRows(CallTree::Steps::kTogether),
               tree.covered_ns());
    }
    if (options_.view == ReportView::kOverview || options_.view == ReportView::kPasses) {
      const RowList passes = tree.PassTreeRows();
      if (passes.rows.empty() && options_.view == ReportView::kPasses)
        AddNoRows(/*is_recorded=*/true, "No pass has finished.");
      if (!passes.rows.empty()) AddTable({{"Pass", true}}, passes, tree.covered_ns());
    }
    if (options_.view != ReportView::kTypes && options_.view != ReportView::kOverview) return;
    const RowList types = tree.TypeRows();
    // A type's figures are of all its names, and would mislead beside a few of them.
    const bool has_little_to_say = types.rows.size() < 2 || !summary_.narrowed.asked.names.empty();
    if (options_.view == ReportView::kOverview && has_little_to_say) return;
    const auto step = std::find_if(types.rows.begin(), types.rows.end(), [](const Row& row) {
      return row.type == TracerEventType::ProfileStep;
    });
    AddTable({{"Type", true}}, types, tree.covered_ns(),
             step == types.rows.end() ? 0 : step->total_ns);
  }

  // A second text column is for shapes.
  void AddTable(std::vector<TextTable::Column> columns, const RowList& list, int64_t covered_ns,
                int64_t step_ns = 0) {
    if (list.rows.empty()) return AddNoRows(/*is_recorded=*/true, "No scope has finished.");
    const bool has_shapes = columns.size() > 1;
    const bool has_gpu = std::any_of(list.rows.begin(), list.rows.end(),
                                     [](const Row& row) { return row.gpu_ns != 0; });
    columns.insert(columns.end(), {{"Calls"}, {"Total"}, {"Self", false, 1}, {"Share", false, 2}});
    if (step_ns != 0) columns.push_back({"Of steps", false, 2});
    if (has_gpu) columns.push_back({"GPU", false, 1});
    columns.insert(columns.end(), {{"Min", false, 7},
                                   {"Mean", false, 3},
                                   {"p50", false, 6},
                                   {"p90", false, 8},
                                   {"p99", false, 4},
                                   {"Max", false, 5}});

    TextTable table(columns);
    for (const Row& row : list.rows) {
      std::vector<std::string> cells = {row.name.empty() ? "\"\"" : row.name};
      if (row.failures != 0)
        cells.front() += fmt::format(" ({} failed)", FormatCount(row.failures));
      if (has_shapes) cells.push_back(row.shapes);
      cells.push_back(FormatCount(row.calls));
      if (row.calls != 0) {
        cells.insert(cells.end(), {FormatDuration(row.total_ns), FormatDuration(row.self_ns),
                                   FormatShare(row.total_ns, covered_ns)});
        if (step_ns != 0) cells.push_back(FormatShare(row.total_ns, step_ns));
        if (has_gpu) cells.push_back(FormatDuration(row.gpu_ns));
        for (const int64_t ns :
             {row.min_ns, row.mean_ns, row.p50_ns, row.p90_ns, row.p99_ns, row.max_ns}) {
          cells.push_back(FormatDuration(ns));
        }
      }
      cells.resize(columns.size(), "-");
      table.AddRow(cells, 2 * row.depth);
    }
    Add(table, list.omitted);
  }

  void Add(const TextTable& table, size_t omitted) {
    text_ += '\n' + table.Render(options_.width);
    if (omitted != 0) AddLine(fmt::format("({} not shown)", FormatQuantity(omitted, "more row")));
  }

  void AddOps() {
    std::vector<OpRow> rows = OpRows(summary_, options_.sort, /*by_launcher=*/true);
    if (rows.empty()) return AddNoRows(!summary_.ops().empty(), kNoDeviceWork);
    const size_t omitted = Trim(rows, options_);
    Add(OpTable(rows), omitted);
  }

  void AddDevices() {
    if (summary_.devices().empty()) return AddNoRows(/*is_recorded=*/false, kNoDeviceWork);
    Add(DeviceTable(DeviceRows(summary_)), 0);
  }

  void AddShapes() {
    if (summary_.shapes().empty()) {
      AddNoRows(/*is_recorded=*/false, "No input shapes were recorded. They need --stint_op_info.");
      return;
    }
    AddTable({{"Operator", true}, {"Input shapes", true}}, ShapeRows(summary_, options_),
             merged_.covered_ns());
  }

  void AddMemory() {
    if (summary_.memory().empty()) {
      AddNoRows(/*is_recorded=*/false,
                "No memory events were recorded. They need --stint_memory_events.");
      return;
    }
    TextTable table({{"Memory", true},
                     {"Kind"},
                     {"Allocations", false, 3},
                     {"Size", false, 2},
                     {"Frees", false, 5},
                     {"Freed", false, 4},
                     {"Net", false, 1},
                     {"Peak"}});
    for (const auto& [place, kind, flow] : MemoryRows(summary_)) {
      table.AddRow({std::string(place), std::string(kind),
                    FormatCount(static_cast<uint64_t>(flow->allocations)),
                    FormatBytes(flow->allocated_bytes),
                    FormatCount(static_cast<uint64_t>(flow->frees)), FormatBytes(flow->freed_bytes),
                    FormatBytes(flow->allocated_bytes - flow->freed_bytes),
                    FormatBytes(flow->peak_bytes)});
    }
    Add(table, 0);
  }

  void AddReadings() {
    const Readings& readings = summary_.readings;
    const auto add = [&](ReportView view, bool is_empty, auto make_table, std::string_view noun) {
      if (options_.view == view && is_empty) {
        const bool is_named = !summary_.narrowed.asked.names.empty();
        AddParagraph(fmt::format("No {}{} was written to.", is_named ? "such " : "", noun));
      }
      if ((options_.view == view || options_.view == ReportView::kOverview) && !is_empty) {
        Add(make_table(readings), 0);
      }
    };
    add(ReportView::kMetrics, readings.metrics.empty(), &MetricTable, "metric");
    add(ReportView::kCounters, readings.counters.empty(), &CounterTable, "counter");
  }

  // A recording with a note is read to learn what went wrong, so it shows more.
  void AddThreads() {
    const bool is_asked = options_.view == ReportView::kThreads;
    const auto add = [&](auto make_table, size_t count, bool lists_all) {
      const size_t most = is_asked && options_.top != 0 ? options_.top
                          : lists_all                   ? count
                                                        : kListedRows;
      const size_t listed = std::min(count, most);
      if (count != 0) Add(make_table(summary_, listed), count - listed);
    };
    if (is_asked && summary_.unfinished.empty())
      AddParagraph("No scope that began in this recording is open.");
    add(&UnfinishedTable, summary_.unfinished.size(), is_asked || !summary_.notes.empty());
    if (is_asked || !summary_.notes.empty())
      add(&LastCallTable, summary_.last_calls.size(), is_asked);
  }

  void AddEdgeCalls() {
    const Narrowed& narrowed = summary_.narrowed;
    const size_t listed = std::min(narrowed.edge_calls.size(), kListedRows);
    if (listed != 0) Add(EdgeCallTable(summary_, listed), narrowed.edge_call_count - listed);
  }

  const Summary& summary_;
  const ReportOptions& options_;
  const CallTree merged_;
  std::string text_;
};

}  // namespace

std::string RenderHeading(const Summary& summary, const ReportOptions& options) {
  return TextReport(summary, options).RenderHeading();
}

std::string RenderText(const Summary& summary, const ReportOptions& options, bool with_readings) {
  return TextReport(summary, options).Render(with_readings);
}

}  // namespace stint
