#include "render/html/report_html.h"

#include <algorithm>
#include <map>
#include <utility>

#include "analysis/attribution/device_rows.h"
#include "analysis/summary/call_tree.h"
#include "analysis/timeline/histogram_bars.h"
#include "base/arithmetic.h"
#include "base/text/units.h"
#include "options/option_table.h"
#include "render/html/html_data.h"
#include "render/html/html_page.h"
#include "render/html/html_timelines.h"
#include "render/report.h"
#include "render/table/figures.h"

namespace stint {
namespace html {
namespace {

constexpr size_t kMaxThreadViews = 256;
constexpr size_t kMaxUnfinishedRows = 1000;

// " total_ns sum_ns" for a table of figures.
template <typename Named>
std::string ColumnsOf(const Named& figures) {
  std::string columns;
  for (const auto& figure : figures) columns += fmt::format(" {}", figure.first);
  return columns;
}

// ",900,1200" for the same.
template <typename AnyRow, typename Named>
std::string CellsOf(const AnyRow& row, const Named& figures) {
  std::string cells;
  for (const auto& figure : figures) cells += "," + Figure(row.*figure.second);
  return cells;
}

// Each bar's lowest value, then its count.
std::string BarsJson(const Histogram& durations) {
  return List(HistogramBars(durations),
              [](const HistogramBar& bar) { return Figures(bar.low, bar.count); });
}

Histogram HistogramOf(const MetricData& durations, const Row& row) {
  Histogram histogram;
  for (const MetricData::Bucket& bucket : durations.buckets) {
    histogram.AddToBucket(Histogram::BucketOf(static_cast<int64_t>(bucket.value)), bucket.count);
  }
  histogram.Include(row.min_ns);
  histogram.Include(row.max_ns);
  return histogram;
}

class PageData {
 public:
  PageData(const Summary& summary, const ReportOptions& options) : summary_(summary) {
    options_.detail = options.detail;
  }

  std::string Render(const Timelines& timelines, const std::vector<std::string>& files) {
    const CallTree merged(summary_, nullptr, options_);
    notices_ = ReportNotices(summary_, merged);
    const RecordingInfo& info = summary_.info;
    json_ = fmt::format(R"({{"incomplete":{},"imported":{},"pid":{})", summary_.tally.incomplete(),
                        info.is_imported, info.pid);
    Put("program", Text(info.program));
    Put("host", Text(info.host));
    Put("mode", Text(ModeName(info.mode)));
    Put("start_wall_ns", Figure(info.start_wall_ns));
    Put("duration_ns", Figure(summary_.duration_ns));
    Put("files", List(files, &Text));
    Put("all_threads", ViewJson(merged, "All threads"));
    PutThreads();
    PutOpenScopes();
    PutDevices();
    PutReadings();
    Put("timelines", List(timelines.timelines(),
                          [this](const Timeline& each) { return TimelineJson(each, texts_); }));
    for (std::string& omission : timelines.Omissions()) notices_.push_back(std::move(omission));
    Put("notices", List(notices_, &Text));
    Put("texts", texts_.Json());
    return std::move(json_ += '}');
  }

 private:
  void Put(std::string_view key, std::string_view value) {
    json_ += fmt::format(",\n\"{}\":", key);
    json_ += value;
  }

  std::string ViewJson(const CallTree& tree, std::string_view label) {
    const std::vector<MetricData> durations = tree.Durations(CallTree::Steps::kTogether);
    const std::string scopes =
        Table("name type calls bars" + ColumnsOf(kTimeFigures),
              tree.FlatRows(CallTree::Steps::kTogether).rows, [&](const Row& row) {
                const auto own = std::partition_point(
                    durations.begin(), durations.end(),
                    [&row](const MetricData& each) { return each.name < row.name; });
                return Figures(texts_.Cells(row.name, TypeName(row.type)), row.calls,
                               BarsJson(HistogramOf(*own, row))) +
                       CellsOf(row, kTimeFigures);
              });
    const std::string paths = Table("name depth calls total_ns self_ns gpu_ns",
                                    tree.TreeRows().rows, [this](const Row& row) {
                                      return Figures(texts_.Cells(row.name), row.depth, row.calls,
                                                     row.total_ns, row.self_ns, row.gpu_ns);
                                    });
    return fmt::format(R"({{"label":{},"calls":{},"covered_ns":{},"scopes":{},"tree":{}}})",
                       Text(label), Figure(tree.calls()), Figure(tree.covered_ns()), scopes, paths);
  }

  int64_t CoveredNs(const Summary::Thread& thread) const {
    int64_t covered_ns = 0;
    for (const auto& [path, cell] : thread.cells) {
      covered_ns = SaturatingAdd(covered_ns, summary_.cell(cell).stats.self_ns);
    }
    return covered_ns;
  }

