#include "analysis/diff/statistics.h"

#include <algorithm>
#include <cmath>

namespace stint {
namespace {

constexpr double kSeriesStart = 10;  // From here on, the asymptotic series below are good to 1e-8.

// std::lgamma writes to a global.
double LogGamma(double x) {
  int sign = 0;
  return lgamma_r(x, &sign);
}

double Digamma(double x) {
  double sum = 0;
  while (x < kSeriesStart) sum -= 1 / x++;
  return sum + std::log(x) - 1 / (2 * x) - 1 / (12 * x * x) + 1 / (120 * std::pow(x, 4));
}

double Trigamma(double x) {
  double sum = 0;
  while (x < kSeriesStart) sum += std::pow(x++, -2);
  return sum + 1 / x + 1 / (2 * x * x) + 1 / (6 * std::pow(x, 3)) - 1 / (30 * std::pow(x, 5));
}

// The regularised incomplete beta function as a hypergeometric series, whose terms shrink from the
// first if x is below the distribution's mean.
double BetaSeries(double x, double a, double b) {
  if (x <= 0) return 0;
  double sum = 0;
  double term = 1;
  for (int n = 0; term > sum * 1e-14; ++n) {
    sum += term;
    term *= x * (a + b + n) / (a + 1 + n);
  }
  const double log_beta = LogGamma(a) + LogGamma(b) - LogGamma(a + b);
  return std::exp(a * std::log(x) + b * std::log1p(-x) - log_beta) * sum / a;
}

double IncompleteBeta(double x, double a, double b) {
  return x < a / (a + b) ? BetaSeries(x, a, b) : 1 - BetaSeries(1 - x, b, a);
}

// Where a falling function of positive numbers comes down to `target`, or the nearer bound.
template <typename Function>
double SolveFalling(Function function, double target, double low, double high) {
  while (high > low * (1 + 1e-9)) {
    const double middle = std::sqrt(low * high);
    (function(middle) > target ? low : high) = middle;
  }
  return high;
}

}  // namespace

double MeanOf(const std::vector<double>& values) {
  // Relative to the first, so that equal values have exactly that mean.
  double sum = 0;
  for (const double value : values) sum += value - values.front();
  return values.front() + sum / static_cast<double>(values.size());
}

double MedianOf(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

double VarianceRatioTail(double ratio, double degrees_above, double degrees_below) {
  return IncompleteBeta(degrees_below / (degrees_below + degrees_above * ratio), degrees_below / 2,
                        degrees_above / 2);
}

double StudentQuantile(double chance, double degrees) {
  const auto tail = [degrees](double t) { return VarianceRatioTail(t * t, 1, degrees) / 2; };
  return SolveFalling(tail, chance, 1e-3, 1e12);
}

VariancePrior FitVariancePrior(const std::vector<double>& variances, double degrees) {
  // More would change nothing, and slow the series down.
  constexpr double kMostDegrees = 2000;
  const auto others = static_cast<double>(variances.size() - 1);
  std::vector<double> logs(variances.size());
  std::transform(variances.begin(), variances.end(), logs.begin(),
                 [](double variance) { return std::log(variance); });
  const double centre = MeanOf(logs);
  double spread = 0;
  for (const double each : logs) spread += (each - centre) * (each - centre) / others;

  // Sampling alone would spread them this much. The rest is how the true variances differ.
  const double excess = spread - Trigamma(degrees / 2);
  const double most = std::min(others * degrees, kMostDegrees);
  if (excess <= Trigamma(most / 2)) return {MeanOf(variances), most};
  const double half = SolveFalling(Trigamma, excess, 1e-3, most / 2);
  const auto bias = [](double x) { return Digamma(x) - std::log(x); };
  return {std::exp(centre - bias(degrees / 2) + bias(half)), 2 * half};
}

}  // namespace stint
