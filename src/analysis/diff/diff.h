#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "analysis/diff/noise_model.h"
#include "analysis/summary/summary.h"

namespace stint {

enum class DiffFigure : uint8_t { kTotal, kSelf, kGpu, kMean, kP50, kP90, kP99 };
enum class DiffTable : uint8_t { kScopes, kDeviceOps, kCounters };
inline constexpr size_t kDiffTableCount = 3;

struct DiffOptions {
  DiffFigure figure = DiffFigure::kTotal;
  std::optional<double> threshold;  // A fraction. With one, the diff is a gate.
  int64_t min_change_ns = 0;        // The gate lets smaller changes of time pass.
  bool gates_counters = false;
};

// Its lists are in the order that a report shows them.
struct Diff {
  // For a counter, the first two are a rise and a fall.
  enum Verdict : uint8_t { kSlower, kFaster, kAppeared, kVanished, kUnchanged };

  struct Side {
    size_t runs = 0;   // That have the row.
    double value = 0;  // Means over runs.
    double calls = 0;
  };

  struct Row {
    // Only for a row that both sides have.
    double ChangeLessDrift() const { return (*change - test.drift) / (1 + test.drift); }

    std::string name;
    std::string_view kind;  // Of a device operation.
    Side before;
    Side after;
    std::optional<double> change;  // A fraction, unless a side lacks the row. Infinite from 0.
    NoiseTest test;
    Verdict verdict = kUnchanged;
    bool fails_gate = false;
  };

  struct Table {
    std::vector<Row> rows;
    std::optional<CommonChange> common;
    bool common_fails_gate = false;
  };

  bool FailsGate() const;
  size_t CountFailedRows() const;
  // Whether any row that the gate looks at is on both sides.
  bool HasGatedRow() const;

  DiffOptions options;
  std::array<Table, kDiffTableCount> tables;
};

// Keeps a figure or two for each row of each run, so that only one summary is needed at a time.
class DiffBuilder {
 public:
  enum Side : uint8_t { kBefore, kAfter };

  explicit DiffBuilder(const DiffOptions& options) : options_(options) {}

  void AddRun(Side side, const Summary& summary);
  // Each side must have a run.
  Diff Compare() const;

 private:
  // From the runs that have the row.
  struct Series {
    std::array<std::vector<double>, 2> values;
    std::array<double, 2> calls{};
  };
  using SeriesByRow = std::map<std::pair<std::string, std::string_view>, Series>;

  Diff::Table CompareTable(DiffTable table, double row_chance, double common_chance) const;
  RunSamples SamplesOf(DiffTable table, const Series& series) const;
  void Judge(DiffTable table, Diff::Row& row) const;

  DiffOptions options_;
  std::array<size_t, 2> runs_{};
  std::array<SeriesByRow, kDiffTableCount> tables_;
};

}  // namespace stint
