#include "render/job/job_report.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/ranks/straggler.h"
#include "analysis/summary/numbered_steps.h"
#include "analysis/summary/row.h"
#include "base/stable_sort.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "render/csv/csv_table.h"
#include "render/job/arrival_tables.h"
#include "render/json/json_writer.h"
#include "render/report.h"
#include "render/text/device_overview.h"
#include "render/text/text_table.h"

namespace stint {
namespace {

// `spread_in` gives the spread in a row.
void AddSpread(Table& table, const std::function<const RankSpread*(size_t)>& spread_in) {
  const auto add = [&](std::string_view key, auto figure) -> Column& {
    return table.Add(key, [=](size_t row) { return figure(*spread_in(row)); });
  };
  using Spread = const RankSpread&;
  add("ranks", [](Spread each) { return each.count(); }).Show("Ranks", Column::kCount).Spare(3);
  add("min_ns", [](Spread each) { return each.min().value; }).Show("Min", Column::kTime);
  add("median_ns", [](Spread each) { return each.median(); }).Show("Median", Column::kTime);
  add("max_ns", [](Spread each) { return each.max().value; }).Show("Max", Column::kTime);
  add("min_rank", [](Spread each) { return each.min().rank; }).Show("Min at").Spare(4);
  add("max_rank", [](Spread each) { return each.max().rank; }).Show("Max at").Spare(1);
}

// The matched collectives, if there are any, tell waiting better than the host's scopes do.
RankSpread WaitingByRank(const JobSummary& job) {
  if (job.arrivals.steps.empty()) return job.host.waiting;
  RankSpread waiting;
  for (const Arrivals::Rank& rank : job.arrivals.ranks) waiting.Merge({rank.rank, rank.wait_ns});
  return waiting;
}

std::string VerdictWithoutStraggler(const JobSummary& job, std::string_view among) {
  const Workload& host = job.host;
  if (host.all.work.count() < 2) return "No verdict on a straggler: that takes two whole ranks.";
  const RankSpread& work = host.leading.work.max().value != 0 ? host.leading.work : host.all.work;
  // Waits on another thread leave it unknown how much of the apparent work is work.
  const bool is_work_known = host.waiting_aside.max().value <= work.min().value / 100;
  const RankSpread shown = is_work_known ? work : WaitingByRank(job);
  const bool is_uneven = shown.max().value - shown.min().value > work.min().value / 20;
  const int64_t jitter_ns = host.communicating.back().jitter.median();
  const std::string_view doubt =
      jitter_ns <= host.length.median() / 20
          ? ""
          : " Their waits vary too much to rule one out: record more steps.";
  return fmt::format("No {}rank{} stands out{}. {} from {} (rank {}) to {} (rank {}).{}",
                     is_uneven ? "single " : "", among,
                     is_uneven ? ", but the ranks are uneven" : " as a straggler",
                     is_work_known ? "Apart from waiting, they work" : "They wait",
                     FormatDuration(shown.min().value), shown.min().rank,
                     FormatDuration(shown.max().value), shown.max().rank, doubt);
}

std::string AlsoLate(const Straggler& straggler) {
  const uint64_t unnamed = straggler.also_late_count - straggler.also_late.count();
  return fmt::format(" Also late: {}{}.", straggler.also_late.Text(),
                     unnamed == 0 ? "" : ", besides " + FormatQuantity(unnamed, "other"));
}

uint64_t CountJudgedRanks(const JobSummary& job) {
  return std::max<uint64_t>(job.host.all.work.count(),
                            job.arrivals.steps.size() > 1 ? job.arrivals.ranks.size() : 0);
}

std::string JobAsText(const JobSummary& job, const ReportOptions& options) {
  std::vector<std::string> lines = JobNotices(job);
  lines.insert(lines.begin(), "Stint: " + JobTitle(job.roll));
  lines.push_back(VerdictOf(job, FindStraggler(job)));
  if (options.view == ReportView::kOverview) {
    for (std::string& line : DeviceOverview(job.total)) lines.push_back(std::move(line));
  }
  std::string text;
  for (const std::string& line : lines) text += Wrap(line, options.width);
  if (options.view == ReportView::kOverview || options.view == ReportView::kCollectives) {
    constexpr size_t kListedArrivals = 10;
    const size_t most =
        options.top == 0 && options.view == ReportView::kOverview ? kListedArrivals : options.top;
    for (const Table& table :
         {JobCollectiveTable(job.arrivals, most), JobStepTable(job.arrivals, most)}) {
      if (table.rows != 0) text += '\n' + TableAsText(table, options.width);
    }
  }
  for (const auto& [side, view] : {std::pair(JobSide::kHost, ReportView::kFlat),
                                   std::pair(JobSide::kDevice, ReportView::kKernels)}) {
    if (options.view != view && options.view != ReportView::kOverview) continue;
    const Table table = SpreadTable(job, side, options);
    if (table.rows != 0) text += '\n' + TableAsText(table, options.width);
  }
  return text + "\nAll ranks added together\n" + RenderTextAfterOverview(job.total, options);
}

void PutRanks(std::string_view key, const RankSet& ranks, JsonWriter& json) {
  json.Key(key).BeginArray();
  for (const auto& [first, last] : ranks.ranges()) {
    json.BeginArray().Value(ToCell(first)).Value(ToCell(last)).EndArray();
  }
  json.EndArray();
}

void PutStraggler(const std::optional<Straggler>& straggler, JsonWriter& json) {
  json.NewLine().Key("straggler");
  if (!straggler) {
    json.Value(nullptr);
    return;
  }
  json.BeginObject().Member("rank", straggler->rank);
  json.Member("scope", straggler->scope).Member("device_op", straggler->device_op);
  json.Member("own_ns", straggler->own_ns).Member("typical_ns", straggler->typical_ns);
  json.Member("excess_ns", straggler->excess_ns);
  json.Member("typical_work_ns", straggler->typical_work_ns);
  json.Member("known_by_waiting", straggler->is_known_by_waiting);
  json.Member("known_by_steps", straggler->is_known_by_steps);
  PutRanks("also_late", straggler->also_late, json);
  json.Member("also_late_count", straggler->also_late_count).EndObject();
}

void PutJob(const JobSummary& job, const ReportOptions& options, JsonWriter& json) {
  const Roll& roll = job.roll;
  json.NewLine().Key("job").BeginObject();
  json.Member("world_size", roll.world_size).Member("ranks", roll.present.count());
  PutRanks("present", roll.present, json);
  PutRanks("missing", roll.missing, json);
  PutRanks("damaged", roll.damaged, json);
  PutRanks("incomplete", roll.incomplete, json);
  json.NewLine().List("notices", JobNotices(job));
  PutStraggler(FindStraggler(job), json);
  for (const auto& [key, spread] :
       {std::pair("host_work", &job.host.all.work), std::pair("host_waiting", &job.host.waiting),
        std::pair("device_work", &job.devices.all.work),
        std::pair("device_waiting", &job.devices.waiting)}) {
    Table figures(1);
    AddSpread(figures, [only = spread](size_t /*row*/) { return only; });
    json.NewLine().Key(key).BeginObject().Members(figures, 0).EndObject();
  }
  json.Rows("collectives", JobCollectiveTable(job.arrivals, options.top));
  json.Rows("steps", JobStepTable(job.arrivals, options.top));
  json.Rows("scopes", SpreadTable(job, JobSide::kHost, options));
  json.Rows("device_ops", SpreadTable(job, JobSide::kDevice, options)).EndObject();
}

}  // namespace

std::string JobTitle(const Roll& roll) {
  if (roll.world_size <= roll.present.count())
    return "a job of " + FormatQuantity(roll.present.count(), "rank");
  return fmt::format("{} of a job's {} ranks", FormatCount(roll.present.count()),
                     FormatCount(roll.world_size));
}

Table SpreadTable(const JobSummary& job, JobSide side, const ReportOptions& options) {
  using Named = const std::pair<const std::string, Workload::Row>*;
  const bool is_device = side == JobSide::kDevice;
  std::vector<Named> shown;
  const Workload& load = is_device ? job.devices : job.host;
  // As in the usual report, text has one row for all steps, unless it is narrowed to some.
  const auto all_steps = load.rows.find(std::string(kAnyStep.name));
  const bool hides_steps = options.format == ReportFormat::kText && all_steps != load.rows.end() &&
                           all_steps->second.is_shown;
  for (const auto& row : load.rows) {
    if (row.second.is_shown && !(hides_steps && row.second.is_one_step)) shown.push_back(&row);
  }
  if (options.sort != SortKey::kName) {
    StableSort(shown, [](Named a, Named b) {
      return a->second.total.max().value > b->second.total.max().value;
    });
  }
  const size_t omitted = Trim(shown, options);
  const Items<Named> rows(std::move(shown));
  Table table(rows.size(), omitted);
  table.Add("name", rows.Each([](Named row) { return row->first; }))
      .Show(is_device ? "Device operation, total by rank" : "Scope, total by rank", Column::kName);
  table.AddConstant("side", is_device ? "device" : "host").OnlyIn(Column::kCsv);
  AddSpread(table, rows.Each([](Named row) { return &row->second.total; }));
  table.Add("waits", rows.Each([](Named row) { return row->second.waits; })).Show("Waits").Spare(2);

  // The other formats say these apart from the table.
  const auto culprit = [is_device, straggler = FindStraggler(job)](Named row) {
    const bool is_here = straggler && straggler->device_op.has_value() == is_device &&
                         straggler->device_op.value_or(straggler->scope) == row->first;
    return is_here ? ToCell(straggler->rank) : Cell();
  };
  table.Add("straggler", rows.Each(culprit)).OnlyIn(Column::kCsv);
  table.AddConstant("missing_ranks", job.roll.missing.count() + job.roll.damaged.count())
      .OnlyIn(Column::kCsv);
  return table;
}

std::string VerdictOf(const JobSummary& job, const std::optional<Straggler>& straggler) {
  const Roll& roll = job.roll;
  const Arrivals& arrivals = job.arrivals;
  const std::string steps = FormatQuantity(arrivals.steps.size(), arrivals.step_word());
  // The true straggler may be a rank that could not be judged.
  const bool has_all = roll.missing.empty() && roll.damaged.empty() &&
                       CountJudgedRanks(job) >= std::max(roll.world_size, roll.present.count());
  const std::string_view among = has_all ? "" : " among these";
  if (!straggler && CountJudgedRanks(job) > std::max<uint64_t>(job.host.all.work.count(), 1)) {
    return fmt::format("No rank{} stands out as a straggler in the {} that they have in common.",
                       among, steps);
  }
  if (!straggler) return VerdictWithoutStraggler(job, among);
  std::string place = fmt::format("\"{}\"", straggler->device_op.value_or(straggler->scope));
  constexpr size_t kLongestName = 120;
  place = Abbreviate(Printable(place), kLongestName);
  const bool is_alone = straggler->also_late_count == 0;
  const std::string_view others = is_alone ? "the others" : "the punctual ranks";
  if (straggler->is_known_by_waiting) {
    return fmt::format(
        "The straggler{} is rank {}: {} wait for it in {}, for {} against its {}.{}", among,
        straggler->rank, others, place, FormatDuration(straggler->typical_ns),
        FormatDuration(straggler->own_ns),
        is_alone ? " No scope of its own shows where it loses that time." : AlsoLate(*straggler));
  }
  if (straggler->device_op && !straggler->scope.empty()) {
    place += fmt::format(", launched by \"{}\"", straggler->scope);
  }
  const int64_t length_ns = job.host.length.median();
  const std::string share =
      length_ns == 0 || straggler->excess_ns > length_ns
          ? ""
          : fmt::format(" ({} of the recording)", FormatShare(straggler->excess_ns, length_ns));
  const std::string loss =
      straggler->own_ns == 0
          ? ""
          : fmt::format(" It loses most in {}: {} against {}.", place,
                        FormatDuration(straggler->own_ns), FormatDuration(straggler->typical_ns));
  if (straggler->is_known_by_steps) {
    return fmt::format(
        "The straggler{} is rank {}: it came last in {} of {}, and the others waited {} for "
        "it.{}{}",
        among, straggler->rank, FormatCount(arrivals.Find(straggler->rank)->last_in_steps), steps,
        FormatDuration(straggler->excess_ns), loss, is_alone ? "" : AlsoLate(*straggler));
  }
  return fmt::format("The straggler{} is rank {}: {} works {}{} longer than the median of {}.{}{}",
                     among, straggler->rank, straggler->device_op ? "its device" : "it",
                     FormatDuration(straggler->excess_ns), share, others, loss,
                     is_alone ? "" : AlsoLate(*straggler));
}

std::vector<std::string> JobNotices(const JobSummary& job) {
  std::vector<std::string> notices = job.roll.Notices();
  const uint64_t whole = job.host.all.work.count();
  if (const uint64_t count = job.roll.present.count() - CountJudgedRanks(job); count != 0) {
    notices.push_back(fmt::format(
        "The search for a straggler leaves out {} cut short, damaged or with scopes dropped.{}",
        FormatQuantity(count, "rank"),
        job.total.tally.dropped == 0 ? "" : " Summary mode drops none."));
  }
  if (const uint64_t count = whole - job.devices.all.work.count(); count != 0) {
    notices.push_back(fmt::format("The search for a slow device leaves out {} with lost records.",
                                  FormatQuantity(count, "rank")));
  }
  if (!job.arrivals.unmatched.empty()) {
    notices.push_back(fmt::format("The collectives of {} line up with no other rank's.",
                                  job.arrivals.unmatched.Text()));
  }
  const std::vector<Arrivals::Rank>& ranks = job.arrivals.ranks;
  const auto worst = std::max_element(ranks.begin(), ranks.end(), [](const auto& a, const auto& b) {
    return a.calls - a.matched_calls < b.calls - b.matched_calls;
  });
  if (const uint64_t count = job.arrivals.unmatched_steps; count != 0) {
    notices.push_back(fmt::format(
        "Waiting and transfer leave out {} in which the ranks left no collective together.",
        FormatQuantity(count, job.arrivals.step_word())));
  }
  if (worst != ranks.end() && worst->matched_calls != worst->calls) {
    notices.push_back(
        fmt::format("Only {} of rank {}'s {} in the compared {}s could be matched with another "
                    "rank's. Waiting and transfer leave out the rest.",
                    FormatCount(worst->matched_calls), worst->rank,
                    FormatQuantity(worst->calls, "collective"), job.arrivals.step_word()));
  }
  if (job.arrivals.is_cut) {
    notices.emplace_back(
        "There was no room to compare all the collectives. --step chooses which are.");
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
  if (options.format == ReportFormat::kText) return JobAsText(job, options);
  if (options.format == ReportFormat::kJson) {
    return RenderJson(job.total, options, [&](JsonWriter& json) { PutJob(job, options, json); });
  }
  if (options.view != ReportView::kOverview || options.per_thread)
    return RenderCsv(job.total, options);
  return TablesAsCsv(
      {SpreadTable(job, JobSide::kHost, options), SpreadTable(job, JobSide::kDevice, options)},
      job.total.tally, job.total.narrowed.asked);
}

}  // namespace stint
