// A diff's notices, and its two formats for programs.

#include "render/diff/diff_report.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text/text.h"
#include "base/text/units.h"
#include "render/csv/csv_table.h"
#include "render/diff/diff_table.h"
#include "render/json/json_writer.h"
#include "render/report.h"
#include "render/table/notices.h"

namespace stint {
namespace {

constexpr int kDiffSchemaVersion = 1;

// By DiffTable.
std::vector<Table> ChangeTables(const Diff& diff, const ReportOptions& options) {
  std::vector<Table> tables;
  for (size_t index = 0; index < kDiffTableCount; ++index) {
    std::vector<const Diff::Row*> listed;
    for (const Diff::Row& row : diff.tables[index].rows) listed.push_back(&row);
    Trim(listed, options);
    tables.push_back(
        ChangeTable(std::move(listed), static_cast<DiffTable>(index), diff.options.figure));
  }
  return tables;
}

void PutMedians(const Diff& diff, JsonWriter& json) {
  json.NewLine().Key("medians").BeginArray();
  for (size_t index = 0; index < kDiffTableCount; ++index) {
    const Diff::Table& table = diff.tables[index];
    if (!table.common) continue;
    const NoiseTest& test = table.common->test;
    const Diff::Verdict verdict = test.direction > 0   ? Diff::kSlower
                                  : test.direction < 0 ? Diff::kFaster
                                                       : Diff::kUnchanged;
    json.NewLine().BeginObject().Member("table", kDiffKeys[index]);
    json.Member("verdict", VerdictName(verdict, DiffTable::kScopes));
    json.Member("fails_gate", table.common_fails_gate);
    json.Member("change", RoundedFraction(table.common->change));
    json.Member("noise", RoundedFraction(test.margin)).EndObject();
  }
  json.EndArray();
}

std::string RenderDiffJson(const DiffReport& report, const ReportOptions& options) {
  const Diff& diff = report.diff;
  JsonWriter json;
  json.BeginObject().Member("schema_version", kDiffSchemaVersion);
  json.Member("incomplete", report.TallyOfAll().incomplete());
  json.Member("figure", FigureName(diff.options.figure));
  json.Member("threshold", RoundedFraction(diff.options.threshold));
  json.Member("gate", ValueOrNull(diff.options.threshold.has_value(), report.GateWord()));
  json.NewLine().List("reasons", report.Doubts());
  PutNarrowing(report.narrowing, json);
  json.NewLine().List("notices", report.Notices());
  for (const DiffBuilder::Side side : {DiffBuilder::kBefore, DiffBuilder::kAfter}) {
    json.NewLine().Key(side == DiffBuilder::kBefore ? "before" : "after").BeginArray();
    for (const DiffRun& run : report.runs[side]) {
      json.NewLine().BeginObject().Member("file", run.file);
      json.Member("incomplete", run.tally.incomplete()).Member("dropped", run.tally.dropped);
      json.EndObject();
    }
    json.EndArray();
  }
  const std::vector<Table> tables = ChangeTables(diff, options);
  for (size_t index = 0; index < kDiffTableCount; ++index)
    json.Rows(kDiffKeys[index], tables[index]);
  PutMedians(diff, json);
  return json.EndObject().Take() += '\n';
}

}  // namespace

DiffRun::DiffRun(std::string path, const Summary& summary)
    : file(std::move(path)),
      tally(summary.tally),
      notices(ReportNotices(summary, CallTree(summary, nullptr, {}))) {
  if (summary.narrowed.asked.is_set()) notices.erase(notices.begin());  // The diff says it once.
}

Tally DiffReport::TallyOfAll() const {
  Tally all;
  for (const std::vector<DiffRun>& side : runs) {
    for (const DiffRun& run : side) all.Add(run.tally);
  }
  return all;
}

std::vector<std::string> DiffReport::Notices() const {
  struct Shared {
    std::string_view notice;
    std::string_view first_file;
    size_t others;
  };
  std::vector<Shared> shared;
  for (const std::vector<DiffRun>& side : runs) {
    for (const DiffRun& run : side) {
      for (const std::string& notice : run.notices) {
        const auto known = std::find_if(shared.begin(), shared.end(),
                                        [&](const Shared& each) { return each.notice == notice; });
        if (known == shared.end()) {
          shared.push_back({notice, run.file, 0});
        } else {
          ++known->others;
        }
      }
    }
  }
  std::vector<std::string> notices;
  if (narrowing.is_set()) notices.push_back(fmt::format("Narrowed to {}.", Describe(narrowing)));
  for (const auto& [notice, file, others] : shared) {
    notices.push_back(fmt::format("{}{}: {}", file,
                                  others == 0 ? "" : " and " + FormatQuantity(others, "other run"),
                                  notice));
  }
  constexpr size_t kUsefulRunCount = 6;
  if (const size_t count = runs[0].size() + runs[1].size(); count == 2) {
    notices.emplace_back("With one run a side the noise is unknown, so every difference counts.");
  } else if (count < kUsefulRunCount) {
    notices.emplace_back("With so few runs, only a very large change stands out from the noise.");
  }
  return notices;
}

std::string_view DiffReport::GateWord() const {
  return diff.FailsGate() ? "failed" : diff.IsInconclusive() ? "inconclusive" : "passed";
}

std::vector<std::string> DiffReport::Doubts() const {
  std::vector<std::string> doubts;
  if (diff.FailsGate()) return doubts;
  const std::vector<const Diff::Row*> rows = diff.GatedRows();
  const auto add_for = [&](auto has_it, std::string_view why) {
    const auto first = std::find_if(rows.begin(), rows.end(), has_it);
    if (first == rows.end()) return;
    constexpr size_t kLongestName = 60;
    const auto others = static_cast<uint64_t>(std::count_if(first + 1, rows.end(), has_it));
    doubts.push_back(
        fmt::format("For \"{}\"{}, {}", Abbreviate(Printable((*first)->name), kLongestName),
                    others == 0 ? "" : " and " + FormatQuantity(others, "other row"), why));
  };
  if (!diff.IsInconclusive()) {
    add_for([](const Diff::Row* row) { return row->passes_by_fastest; },
            "the gate went by the fastest calls, since the whole is too noisy. Nothing in the "
            "other calls sets the later runs apart, but it could not have seen a slowdown of only "
            "some calls that looks like the machine's own delays.");
    return doubts;
  }
  const auto add = [&](Diff::Doubt doubt, std::string_view why) {
    add_for([doubt](const Diff::Row* row) { return row->doubt == doubt; }, why);
  };
  const Tally tally = TallyOfAll();
  add(Diff::Doubt::kLostEvents,
      tally.incomplete() ? "a recording is incomplete, so its times are too low."
      : tally.has_overwritten()
          ? "a ring has overwritten part of a run, so its totals are too low. "
            "Record in summary mode, or compare single calls with --figure mean."
          : "a run has fewer ranks than another, so its totals are too low.");
  add(Diff::Doubt::kFolded,
      "a run had no room for all its names, and counted some under (other). Give the recording "
      "more memory, or use fewer names.");
  add(Diff::Doubt::kNoise,
      "the noise is larger than the threshold. Add runs, raise the threshold, or leave rows out "
      "with --name or --min-change.");
  add(Diff::Doubt::kSlowCalls,
      "the fastest calls are no slower, but others are in every later run, and the noise hides by "
      "how much. Add runs, use a quieter machine, or compare --figure p90 or p99.");
  return doubts;
}

std::string RenderDiff(const DiffReport& report, const ReportOptions& options) {
  if (options.format == ReportFormat::kJson) return RenderDiffJson(report, options);
  if (options.format == ReportFormat::kText) return RenderDiffText(report, options);
  return TablesAsCsv(ChangeTables(report.diff, options), report.TallyOfAll(), report.narrowing);
}

}  // namespace stint
