#include "render/html/html_ranks.h"

#include <algorithm>
#include <string>
#include <vector>

#include "analysis/ranks/straggler.h"
#include "render/html/html_tables.h"
#include "render/job/arrival_tables.h"
#include "render/job/job_report.h"

namespace stint::html {
namespace {

// Where there are too many steps, it has those with the longest delays.
void PutRankGrid(const Arrivals& arrivals, PageWriter& page) {
  constexpr size_t kMostCells = 100'000;
  std::vector<const Arrivals::Step*> steps = arrivals.LatestSteps();
  steps.resize(
      std::min({steps.size(), kMostPlainRows, kMostCells / (arrivals.ranks.size() + 1) + 1}));
  std::sort(steps.begin(), steps.end());

  JsonWriter& json = page.json();
  json.Key("grid").BeginObject().Member("step_word", arrivals.step_word());
  json.Member("omitted", arrivals.steps.size() - steps.size()).Key("steps").BeginArray();
  for (const Arrivals::Step* step : steps) {
    json.NewLine().BeginObject().Member("number", step->number).Member("ns", step->ns);
    json.Member("last_rank", step->last_rank).Member("late_ns", step->late_ns);
    page.Member("where", step->detour.name);
    json.EndObject();
  }
  json.EndArray().Key("ranks").BeginArray();
  for (const Arrivals::Rank& rank : arrivals.ranks) {
    json.NewLine().BeginObject().Member("rank", rank.rank).Key("waits").BeginArray();
    for (const Arrivals::Step* step : steps)
      json.Value(rank.communicating_ns.at(static_cast<size_t>(step - arrivals.steps.data())));
    json.EndArray().EndObject();
  }
  json.EndArray().EndObject();
}

}  // namespace

void PutJob(const JobSummary& job, std::optional<size_t> moment, PageWriter& page) {
  const std::optional<Straggler> straggler = FindStraggler(job);
  page.json().NewLine().Key("job").BeginObject();
  page.Member("title", JobTitle(job.roll));
  page.Member("verdict", VerdictOf(job, straggler));
  if (straggler) page.Member("straggler", straggler->rank);
  if (moment) page.Member("moment", *moment);
  PutRankGrid(job.arrivals, page);
  page.json().EndObject();
}

void PutRankTables(const JobSummary& job, bool keeps_arguments, PageWriter& page) {
  ReportOptions options;
  options.top = kMostPlainRows;
  PutPlainTable("ranks", "Who came last", JobStepTable(job.arrivals, kMostPlainRows), page);
  if (keeps_arguments)
    PutCollectives("ranks", JobCollectiveTable(job.arrivals, kMostPlainRows), page);
  PutPlainTable("ranks", "Scopes", SpreadTable(job, JobSide::kHost, options), page);
  PutPlainTable("ranks", "Device work", SpreadTable(job, JobSide::kDevice, options), page);
}

}  // namespace stint::html
