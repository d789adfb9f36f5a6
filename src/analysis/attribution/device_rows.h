// The tables of device work.
#pragma once

#include <stint/device_op.h>
#include <stint/report_options.h>

#include <string>
#include <vector>

#include "analysis/summary/summary.h"

namespace stint {

struct OpRow : DeviceOpStats {
  // Who launched them, in a row that does not add up all launchers. It may be a label in brackets.
  std::string scope;
};

// A row for each name and kind, or for each launching scope of those too, sorted and not trimmed.
std::vector<OpRow> OpRows(const Summary& summary, SortKey sort, bool by_launcher);

// In the order of their numbers.
std::vector<DeviceStats> DeviceRows(const Summary& summary);

// Kernels, copies and sets that count for their device and for no scope.
OpTotals UnattributedWork(const Summary& summary);

// 0 if there are no bytes or no time.
int64_t BytesPerSecond(int64_t bytes, int64_t duration_ns);

}  // namespace stint
