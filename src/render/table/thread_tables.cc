// The tables of single calls: what threads were doing at a recording's end, or a window's edge.

#include "render/table/summary_tables.h"

namespace stint {
namespace {

// The rows of a list that the summary holds, and the columns that all three tables open with.
template <typename Call, typename GetName>
Table ListCalls(const std::vector<Call>& calls, size_t most, std::string_view heading,
                GetName name_of) {
  const size_t listed = std::min(calls.size(), most);
  Table table(listed, calls.size() - listed);
  table.Add("name", [&calls, name_of](size_t row) { return name_of(calls[row]); })
      .Show(heading, Column::kName);
  table.Add("thread_id", [&calls](size_t row) { return calls[row].thread.id; });
  table.Add("thread", [&calls](size_t row) { return calls[row].thread.name; })
      .Show("Thread", Column::kName);
  return table;
}

template <typename Call>
Column& AddCallTime(Table& table, std::string_view key, const std::vector<Call>& calls,
                    int64_t Call::*time, std::string_view heading) {
  return table.Add(key, [&calls, time](size_t row) { return calls[row].*time; })
      .Show(heading, Column::kTime);
}

}  // namespace

// CSV has this table and the next as one.
Table UnfinishedTable(const Summary& summary, size_t most) {
  using Call = Summary::Unfinished;
  Table table = ListCalls(summary.unfinished, most, "Unfinished scope",
                          [&summary](const Call& call) { return summary.sites()[call.site].name; });
  AddCallTime(table, "open_ns", summary.unfinished, &Call::open_ns, "Open for").NotIn(Column::kCsv);
  table.AddConstant("unfinished", true).OnlyIn(Column::kCsv);
  AddCallTime(table, "duration_ns", summary.unfinished, &Call::open_ns, "").OnlyIn(Column::kCsv);
  table.AddConstant("ago_ns", 0).OnlyIn(Column::kCsv);
  return table;
}

Table LastCallTable(const Summary& summary, size_t most) {
  using Call = Summary::LastCall;
  Table table = ListCalls(summary.last_calls, most, "Last call",
                          [&summary](const Call& call) { return summary.sites()[call.site].name; });
  table.AddConstant("unfinished", false).OnlyIn(Column::kCsv);
  AddCallTime(table, "duration_ns", summary.last_calls, &Call::duration_ns, "Took");
  AddCallTime(table, "ago_ns", summary.last_calls, &Call::ago_ns, "Before the end");
  return table;
}

Table EdgeCallTable(const Summary& summary, size_t most) {
  using Call = Narrowed::EdgeCall;
  const std::vector<Call>& calls = summary.narrowed.edge_calls;
  Table table =
      ListCalls(calls, most, "Partly in the window", [](const Call& call) { return call.name; });
  table.omitted = summary.narrowed.edge_call_count - table.rows;  // The list itself has a cap.
  AddCallTime(table, "inside_ns", calls, &Call::inside_ns, "Inside");
  AddCallTime(table, "duration_ns", calls, &Call::duration_ns, "Took");
  return table;
}

}  // namespace stint