  // The busiest first. A lone thread would only repeat the view of all.
  void PutThreads() {
    std::multimap<int64_t, const Summary::Thread*, std::greater<>> busiest;
    bool has_folded = false;
    for (const Summary::Thread* thread : ThreadsWithCalls(summary_)) {
      busiest.emplace(CoveredNs(*thread), thread);
      has_folded |= thread->info.id == 0;
    }
    Put("thread_count", Figure(busiest.size()));
    Put("has_folded_threads", has_folded ? "true" : "false");
    if (busiest.size() == 1) busiest.clear();
    if (busiest.size() > kMaxThreadViews) {
      notices_.push_back(
          fmt::format("The {} busiest threads can be shown alone. All {} count in All threads.",
                      kMaxThreadViews, FormatCount(busiest.size())));
      busiest.erase(std::next(busiest.begin(), kMaxThreadViews), busiest.end());
    }
    Put("threads", List(busiest, [this](const auto& entry) {
          const ThreadInfo& info = entry.second->info;
          return ViewJson(CallTree(summary_, entry.second, options_),
                          info.id == 0 ? info.name : fmt::format("{} ({})", info.name, info.os_id));
        }));
  }

  void PutOpenScopes() {
    const std::vector<Summary::Unfinished>& all = summary_.unfinished;
    std::vector<const Summary::Unfinished*> listed;
    for (size_t i = 0; i < std::min(all.size(), kMaxUnfinishedRows); ++i) listed.push_back(&all[i]);
    Put("unfinished_count", Figure(all.size()));
    Put("unfinished", Table("name thread open_ns", listed, [this](const auto* scope) {
          return Figures(texts_.Cells(summary_.sites()[scope->site].name, scope->thread.name),
                         scope->open_ns);
        }));
    // As in text: a recording with a note is read to learn what went wrong.
    const std::vector<Summary::LastCall> none;
    Put("last_calls",
        Table("name thread duration_ns ago_ns", summary_.notes.empty() ? none : summary_.last_calls,
              [this](const Summary::LastCall& call) {
                return Figures(texts_.Cells(summary_.sites()[call.site].name, call.thread.name),
                               call.duration_ns, call.ago_ns);
              }));
  }

  void PutDevices() {
    std::map<std::pair<std::string_view, DeviceOpKind>, Histogram> durations;
    for (const auto& [key, totals] : summary_.ops()) {
      durations[{summary_.sites()[key.site].name, key.kind}].Merge(totals.durations);
    }
    Put("device_ops",
        Table("name kind calls bars" + ColumnsOf(kOpFigures),
              OpRows(summary_, SortKey::kTotal, /*by_launcher=*/false), [&](const OpRow& row) {
                return Figures(texts_.Cells(row.name, KindName(row.kind)), row.calls,
                               BarsJson(durations[{row.name, row.kind}])) +
                       CellsOf(row, kOpFigures);
              }));
    Put("launches",
        Table("name kind scope calls sum_ns",
              OpRows(summary_, SortKey::kTotal, /*by_launcher=*/true), [this](const OpRow& row) {
                return Figures(texts_.Cells(row.name, KindName(row.kind), row.scope), row.calls,
                               row.sum_ns);
              }));
    Put("busy_is_estimate", summary_.tally.late_device_ops != 0 ? "true" : "false");
    Put("devices", Table("name" + ColumnsOf(kDeviceFigures), DeviceRows(summary_),
                         [this](const DeviceStats& row) {
                           return texts_.Cells(row.device) + CellsOf(row, kDeviceFigures);
                         }));
  }

  void PutReadings() {
    Put("counters", Table("name value", summary_.readings.counters, [this](const auto& counter) {
          return Figures(texts_.Cells(counter.first), counter.second);
        }));
    Put("metrics", Table("name unit count nan_count" + ColumnsOf(MetricFigures({})),
                         summary_.readings.metrics, [this](const auto& metric) {
                           const MetricData& data = metric.second;
                           std::string cells = Figures(texts_.Cells(data.name, UnitName(data.unit)),
                                                       data.count, data.nan_count);
                           for (const auto& [key, value] : MetricFigures(data)) {
                             cells += "," + Figure(value);
                           }
                           return cells;
                         }));
  }

  const Summary& summary_;
  ReportOptions options_;
  Texts texts_;
  std::vector<std::string> notices_;
  std::string json_;
};

}  // namespace
}  // namespace html

std::string RenderHtml(const Summary& summary, const Timelines& timelines,
                       const std::vector<std::string>& files, const ReportOptions& options) {
  std::string page = html::PageData(summary, options).Render(timelines, files);
  page.insert(0, html::kPageBeforeData);
  page += html::kPageAfterData;
  return page;
}

}  // namespace stint
