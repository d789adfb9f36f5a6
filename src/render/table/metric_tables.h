// The text report's tables of counters and metrics.
#pragma once

#include "render/text/text_table.h"
#include "trace/model/readings.h"

namespace stint {

TextTable CounterTable(const Readings& readings);
TextTable MetricTable(const Readings& readings);

}  // namespace stint
