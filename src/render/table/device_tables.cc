#include "render/table/device_tables.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "base/text/units.h"

namespace stint {

TextTable OpTable(const std::vector<OpRow>& rows) {
  const bool has_bytes =
      std::any_of(rows.begin(), rows.end(), [](const OpRow& row) { return row.bytes != 0; });
  std::vector<TextTable::Column> columns = {{"Device operation", true},
                                            {"Launched by", true},
                                            {"Kind", false, 3},
                                            {"Calls"},
                                            {"Total"},
                                            {"Min", false, 7},
                                            {"Mean", false, 1},
                                            {"p99", false, 6},
                                            {"Max", false, 5}};
  if (has_bytes) columns.insert(columns.end(), {{"Bytes", false, 4}, {"Bandwidth", false, 2}});

  TextTable table(columns);
  for (const OpRow& row : rows) {
    std::vector<std::string> cells = {row.name, row.scope, std::string(KindName(row.kind)),
                                      FormatCount(row.calls)};
    for (const int64_t ns : {row.sum_ns, row.min_ns, row.mean_ns, row.p99_ns, row.max_ns}) {
      cells.push_back(FormatDuration(ns));
    }
    if (row.bytes != 0) cells.push_back(FormatBytes(row.bytes));
    if (row.bytes != 0 && row.sum_ns != 0) {
      cells.push_back(FormatBytes(BytesPerSecond(row.bytes, row.sum_ns)) + "/s");
    }
    cells.resize(columns.size(), "-");
    table.AddRow(cells);
  }
  return table;
}

TextTable DeviceTable(const std::vector<DeviceStats>& rows) {
  TextTable table({{"Device", true},
                   {"Kernels", false, 3},
                   {"Busy"},
                   {"Idle"},
                   {"Use", false, 4},
                   {"Compute", false, 1},
                   {"Communication", false, 2},
                   {"Overlap", false, 5}});
  for (const DeviceStats& row : rows) {
    table.AddRow({row.device, FormatCount(static_cast<uint64_t>(row.kernel_count)),
                  FormatDuration(row.busy_ns), FormatDuration(row.idle_ns),
                  FormatShare(row.busy_ns, SaturatingAdd(row.busy_ns, row.idle_ns)),
                  FormatDuration(row.compute_busy_ns), FormatDuration(row.comm_busy_ns),
                  FormatDuration(row.comm_compute_overlap_ns)});
  }
  return table;
}

}  // namespace stint
