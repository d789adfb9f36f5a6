// The distributions that a diff's tests need.
#pragma once

#include <vector>

namespace stint {

// Neither takes an empty list.
double MeanOf(const std::vector<double>& values);
double MedianOf(std::vector<double> values);

// The chance that an F-distributed ratio of two variances is above `ratio`.
double VarianceRatioTail(double ratio, double degrees_above, double degrees_below);

// The value that Student's t is above with this chance, which must be less than a half.
double StudentQuantile(double chance, double degrees);

// What variances have in common: it is worth `degrees` observations of `variance` to each.
struct VariancePrior {
  double variance = 0;
  double degrees = 0;
};

// Fits a scaled inverse chi-squared distribution to two or more positive sample variances, by the
// moments of their logarithms. The more alike they are, the more degrees of freedom it has.
VariancePrior FitVariancePrior(const std::vector<double>& variances, double degrees);

}  // namespace stint
