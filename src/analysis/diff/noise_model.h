// Tells changes from the noise between runs. docs/comparing.md explains the method.
#pragma once

#include <optional>
#include <vector>

namespace stint {

// One figure in each run of each side. Neither side is empty.
struct RunSamples {
  std::vector<double> before;
  std::vector<double> after;
};

// Changes are fractions: 0.2 is 20% more.
struct NoiseTest {
  double LessDrift(double change) const { return (change - drift) / (1 + drift); }

  int direction = 0;  // 1 for a rise beyond the noise, -1 for such a fall.
  double drift = 0;   // The change that is put down to noise in whole runs.
  // How much of a rise, beyond the drift, noise could explain. Unknown with one run a side.
  std::optional<double> margin;
  double drift_margin = 0;  // How much of a rise in all rows would have been taken for drift.
};

// The change of the median row.
struct CommonChange {
  double change = 0;
  NoiseTest test;
};

struct JointTest {
  std::vector<NoiseTest> rows;
  std::optional<CommonChange> common;  // None with fewer than three rows.
};

// Each chance is that of taking noise for a rise.
NoiseTest TestAlone(const RunSamples& samples, double chance);

// Whether a row that has a figure in every run can be tested with others: it is positive, and it
// varies.
bool CanTestJointly(const RunSamples& samples);
// Tests rows of the same runs together, so that each one's noise is estimated from them all.
JointTest TestJointly(const std::vector<RunSamples>& rows, double row_chance, double common_chance);

}  // namespace stint
