// What a diff keeps of one run.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "analysis/summary/summary.h"

namespace stint {

enum class DiffFigure : uint8_t {
  kTotal,
  kSelf,
  kGpu,
  kOnCpu,
  kMean,
  kP50,
  kP90,
  kP99,
  kP999,
  kFastest
};
enum class DiffTable : uint8_t { kScopes, kDeviceOps, kCounters, kDeviceTime, kShapes };
inline constexpr size_t kDiffTableCount = 5;

// Whether its rows are of calls, each with a duration.
inline bool HasCalls(DiffTable table) {
  return table != DiffTable::kCounters && table != DiffTable::kDeviceTime;
}
// These tell why a run changed, and no gate goes by them: faster kernels leave a device more idle
// time, and shapes repeat their operators' rows.
inline bool OnlyExplains(DiffTable table) { return table >= DiffTable::kDeviceTime; }

inline bool IsPerCall(DiffFigure figure) { return figure >= DiffFigure::kMean; }

// One table of one run.
struct RunFigures {
  // A name, a kind of device operation or of device time, and a scope's values for --by or an
  // operator's shapes.
  using Key = std::tuple<std::string, std::string_view, Labels>;

  // The mean of the calls that took no longer than a power of two.
  struct MeanUpTo {
    double limit_ns;
    double mean_ns;
  };

  struct Row {
    double value = 0;
    double calls = 0;
    double fastest_ns = 0;  // How long a call takes when nothing else on the machine delays it.
    double grain_ns = 0;    // How finely that is known.
    double median_ns = 0;
    std::vector<MeanUpTo> means;  // Ascending, for each limit that takes in more calls.
  };

  std::map<Key, Row> rows;
  bool lacks_events = false;  // Enough of them to change the figure.
  bool has_folded_names = false;
};

// By DiffTable. Names that differ only in an address share a row.
std::array<RunFigures, kDiffTableCount> FiguresOfRun(const Summary& summary, DiffFigure figure);

}  // namespace stint
