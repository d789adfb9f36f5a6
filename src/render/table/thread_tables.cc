#include "render/table/thread_tables.h"

#include "base/text/units.h"

namespace stint {

TextTable UnfinishedTable(const Summary& summary, size_t rows) {
  TextTable table({{"Unfinished scope", true}, {"Thread", true}, {"Open for"}});
  for (size_t i = 0; i < rows; ++i) {
    const Summary::Unfinished& scope = summary.unfinished[i];
    table.AddRow({std::string(summary.sites()[scope.site].name), scope.thread.name,
                  FormatDuration(scope.open_ns)});
  }
  return table;
}

TextTable LastCallTable(const Summary& summary, size_t rows) {
  TextTable table({{"Last call", true}, {"Thread", true}, {"Took"}, {"Before the end"}});
  for (size_t i = 0; i < rows; ++i) {
    const Summary::LastCall& call = summary.last_calls[i];
    table.AddRow({std::string(summary.sites()[call.site].name), call.thread.name,
                  FormatDuration(call.duration_ns), FormatDuration(call.ago_ns)});
  }
  return table;
}

TextTable EdgeCallTable(const Summary& summary, size_t rows) {
  TextTable table({{"Partly in the window", true}, {"Thread", true}, {"Inside"}, {"Took"}});
  for (size_t i = 0; i < rows; ++i) {
    const Narrowed::EdgeCall& call = summary.narrowed.edge_calls[i];
    table.AddRow({call.name, call.thread.name, FormatDuration(call.inside_ns),
                  FormatDuration(call.duration_ns)});
  }
  return table;
}

}  // namespace stint
