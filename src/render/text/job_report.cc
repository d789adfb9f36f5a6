#include "render/text/job_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "analysis/ranks/straggler.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "render/csv/csv_text.h"
#include "render/json/json_text.h"
#include "render/report.h"
#include "render/text/text_table.h"

namespace stint {
namespace {

using NamedSpread = std::pair<const std::string, Workload::Row>;

struct SpreadRows {
  std::vector<const NamedSpread*> rows;
  size_t omitted = 0;
};

SpreadRows ListSpreads(const Workload& load, const ReportOptions& options) {
  SpreadRows list;
  for (const NamedSpread& row : load.rows) {
    if (row.second.is_shown) list.rows.push_back(&row);
  }
  if (options.sort != SortKey::kName) {
    std::stable_sort(list.rows.begin(), list.rows.end(), [](const auto* a, const auto* b) {
      return a->second.total.max().value > b->second.total.max().value;
    });
  }
  list.omitted = Trim(list.rows, options);
  return list;
}

// Under their names in JSON and CSV.
std::array<std::pair<std::string_view, int64_t>, 6> SpreadFigures(const RankSpread& spread) {
  return {{{"ranks", static_cast<int64_t>(spread.count())},
           {"min_ns", spread.min().value},
           {"median_ns", spread.median()},
           {"max_ns", spread.max().value},
           {"min_rank", spread.min().rank},
           {"max_rank", spread.max().rank}}};
}

std::string VerdictWithoutStraggler(const Workload& host) {
  if (host.all.work.count() < 2) return "No verdict on a straggler: that takes two whole ranks.";
  const RankSpread& work = host.leading.work.max().value != 0 ? host.leading.work : host.all.work;
  const bool is_uneven = work.max().value - work.min().value > work.min().value / 20;
  return fmt::format("{}. Apart from waiting, they work from {} (rank {}) to {} (rank {}).",
                     is_uneven ? "No single rank stands out, but the ranks are uneven"
                               : "No rank stands out as a straggler",
                     FormatDuration(work.min().value), work.min().rank,
                     FormatDuration(work.max().value), work.max().rank);
}

std::string VerdictOf(const JobSummary& job, const std::optional<Straggler>& straggler) {
  if (!straggler) return VerdictWithoutStraggler(job.host);
  std::string place = fmt::format("\"{}\"", straggler->device_op.value_or(straggler->scope));
  constexpr size_t kLongestName = 120;
  place = Abbreviate(Printable(place), kLongestName);
  if (straggler->is_known_by_waiting) {
    return fmt::format(
        "The straggler is rank {}: the others wait for it in {}, for {} against its {}. No scope "
        "of "
        "its own shows where it loses that time.",
        straggler->rank, place, FormatDuration(straggler->typical_ns),
        FormatDuration(straggler->own_ns));
  }
  if (straggler->device_op && !straggler->scope.empty()) {
    place += fmt::format(", launched by \"{}\"", straggler->scope);
  }
  const std::string share =
      straggler->typical_work_ns == 0
          ? ""
          : fmt::format(" ({})", FormatShare(straggler->excess_ns, straggler->typical_work_ns));
  return fmt::format(
      "The straggler is rank {}: {} works {}{} longer than the median of the others. It loses most "
      "in {}: {} against {}.",
      straggler->rank, straggler->device_op ? "its device" : "it",
      FormatDuration(straggler->excess_ns), share, place, FormatDuration(straggler->own_ns),
      FormatDuration(straggler->typical_ns));
}

std::string SpreadTable(const std::string& heading, const Workload& load,
                        const ReportOptions& options) {
  const SpreadRows list = ListSpreads(load, options);
  if (list.rows.empty()) return "";
  TextTable table({{heading, true},
                   {"Ranks", false, 3},
                   {"Min"},
                   {"Median"},
                   {"Max"},
                   {"Min at", false, 4},
                   {"Max at", false, 1},
                   {"Waits", false, 2}});
  for (const NamedSpread* row : list.rows) {
    const RankSpread& total = row->second.total;
    table.AddRow({row->first.empty() ? "\"\"" : row->first, FormatCount(total.count()),
                  FormatDuration(total.min().value), FormatDuration(total.median()),
                  FormatDuration(total.max().value), std::to_string(total.min().rank),
                  std::to_string(total.max().rank), row->second.waits ? "yes" : "-"});
  }
  std::string text = '\n' + table.Render(options.width);
  if (list.omitted != 0) {
    text += fmt::format("({} not shown)\n", FormatQuantity(list.omitted, "more row"));
  }
  return text;
}

std::string JobAsText(const JobSummary& job, const ReportOptions& options) {
  const Roll& roll = job.roll;
  std::vector<std::string> lines = JobNotices(job);
  lines.insert(
      lines.begin(),
      roll.world_size > roll.present.count()
          ? fmt::format("Stint: {} of a job's {} ranks", FormatCount(roll.present.count()),
                        FormatCount(roll.world_size))
          : fmt::format("Stint: a job of {}", FormatQuantity(roll.present.count(), "rank")));
  lines.push_back(VerdictOf(job, FindStraggler(job)));
  std::string text;
  for (const std::string& line : lines) text += Wrap(Printable(line), options.width);
  const bool is_overview = options.view == ReportView::kOverview;
  if (is_overview || options.view == ReportView::kFlat) {
    text += SpreadTable("Scope, total by rank", job.host, options);
  }
  if (is_overview || options.view == ReportView::kKernels) {
    text += SpreadTable("Device operation, total by rank", job.devices, options);
  }
  return text + "\nAll ranks added together\n" + RenderReport(job.total, options);
}

std::string SpreadAsJson(const RankSpread& spread) {
  std::vector<std::string> fields;
  for (const auto& [key, value] : SpreadFigures(spread)) {
    fields.push_back(fmt::format(R"("{}": {})", key, value));
  }
  return fmt::format("{}", fmt::join(fields, ", "));
}

std::string RanksAsJson(const RankSet& set) {
  std::vector<std::string> ranges;
  for (const auto& [first, last] : set.ranges())
    ranges.push_back(fmt::format("[{}, {}]", first, last));
  return fmt::format("[{}]", fmt::join(ranges, ", "));
}

std::string StragglerAsJson(const std::optional<Straggler>& straggler) {
  if (!straggler) return "null";
  return fmt::format(
      R"({{"rank": {}, "scope": {}, "device_op": {}, "own_ns": {}, "typical_ns": {}, )"
      R"("excess_ns": {}, "typical_work_ns": {}, "known_by_waiting": {}}})",
      straggler->rank, JsonString(straggler->scope),
      straggler->device_op ? JsonString(*straggler->device_op) : "null", straggler->own_ns,
      straggler->typical_ns, straggler->excess_ns, straggler->typical_work_ns,
      straggler->is_known_by_waiting);
}

std::string JobAsJson(const JobSummary& job, const ReportOptions& options) {
  std::string json = RenderReport(job.total, options);
  json.erase(json.rfind('}'));
  const auto out = std::back_inserter(json);
  const Roll& roll = job.roll;
  std::vector<std::string> notices = JobNotices(job);
  for (std::string& notice : notices) notice = JsonString(notice);
  fmt::format_to(out, ",\n\"job\": {{\"world_size\": {}, \"ranks\": {}", roll.world_size,
                 roll.present.count());
  for (const auto& [key, set] :
       {std::pair("present", &roll.present), std::pair("missing", &roll.missing),
        std::pair("damaged", &roll.damaged), std::pair("incomplete", &roll.incomplete)}) {
    fmt::format_to(out, R"(, "{}": {})", key, RanksAsJson(*set));
  }
  fmt::format_to(out, ",\n\"notices\": [{}],\n\"straggler\": {}", fmt::join(notices, ", "),
                 StragglerAsJson(FindStraggler(job)));
  for (const auto& [key, spread] :
       {std::pair("host_work", &job.host.all.work), std::pair("host_waiting", &job.host.waiting),
        std::pair("device_work", &job.devices.all.work),
        std::pair("device_waiting", &job.devices.waiting)}) {
    fmt::format_to(out, ",\n\"{}\": {{{}}}", key, SpreadAsJson(*spread));
  }
  for (const auto& [key, load] :
       {std::pair("scopes", &job.host), std::pair("device_ops", &job.devices)}) {
    fmt::format_to(out, ",\n\"{}\": [", key);
    std::string_view separator = "\n ";
    for (const NamedSpread* row : ListSpreads(*load, options).rows) {
      fmt::format_to(out, R"({}{{"name": {}, {}, "waits": {}}})", std::exchange(separator, ",\n "),
                     JsonString(row->first), SpreadAsJson(row->second.total), row->second.waits);
    }
    json += ']';
  }
  return json + "}}\n";
}

std::string JobAsCsv(const JobSummary& job, const ReportOptions& options) {
  if (options.view != ReportView::kOverview || options.per_thread) {
    return RenderReport(job.total, options);
  }
  std::string csv = "name,side";
  for (const auto& [key, value] : SpreadFigures({})) csv += fmt::format(",{}", key);
  csv += ",waits,straggler,missing_ranks,incomplete,dropped\n";
  const std::optional<Straggler> straggler = FindStraggler(job);
  for (const bool is_device : {false, true}) {
    for (const NamedSpread* row : ListSpreads(is_device ? job.devices : job.host, options).rows) {
      csv += CsvText(row->first) + (is_device ? ",device" : ",host");
      for (const auto& [key, value] : SpreadFigures(row->second.total)) {
        csv += fmt::format(",{}", value);
      }
      const bool is_culprit = straggler && straggler->device_op.has_value() == is_device &&
                              straggler->device_op.value_or(straggler->scope) == row->first;
      csv += fmt::format(",{},{},{},{},{}\n", row->second.waits,
                         is_culprit ? std::to_string(straggler->rank) : "",
                         job.roll.missing.count() + job.roll.damaged.count(),
                         job.total.tally.incomplete(), job.total.tally.dropped);
    }
  }
  return csv;
}

}  // namespace

std::vector<std::string> JobNotices(const JobSummary& job) {
  std::vector<std::string> notices = job.roll.Notices();
  const uint64_t whole = job.host.all.work.count();
  if (const uint64_t count = job.roll.present.count() - whole; count != 0) {
    notices.push_back(fmt::format(
        "The search for a straggler leaves out {} cut short, damaged or with scopes dropped.{}",
        FormatQuantity(count, "rank"),
        job.total.tally.dropped == 0 ? "" : " Summary mode drops none."));
  }
  if (const uint64_t count = whole - job.devices.all.work.count(); count != 0) {
    notices.push_back(fmt::format("The search for a slow device leaves out {} with lost records.",
                                  FormatQuantity(count, "rank")));
  }
  if (const uint64_t count = job.host.rows_left_out + job.devices.rows_left_out; count != 0) {
    notices.push_back(fmt::format(
        "The comparison dropped {} of little time for want of room, so a row may lack some ranks.",
        FormatQuantity(count, "row")));
  }
  if (job.unlisted_unfinished != 0) {
    notices.push_back(fmt::format("The list of unfinished scopes has no room for {} more.",
                                  FormatCount(job.unlisted_unfinished)));
  }
  return notices;
}

std::string RenderJobReport(const JobSummary& job, const ReportOptions& options) {
  if (options.format == ReportFormat::kJson) return JobAsJson(job, options);
  if (options.format == ReportFormat::kCsv) return JobAsCsv(job, options);
  return JobAsText(job, options);
}

}  // namespace stint
