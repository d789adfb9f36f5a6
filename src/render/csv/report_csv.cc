#include <fmt/core.h>

#include <algorithm>

#include "analysis/attribution/device_rows.h"
#include "render/csv/csv_text.h"
#include "render/report.h"
#include "render/table/figures.h"

namespace stint {
namespace {

// Both put a comma before each field.
template <typename Figures>
std::string Keys(const Figures& figures) {
  std::string fields;
  for (const auto& [key, figure] : figures) fields += fmt::format(",{}", key);
  return fields;
}

template <typename Figures, typename AnyRow>
std::string Values(const Figures& figures, const AnyRow& row) {
  std::string fields;
  for (const auto& [key, figure] : figures) fields += fmt::format(",{}", row.*figure);
  return fields;
}

class CsvReport {
 public:
  CsvReport(const Summary& summary, const ReportOptions& options)
      : summary_(summary), options_(options), row_end_(summary.tally, summary.narrowed.asked) {}

  std::string Render() {
    if (options_.view == ReportView::kMemory) {
      AddMemory();
    } else if (options_.view == ReportView::kShapes) {
      AddShapes();
    } else if (options_.view == ReportView::kKernels) {
      AddOps();
    } else if (options_.view == ReportView::kDevices) {
      AddDevices();
    } else if (options_.view == ReportView::kCounters) {
      AddCounters();
    } else if (options_.view == ReportView::kMetrics) {
      AddMetrics();
    } else if (options_.view == ReportView::kThreads) {
      AddThreads();
    } else {
      AddCalls();
    }
    if (rows_ == 0 && summary_.tally.incomplete())
      csv_ += std::string(columns_ - 1, ',') + row_end_.fields;
    return std::move(csv_);
  }

 private:
  bool IsTree() const {
    return options_.view == ReportView::kTree || options_.view == ReportView::kPasses;
  }

  void AddHeadings(const std::string& headings) {
    columns_ = 1 + static_cast<size_t>(std::count(headings.begin(), headings.end(), ','));
    csv_ = headings + row_end_.headings;
  }

  void AddTimeHeadings(const std::string& headings) {
    AddHeadings(headings + ",calls" + Keys(kTimeFigures) + ",share");
  }

  void AddRow(const std::string& fields) {
    csv_ += fields + row_end_.fields;
    ++rows_;
  }

  void AddTimeRow(const std::string& fields, const Row& row, const CallTree& tree) {
    AddRow(fmt::format("{},{}{},{}", fields, row.calls, Values(kTimeFigures, row),
                       ShareFigure(row.total_ns, tree.covered_ns())));
  }

  void AddCalls() {
    const std::string thread_headings = options_.per_thread ? "thread_id,thread," : "";
    AddTimeHeadings(thread_headings + (options_.view == ReportView::kTypes ? "type"
                                       : IsTree()                          ? "name,type,role,depth"
                                                                           : "name,type,role"));
    if (!options_.per_thread) {
      AddCallRows("", CallTree(summary_, nullptr, options_));
      return;
    }
    for (const Summary::Thread* thread : ThreadsWithCalls(summary_)) {
      AddCallRows(fmt::format("{},{},", thread->info.id, CsvText(thread->info.name)),
                  CallTree(summary_, thread, options_));
    }
  }

  void AddCallRows(const std::string& thread_fields, const CallTree& tree) {
    if (options_.view == ReportView::kTypes) {
      for (const Row& row : tree.TypeRows().rows) AddTimeRow(thread_fields + row.name, row, tree);
      return;
    }
    const RowList list = options_.view == ReportView::kPasses ? tree.PassTreeRows()
                         : IsTree()                           ? tree.TreeRows()
                                                              : tree.FlatRows();
    for (const Row& row : list.rows) {
      std::string fields = fmt::format("{}{},{},{}", thread_fields, CsvText(row.name),
                                       TypeName(row.type), RoleName(row.role));
      if (IsTree()) fields += fmt::format(",{}", row.depth);
      AddTimeRow(fields, row, tree);
    }
  }

  void AddShapes() {
    AddTimeHeadings("op_type,input_shapes");
    const CallTree merged(summary_, nullptr, options_);
    for (const Row& row : ShapeRows(summary_, options_).rows) {
      AddTimeRow(CsvText(row.name) + ',' + CsvText(row.shapes), row, merged);
    }
  }

  void AddOps() {
    AddHeadings("name,kind,scope,calls" + Keys(kOpFigures) + ",bytes_per_second");
    std::vector<OpRow> rows = OpRows(summary_, options_.sort, /*by_launcher=*/true);
    Trim(rows, options_);
    for (const OpRow& row : rows) {
      AddRow(fmt::format("{},{},{},{}{},{}", CsvText(row.name), KindName(row.kind),
                         CsvText(row.scope), row.calls, Values(kOpFigures, row),
                         BytesPerSecond(row.bytes, row.sum_ns)));
    }
  }

  void AddDevices() {
    AddHeadings("device" + Keys(kDeviceFigures));
    for (const DeviceStats& row : DeviceRows(summary_)) {
      AddRow(CsvText(row.device) + Values(kDeviceFigures, row));
    }
  }

  void AddCounters() {
    AddHeadings("name,value");
    for (const auto& [name, value] : summary_.readings.counters) {
      AddRow(fmt::format("{},{}", CsvText(name), value));
    }
  }

  void AddMetrics() {
    AddHeadings("name,unit,count,nan_count" + Keys(MetricFigures({})));
    for (const auto& [name, data] : summary_.readings.metrics) {
      std::string fields = fmt::format("{},{},{},{}", CsvText(name), UnitName(data.unit),
                                       data.count, data.nan_count);
      for (const auto& [key, value] : MetricFigures(data)) fields += fmt::format(",{}", value);
      AddRow(fields);
    }
  }

  void AddThreads() {
    AddHeadings("name,thread_id,thread,unfinished,duration_ns,ago_ns");
    const auto add = [this](uint32_t site, const ThreadInfo& thread, bool is_open,
                            int64_t duration_ns, int64_t ago_ns) {
      AddRow(fmt::format("{},{},{},{},{},{}", CsvText(summary_.sites()[site].name), thread.id,
                         CsvText(thread.name), is_open, duration_ns, ago_ns));
    };
    for (const Summary::Unfinished& scope : summary_.unfinished)
      add(scope.site, scope.thread, true, scope.open_ns, 0);
    for (const Summary::LastCall& call : summary_.last_calls)
      add(call.site, call.thread, false, call.duration_ns, call.ago_ns);
  }

  void AddMemory() {
    AddHeadings("place,kind" + Keys(kMemoryFigures));
    for (const MemoryRow& row : MemoryRows(summary_)) {
      AddRow(
          fmt::format("{},{}{}", CsvText(row.place), row.kind, Values(kMemoryFigures, *row.flow)));
    }
  }

  const Summary& summary_;
  const ReportOptions& options_;
  const CsvRowEnd row_end_;
  std::string csv_;
  size_t columns_ = 0;
  size_t rows_ = 0;
};

}  // namespace

CsvRowEnd::CsvRowEnd(const Tally& tally, const Narrowing& narrowing)
    : headings(",incomplete,dropped\n"),
      fields(fmt::format(",{},{}\n", tally.incomplete(), tally.dropped)) {
  if (!narrowing.is_set()) return;
  headings.insert(0, ",narrowing");
  fields.insert(0, ',' + CsvText(Describe(narrowing)));
}

std::string RenderCsv(const Summary& summary, const ReportOptions& options) {
  return CsvReport(summary, options).Render();
}

}  // namespace stint
