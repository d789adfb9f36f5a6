#include "model/event_checks.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <sstream>
#include <vector>

#include "model/reference.h"
#include "support/files.h"
#include "support/json.h"
#include "support/perfetto_trace.h"

namespace stint::test {
namespace {

using Rows = std::multiset<std::string>;

template <typename... Fields>
std::string RowOf(const Fields&... fields) {
  std::ostringstream row;
  ((row << fields << '|'), ...);
  return row.str();
}

// It shows only where they differ.
void ExpectSameRows(const char* what, const Rows& actual, const Rows& expected) {
  std::vector<std::string> extra;
  std::vector<std::string> missing;
  std::set_difference(actual.begin(), actual.end(), expected.begin(), expected.end(),
                      std::back_inserter(extra));
  std::set_difference(expected.begin(), expected.end(), actual.begin(), actual.end(),
                      std::back_inserter(missing));
  EXPECT_EQ(extra, missing) << what;
}

// Only the last column, which is not compared, can have a comma.
std::vector<std::string> ColumnsOf(std::string line) {
  line.erase(std::remove(line.begin(), line.end(), '"'), line.end());
  std::istringstream stream(line);
  std::vector<std::string> columns;
  for (std::string column; std::getline(stream, column, ',');) columns.push_back(column);
  return columns;
}

// Just where a thread's oldest chunk opens is not the program's to know. A scope that may have been
// open there must never have more self time than it really had.
void TakeKnownSelfTimes(const std::map<int64_t, const Span*>& spans, const History& whole,
                        History& kept) {
  std::map<int64_t, int64_t> true_self_ns;
  for (const PlacedCall& call : Place(whole)) true_self_ns[call.begin.ns] = call.self_ns;
  std::map<std::string, int64_t> first_leave_ns;
  for (const Call& call : kept.calls) {
    const int64_t ns = call.LeavesThread() ? call.LeavesThread()->ns : whole.end_ns;
    int64_t& first_ns = first_leave_ns.emplace(call.thread, ns).first->second;
    first_ns = std::min(first_ns, ns);
  }
  for (Call& call : kept.calls) {
    if (kept.calls.size() == whole.calls.size() || call.begin.ns > first_leave_ns[call.thread])
      continue;
    call.known_self_ns = spans.at(call.begin.ns)->self_ns;
    EXPECT_GE(*call.known_self_ns, 0);
    EXPECT_LE(*call.known_self_ns, true_self_ns[call.begin.ns]) << call.begin.ns;
  }
}

}  // namespace

History KeptIn(const Profile& profile, const History& whole) {
  std::map<int64_t, const Span*> spans;
  for (const Span& span : profile.Spans()) spans[span.begin_ns] = &span;
  History kept = whole;
  kept.calls.clear();
  for (const Call& call : whole.calls) {
    const auto span = spans.find(call.begin.ns);
    if (span == spans.end()) continue;
    Call& own = kept.calls.emplace_back(call);
    // Detach() may find no room, and a ring may overwrite the first half of an instant.
    if (!span->second->detached) own.detach.reset();
    own.is_instant &= span->second->instant;
    if (span->second->thread != "(other)") continue;
    // A ring has overwritten all that its own thread recorded of it.
    own.thread = "(other)";
    own.detach = own.begin;
    own.began_under_special = false;
    own.shapes.clear();
  }
  if (!profile.incomplete()) TakeKnownSelfTimes(spans, whole, kept);
  ReportOptions as_json;
  as_json.format = ReportFormat::kJson;
  kept.overwritten_ns =
      Json::Parse(profile.Report(as_json))["recording"]["covered_from_ns"].integer;
  kept.dropped = whole.calls.size() - kept.calls.size();
  return kept;
}

void ExpectOnlyOldestLost(const History& kept, const History& whole) {
  std::set<int64_t> kept_begins;
  std::map<std::string, int64_t> first_kept_end;
  for (const Call& call : kept.calls) {
    kept_begins.insert(call.begin.ns);
    if (call.detach || !call.end) continue;
    int64_t& first_ns = first_kept_end.emplace(call.thread, call.end->ns).first->second;
    first_ns = std::min(first_ns, call.end->ns);
  }
  for (const Call& call : whole.calls) {
    if (call.detach || kept_begins.count(call.begin.ns) != 0) continue;
    ASSERT_TRUE(call.end) << "an open scope was lost: " << call.begin.ns;
    if (const auto first = first_kept_end.find(call.thread); first != first_kept_end.end()) {
      ASSERT_LE(call.end->ns, first->second);
    }
  }
}

void ExpectSpans(const Profile& profile, const History& history) {
  Rows actual;
  for (const Span& span : profile.Spans()) {
    actual.insert(
        RowOf(span.thread, span.name, NameOf(span.type), NameOf(span.role), span.begin_ns,
              span.cpu_ns, span.self_ns, span.instant, span.detached, span.unfinished,
              span.parent == nullptr ? "" : RowOf(span.parent->name, span.parent->begin_ns)));
  }
  Rows expected;
  for (const PlacedCall& call : Place(history)) {
    expected.insert(
        RowOf(call.thread, call.name, NameOf(call.type), NameOf(call.role), call.begin.ns,
              call.duration_ns, call.self_ns, call.is_instant, call.detach.has_value(), !call.end,
              call.parent == nullptr ? "" : RowOf(call.parent->name, call.parent->begin.ns)));
  }
  ExpectSameRows("spans", actual, expected);
}

void ExpectArguments(const Profile& profile, const History& history) {
  Rows actual;
  for (const Span& span : profile.Spans()) {
    if (span.args.count("text") != 0)
      actual.insert(RowOf(span.name, span.begin_ns, std::get<std::string>(span.args.at("text"))));
  }
  Rows expected;
  for (const Call& call : history.calls) {
    if (!call.text.empty()) expected.insert(RowOf(call.name, call.begin.ns, call.text));
  }
  ExpectSameRows("arguments", actual, expected);
}

void ExpectPerfettoSlices(const std::string& bytes, const History& history) {
  const PerfettoTrace trace = PerfettoTrace::Parse(bytes);
  Rows actual;
  for (const PerfettoTrace::Slice& slice : trace.slices) {
    if (slice.name == "[memory]" || slice.category == "Notice") continue;
    actual.insert(RowOf(slice.name, slice.category, slice.begin_ns, slice.duration_ns));
  }
  Rows expected;
  for (const PlacedCall& call : Place(history)) {
    expected.insert(
        RowOf(call.name, NameOf(call.type), call.begin.ns, call.end ? call.duration_ns : -1));
  }
  ExpectSameRows("Perfetto", actual, expected);
}

void ExpectEventTable(const std::string& csv, const History& history) {
  const std::vector<std::string> lines = Lines(csv);
  const std::vector<std::string> header = ColumnsOf(lines.at(0));
  std::map<std::string, std::map<std::string, std::string>> rows_by_id;
  for (size_t line = 1; line < lines.size(); ++line) {
    const std::vector<std::string> columns = ColumnsOf(lines[line]);
    if (columns.at(3) == "notice") continue;
    for (size_t i = 0; i < header.size(); ++i) rows_by_id[columns[0]][header[i]] = columns.at(i);
  }
  Rows actual;
  for (auto& [id, row] : rows_by_id) {
    const std::string& parent = row["parent_id"];
    actual.insert(RowOf(row["kind"], row["thread"], row["name"], row["type"], row["depth"],
                        row["begin_ns"], parent.empty() ? "" : rows_by_id.at(parent)["begin_ns"],
                        RowOf(row["end_ns"], row["duration_ns"], row["self_ns"])));
  }
  Rows expected;
  for (const PlacedCall& call : Place(history)) {
    const char* const kind = call.end ? "scope" : "unfinished";
    expected.insert(RowOf(call.is_instant ? "instant" : kind, call.thread, call.name,
                          NameOf(call.type), call.Path(/*merges_threads=*/false).size() - 1,
                          call.begin.ns,
                          call.parent == nullptr ? "" : std::to_string(call.parent->begin.ns),
                          call.end ? RowOf(call.end->ns, call.duration_ns, call.self_ns) : "|||"));
  }
  ExpectSameRows("event table", actual, expected);
}

// Paths that differ only in types or roles have a line each, which readers add up.
void ExpectFoldedStacks(const std::string& text, const History& history, bool is_incomplete) {
  std::map<std::string, int64_t> actual;
  for (const std::string& line : Lines(text)) {
    const size_t space = line.rfind(' ');
    const int64_t self_ns = std::stoll(line.substr(space));
    if (self_ns != 0) actual[line.substr(0, space) + ";"] += self_ns;
  }
  std::map<std::string, int64_t> expected;
  for (const PlacedCall& call : Place(history)) {
    std::string stack = is_incomplete ? "(incomplete recording);" : "";
    for (const Call* step : call.Path(/*merges_threads=*/true)) stack += step->name + ";";
    if (call.end && call.self_ns != 0) expected[stack] += call.self_ns;
  }
  const auto rows_of = [](const std::map<std::string, int64_t>& stacks) {
    Rows rows;
    for (const auto& [stack, self_ns] : stacks) rows.insert(RowOf(stack, self_ns));
    return rows;
  };
  ExpectSameRows("folded stacks", rows_of(actual), rows_of(expected));
}

}  // namespace stint::test
