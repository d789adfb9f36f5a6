// What a diff's formats share, and the two that are for programs.

#include "render/diff/diff_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text/units.h"
#include "render/csv/csv_text.h"
#include "render/json/json_text.h"
#include "render/report.h"

namespace stint {
namespace {

constexpr int kDiffSchemaVersion = 1;
constexpr std::array<std::string_view, kDiffTableCount> kDiffTableKeys = {"scopes", "device_ops",
                                                                          "counters"};

// A row's figures under their names. One that does not exist is missing.
using DiffFields = std::array<std::pair<std::string_view, std::optional<double>>, 9>;

std::optional<double> Rounded(std::optional<double> fraction) {
  // Adding 0 turns -0 into 0.
  return fraction ? std::optional(std::round(*fraction * 1e6) / 1e6 + 0.0) : std::nullopt;
}

DiffFields FieldsOf(const Diff::Row& row, DiffTable table) {
  const auto value = [](const Diff::Side& side) {
    return side.runs == 0 ? std::nullopt : std::optional(side.value);
  };
  const auto calls = [table](const Diff::Side& side) {
    return table == DiffTable::kCounters ? std::nullopt : std::optional(side.calls);
  };
  return {{{"before", value(row.before)},
           {"after", value(row.after)},
           {"change", Rounded(row.change)},
           {"drift", Rounded(row.test.drift)},
           {"noise", Rounded(row.test.margin)},
           {"before_calls", calls(row.before)},
           {"after_calls", calls(row.after)},
           {"before_runs", static_cast<double>(row.before.runs)},
           {"after_runs", static_cast<double>(row.after.runs)}}};
}

size_t ListedRows(const Diff::Table& table, const ReportOptions& options) {
  return options.top == 0 ? table.rows.size() : std::min(table.rows.size(), options.top);
}

std::string JsonOrNull(std::optional<double> number) {
  return number ? JsonValue(*number) : "null";
}

std::string JsonMember(std::string_view key, const std::vector<std::string>& items) {
  return fmt::format(",\n\"{}\": [{}{}]", key, items.empty() ? "" : "\n ",
                     fmt::join(items, ",\n "));
}

std::string DiffRowJson(const Diff::Row& row, DiffTable table) {
  std::string json = R"({"name": )" + JsonString(row.name);
  if (table == DiffTable::kDeviceOps) json += fmt::format(R"(, "kind": "{}")", row.kind);
  json += fmt::format(R"(, "verdict": "{}", "fails_gate": {})", VerdictName(row.verdict, table),
                      row.fails_gate);
  for (const auto& [key, number] : FieldsOf(row, table)) {
    json += fmt::format(R"(, "{}": {})", key, JsonOrNull(number));
  }
  return json += '}';
}

std::string CommonChangeJson(const Diff::Table& table, std::string_view key) {
  const NoiseTest& test = table.common->test;
  const Diff::Verdict verdict = test.direction > 0   ? Diff::kSlower
                                : test.direction < 0 ? Diff::kFaster
                                                     : Diff::kUnchanged;
  return fmt::format(
      R"({{"table": "{}", "verdict": "{}", "fails_gate": {}, "change": {}, "noise": {}}})", key,
      VerdictName(verdict, DiffTable::kScopes), table.common_fails_gate,
      JsonOrNull(Rounded(table.common->change)), JsonOrNull(Rounded(test.margin)));
}

std::string RenderDiffJson(const DiffReport& report, const ReportOptions& options) {
  const Diff& diff = report.diff;
  const std::string_view gate = diff.FailsGate() ? R"("failed")" : R"("passed")";
  std::string json = fmt::format(
      R"({{"schema_version": {}, "incomplete": {}, "figure": "{}", "threshold": {}, "gate": {},)"
      "\n\"narrowing\": {}",
      kDiffSchemaVersion, report.IsIncomplete(), FigureName(diff.options.figure),
      JsonOrNull(Rounded(diff.options.threshold)), diff.options.threshold ? gate : "null",
      NarrowingJson(report.narrowing));
  std::vector<std::string> notices = report.Notices();
  for (std::string& notice : notices) notice = JsonString(notice);
  json += JsonMember("notices", notices);
  for (const DiffBuilder::Side side : {DiffBuilder::kBefore, DiffBuilder::kAfter}) {
    std::vector<std::string> runs;
    for (const DiffRun& run : report.runs[side]) {
      runs.push_back(fmt::format(R"({{"file": {}, "incomplete": {}, "dropped": {}}})",
                                 JsonString(run.file), run.tally.incomplete(), run.tally.dropped));
    }
    json += JsonMember(side == DiffBuilder::kBefore ? "before" : "after", runs);
  }
  std::vector<std::string> medians;
  for (size_t index = 0; index < kDiffTableCount; ++index) {
    const Diff::Table& table = diff.tables[index];
    std::vector<std::string> rows(ListedRows(table, options));
    for (size_t i = 0; i < rows.size(); ++i) {
      rows[i] = DiffRowJson(table.rows[i], static_cast<DiffTable>(index));
    }
    json += JsonMember(kDiffTableKeys[index], rows);
    if (table.common) medians.push_back(CommonChangeJson(table, kDiffTableKeys[index]));
  }
  return json + JsonMember("medians", medians) + "}\n";
}

std::string RenderDiffCsv(const DiffReport& report, const ReportOptions& options) {
  Tally all;
  for (const std::vector<DiffRun>& side : report.runs) {
    for (const DiffRun& run : side) all.Add(run.tally);
  }
  const CsvRowEnd row_end(all, report.narrowing);
  std::string headings = "table,name,kind,figure,verdict,fails_gate";
  for (const auto& [key, number] : FieldsOf({}, {})) headings += fmt::format(",{}", key);
  std::string rows;
  for (size_t index = 0; index < kDiffTableCount; ++index) {
    const auto table = static_cast<DiffTable>(index);
    for (size_t i = 0; i < ListedRows(report.diff.tables[index], options); ++i) {
      const Diff::Row& row = report.diff.tables[index].rows[i];
      rows += fmt::format(
          "{},{},{},{},{},{}", kDiffTableKeys[index], CsvText(row.name), row.kind,
          table == DiffTable::kCounters ? "value" : FigureName(report.diff.options.figure),
          VerdictName(row.verdict, table), row.fails_gate);
      for (const auto& [key, number] : FieldsOf(row, table)) {
        rows += number ? fmt::format(",{}", *number) : ",";
      }
      rows += row_end.fields;
    }
  }
  if (rows.empty() && all.incomplete()) {
    rows.assign(static_cast<size_t>(std::count(headings.begin(), headings.end(), ',')), ',');
    rows += row_end.fields;
  }
  return headings + row_end.headings + rows;
}

}  // namespace

DiffRun::DiffRun(std::string path, const Summary& summary)
    : file(std::move(path)),
      tally(summary.tally),
      notices(ReportNotices(summary, CallTree(summary, nullptr, {}))) {
  if (summary.narrowed.asked.is_set()) notices.erase(notices.begin());  // The diff says it once.
}

bool DiffReport::IsIncomplete() const {
  return std::any_of(runs.begin(), runs.end(), [](const std::vector<DiffRun>& side) {
    return std::any_of(side.begin(), side.end(),
                       [](const DiffRun& run) { return run.tally.incomplete(); });
  });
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

std::string_view FigureName(DiffFigure figure) {
  return kDiffFigures.at(static_cast<size_t>(figure)).first;
}

std::string_view VerdictName(Diff::Verdict verdict, DiffTable table) {
  static constexpr std::array<std::string_view, 5> kNames = {"slower", "faster", "appeared",
                                                             "vanished", "unchanged"};
  if (table == DiffTable::kCounters && verdict <= Diff::kFaster) {
    return verdict == Diff::kSlower ? "higher" : "lower";
  }
  return kNames.at(verdict);
}

std::string RenderDiff(const DiffReport& report, const ReportOptions& options) {
  if (options.format == ReportFormat::kJson) return RenderDiffJson(report, options);
  if (options.format == ReportFormat::kCsv) return RenderDiffCsv(report, options);
  return RenderDiffText(report, options);
}

}  // namespace stint
