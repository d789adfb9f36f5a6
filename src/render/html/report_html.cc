#include "render/html/report_html.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "analysis/summary/call_tree.h"
#include "analysis/timeline/histogram_bars.h"
#include "base/arithmetic.h"
#include "base/text/units.h"
#include "options/option_table.h"
#include "render/html/html_page.h"
#include "render/html/html_timelines.h"
#include "render/html/page_writer.h"
#include "render/table/notices.h"
#include "render/table/summary_tables.h"
#include "trace/model/argument_text.h"

namespace stint {
namespace html {
namespace {

constexpr size_t kMaxThreadViews = 256;
constexpr size_t kMaxUnfinishedRows = 1000;

// For a table of many rows, of which the page uses only these columns.
Table WithOnly(Table table, std::initializer_list<std::string_view> keys) {
  for (Column& column : table.columns) {
    if (std::find(keys.begin(), keys.end(), column.key) == keys.end()) column.NotIn(Column::kPage);
  }
  return table;
}

template <typename Value>
Value ValueAt(const Table& table, std::string_view key, size_t row) {
  return std::get<Value>(table.Find(key, Column::kPage)->cell(row));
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
    page_.Member("incomplete", summary_.tally.incomplete());
    page_.Member("has_overwritten", summary_.tally.has_overwritten());
    page_.Member("busy_is_estimate", summary_.tally.late_device_ops != 0);
    page_.Member("imported", info.is_imported);
    page_.Member("pid", info.pid);
    page_.Member("program", info.program);
    page_.Member("host", info.host);
    page_.Member("mode", ModeName(info.mode));
    page_.Member("start_wall_ns", info.start_wall_ns);
    page_.Member("duration_ns", summary_.duration_ns);
    page_.PutTexts("files", files);
    page_.json().Key("all_threads");
    PutView(merged, "All threads");
    PutThreads();
    page_.Member("unfinished_count", summary_.unfinished.size());
    page_.PutTable("unfinished", UnfinishedTable(summary_, kMaxUnfinishedRows));
    page_.PutTable("last_calls", LastCallTable(summary_, TellsOfTrouble(summary_) ? kEveryRow : 0));
    PutDevices();
    page_.PutTable("counters", CounterValueTable(summary_.readings));
    page_.PutTable("metrics", MetricTable(summary_.readings));
    page_.json().Key("timelines").BeginArray();
    for (const Timeline& timeline : timelines.timelines()) PutTimeline(timeline, page_);
    page_.json().EndArray();
    for (std::string& omission : timelines.Omissions()) notices_.push_back(std::move(omission));
    page_.PutTexts("notices", notices_);
    return page_.Finish();
  }

 private:
  // Each bar's lowest value, then its count.
  void PutBars(const Histogram& durations) {
    for (const HistogramBar& bar : HistogramBars(durations)) page_.Put(bar.low, bar.count);
  }

  void PutView(const CallTree& tree, std::string_view label) {
    const std::vector<MetricData> durations = tree.Durations(CallTree::Steps::kTogether);
    std::map<std::string, const MetricData*> by_name;
    for (const MetricData& each : durations) by_name[NameWithLabels(each.name, each.by)] = &each;
    const Table scopes = CallTable(tree, ReportView::kFlat, CallTree::Steps::kTogether);
    const auto put_bars = [&](size_t row) {
      const MetricData* const own = by_name.at(ValueAt<std::string>(scopes, "name", row));
      Histogram histogram;
      for (const MetricData::Bucket& bucket : own->buckets) {
        histogram.AddToBucket(Histogram::BucketOf(static_cast<int64_t>(bucket.value)),
                              bucket.count);
      }
      histogram.Include(ValueAt<int64_t>(scopes, "min_ns", row));
      histogram.Include(ValueAt<int64_t>(scopes, "max_ns", row));
      PutBars(histogram);
    };
    page_.json().BeginObject();
    page_.Member("label", label);
    page_.Member("calls", tree.calls());
    page_.Member("covered_ns", tree.covered_ns());
    page_.Member("recorded_ns", tree.recorded_ns());
    page_.Member("uncovered_name", tree.UncoveredRow().name);
    page_.PutTable("scopes", scopes, {"bars", put_bars});
    page_.PutTable("tree", WithOnly(CallTable(tree, ReportView::kTree),
                                    {"name", "depth", "calls", "total_ns", "self_ns", "gpu_ns"}));
    page_.json().EndObject();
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
    page_.Member("thread_count", busiest.size());
    page_.Member("has_folded_threads", has_folded);
    if (busiest.size() == 1) busiest.clear();
    if (busiest.size() > kMaxThreadViews) {
      notices_.push_back(
          fmt::format("The {} busiest threads can be shown alone. All {} count in All threads.",
                      kMaxThreadViews, FormatCount(busiest.size())));
      busiest.erase(std::next(busiest.begin(), kMaxThreadViews), busiest.end());
    }
    page_.json().Key("threads").BeginArray();
    for (const auto& [covered_ns, thread] : busiest) {
      const ThreadInfo& info = thread->info;
      PutView(CallTree(summary_, thread, options_),
              info.id == 0 ? info.name : fmt::format("{} ({})", info.name, info.os_id));
    }
    page_.json().EndArray();
  }

  void PutDevices() {
    std::map<std::pair<std::string_view, std::string_view>, Histogram> durations;
    for (const auto& [key, totals] : summary_.ops()) {
      durations[{summary_.sites()[key.site].name, KindName(key.kind)}].Merge(totals.durations);
    }
    const Table ops = OpTable(summary_, options_, /*by_launcher=*/false);
    const auto put_bars = [&](size_t row) {
      PutBars(durations.at(
          {ValueAt<std::string>(ops, "name", row), ValueAt<std::string>(ops, "kind", row)}));
    };
    page_.PutTable("device_ops", ops, {"bars", put_bars});
    page_.PutTable("launches", WithOnly(OpTable(summary_, options_, /*by_launcher=*/true),
                                        {"name", "kind", "scope", "calls", "sum_ns"}));
    page_.PutTable("devices", DeviceTable(summary_));
  }

  const Summary& summary_;
  ReportOptions options_;
  PageWriter page_;
  std::vector<std::string> notices_;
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
