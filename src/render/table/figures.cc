#include "render/table/figures.h"

#include <fmt/core.h>

#include "base/text/units.h"

namespace stint {

std::string ShareFigure(int64_t part, int64_t whole) {
  constexpr int64_t kScale = 1'000'000;
  const int64_t scaled = whole <= 0 ? 0 : ScaledRatio(part, whole, kScale);
  return fmt::format("{}.{:06}", scaled / kScale, scaled % kScale);
}

std::array<std::pair<std::string_view, double>, 6> MetricFigures(const MetricData& data) {
  return {{{"sum", data.sum},
           {"min", data.AllTimePercentile(0)},
           {"max", data.AllTimePercentile(1)},
           {"p50", data.AllTimePercentile(0.5)},
           {"p90", data.AllTimePercentile(0.9)},
           {"p99", data.AllTimePercentile(0.99)}}};
}

std::string_view UnitName(MetricUnit unit) {
  return unit == MetricUnit::kTime ? "ns" : unit == MetricUnit::kBytes ? "bytes" : "";
}

std::vector<MemoryRow> MemoryRows(const Summary& summary) {
  std::vector<MemoryRow> rows;
  for (const auto& [place, totals] : summary.memory()) {
    for (const MemoryRow& row : {MemoryRow{place, "allocated", &totals.allocated},
                                 MemoryRow{place, "reserved", &totals.reserved}}) {
      if (row.flow->allocations != 0 || row.flow->frees != 0) rows.push_back(row);
    }
  }
  return rows;
}

}  // namespace stint
