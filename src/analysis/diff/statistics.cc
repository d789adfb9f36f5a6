#include "analysis/diff/statistics.h"

#include <algorithm>
#include <boost/math/distributions/fisher_f.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <boost/math/special_functions/digamma.hpp>
#include <boost/math/special_functions/trigamma.hpp>
#include <boost/math/tools/roots.hpp>
#include <cmath>

namespace stint {

using boost::math::digamma;
using boost::math::trigamma;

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
  if (std::isinf(ratio)) return 0;
  return cdf(complement(boost::math::fisher_f(degrees_above, degrees_below), ratio));
}

double StudentQuantile(double chance, double degrees) {
  return quantile(complement(boost::math::students_t(degrees), chance));
}

VariancePrior FitVariancePrior(const std::vector<double>& variances, double degrees) {
  // More would change nothing.
  constexpr double kMostDegrees = 2000;
  const auto others = static_cast<double>(variances.size() - 1);
  std::vector<double> logs(variances.size());
  std::transform(variances.begin(), variances.end(), logs.begin(),
                 [](double variance) { return std::log(variance); });
  const double centre = MeanOf(logs);
  double spread = 0;
  for (const double each : logs) spread += (each - centre) * (each - centre) / others;

  // Sampling alone would spread them this much. The rest is how the true variances differ.
  const double excess = spread - trigamma(degrees / 2);
  const double most = std::min(others * degrees, kMostDegrees);
  if (excess <= trigamma(most / 2)) return {MeanOf(variances), most};
  const double half =
      boost::math::tools::bisect([excess](double x) { return trigamma(x) - excess; }, 1e-6,
                                 most / 2, boost::math::tools::eps_tolerance<double>())
          .second;
  const auto bias = [](double x) { return digamma(x) - std::log(x); };
  return {std::exp(centre - bias(degrees / 2) + bias(half)), 2 * half};
}

}  // namespace stint
