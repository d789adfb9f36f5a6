// The tables of single calls: what threads were doing at a recording's end, or a window's edge.

#include "render/table/summary_tables.h"
#include "trace/model/argument_text.h"
#include "trace/model/request.h"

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

template <typename Call>
void AddCallArguments(Table& table, const std::vector<Call>& calls) {
  const auto has_any = [](const Call& call) { return !call.args.empty(); };
  if (std::none_of(calls.begin(), calls.end(), has_any)) return;
  table.Add("args", [&calls](size_t row) { return &calls[row].args; }).NotIn(Column::kPage);
  table.style = [&calls](size_t row) {
    RowStyle style;
    style.note = DescribeCall(calls[row].args);
    return style;
  };
}

// For each, how many others are around it, up to what is worth indenting.
std::vector<size_t> DepthsOf(const std::vector<Summary::Unfinished>& scopes) {
  constexpr size_t kDeepest = 16;
  std::vector<size_t> depths(scopes.size());
  for (size_t i = 0, depth = 0; i < scopes.size(); ++i) {
    if (i != 0 && scopes[i].thread.id != scopes[i - 1].thread.id) depth = 0;
    if (!scopes[i].is_detached) depths[i] = std::min(depth++, kDeepest);
  }
  return depths;
}

}  // namespace

// CSV has this table and the next as one.
Table UnfinishedTable(const Summary& summary, size_t most) {
  using Call = Summary::Unfinished;
  // Requests come last, or a full queue would crowd out the threads that are stuck. The columns
  // borrow this list, and the style keeps it alive.
  const auto calls = std::make_shared<std::vector<Call>>(summary.unfinished);
  std::stable_partition(calls->begin(), calls->end(), [&summary](const Call& call) {
    return !IsRequest(summary.sites()[call.site]);
  });
  Table table = ListCalls(*calls, most, "Unfinished scope",
                          [&summary](const Call& call) { return summary.sites()[call.site].name; });
  AddCallTime(table, "open_ns", *calls, &Call::open_ns, "Open for").NotIn(Column::kCsv);
  table.AddConstant("unfinished", true).OnlyIn(Column::kCsv);
  AddCallTime(table, "duration_ns", *calls, &Call::open_ns, "").OnlyIn(Column::kCsv);
  table.AddConstant("ago_ns", 0).OnlyIn(Column::kCsv);
  AddCallArguments(table, *calls);
  table.style = [calls, depths = DepthsOf(*calls), with_note = table.style](size_t row) {
    RowStyle style = with_note(row);
    style.depth = depths[row];
    return style;
  };
  return table;
}

Table LastCallTable(const Summary& summary, size_t most) {
  using Call = Summary::LastCall;
  Table table = ListCalls(summary.last_calls, most, "Last call",
                          [&summary](const Call& call) { return summary.sites()[call.site].name; });
  table.AddConstant("unfinished", false).OnlyIn(Column::kCsv);
  AddCallTime(table, "duration_ns", summary.last_calls, &Call::duration_ns, "Took");
  AddCallTime(table, "ago_ns", summary.last_calls, &Call::ago_ns, "Before the end");
  AddCallArguments(table, summary.last_calls);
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
