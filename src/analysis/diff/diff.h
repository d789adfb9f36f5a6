#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/diff/noise_model.h"
#include "analysis/diff/run_figures.h"

namespace stint {

struct DiffOptions {
  DiffFigure figure = DiffFigure::kTotal;
  std::optional<double> threshold;  // A fraction. With one, the diff is a gate.
  int64_t min_change_ns = 0;        // The gate lets smaller changes of time pass.
  bool gates_counters = false;
};

// Its lists are in the order that a report shows them.
struct Diff {
  // For a counter, the first two are a rise and a fall.
  enum Verdict : uint8_t { kSlower, kFaster, kAppeared, kVanished, kInconclusive, kUnchanged };
  // Why a row is inconclusive. With the last, its fastest calls are no slower, but others seem to
  // be.
  enum class Doubt : uint8_t { kNone, kLostEvents, kFolded, kNoise, kSlowCalls };

  struct Side {
    size_t runs = 0;   // That have the row.
    double value = 0;  // Means over runs.
    double calls = 0;
  };

  // The figure as it would be if every call were as fast as its run's fastest.
  struct Fastest {
    double before = 0;
    double after = 0;
    double change = 0;
    NoiseTest test;
  };

  struct Row {
    // Only for a row that both sides have.
    double ChangeLessDrift() const { return test.LessDrift(*change); }

    std::string name;
    std::string_view kind;  // Of a device operation, or of device time.
    Labels by;
    Side before;
    Side after;
    std::optional<double> change;  // A fraction, unless a side lacks the row. Infinite from 0.
    NoiseTest test;
    std::optional<Fastest> fastest;  // Only where the gate had to go by it.
    Verdict verdict = kUnchanged;
    Doubt doubt = Doubt::kNone;
    bool fails_gate = false;
    bool passes_by_fastest = false;  // Then a slowdown of a few calls may have gone unseen.
  };

  struct Table {
    std::vector<Row> rows;
    std::optional<CommonChange> common;
    bool common_fails_gate = false;
  };

  bool FailsGate() const;
  // Whether a gate that did not fail could have missed a slowdown.
  bool IsInconclusive() const;
  size_t CountFailedRows() const;
  // Those that the gate looks at and that are, or may be, on both sides.
  std::vector<const Row*> GatedRows() const;

  DiffOptions options;
  std::array<Table, kDiffTableCount> tables;
};

// Keeps a figure or two for each row of each run, so that only one summary is needed at a time.
class DiffBuilder {
 public:
  enum Side : uint8_t { kBefore, kAfter };

  explicit DiffBuilder(const DiffOptions& options) : options_(options) {}

  void AddRun(Side side, const Summary& summary, size_t ranks = 1);
  // Each side must have a run.
  Diff Compare() const;

 private:
  class Comparison;

  // By side, from the runs that have the row.
  using Series = std::array<std::vector<RunFigures::Row>, 2>;
  struct AllRuns {
    std::map<RunFigures::Key, Series> rows;
    std::array<bool, 2> lacks_events{};
    bool has_folded_names = false;
  };

  DiffOptions options_;
  std::array<size_t, 2> runs_{};
  std::array<size_t, 2> fewest_ranks_{};
  size_t most_ranks_ = 0;
  std::array<AllRuns, kDiffTableCount> tables_;
};

}  // namespace stint
