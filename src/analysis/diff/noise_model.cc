#include "analysis/diff/noise_model.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "analysis/diff/statistics.h"

namespace stint {
namespace {

constexpr size_t kFewestSharingRows = 3;  // With fewer, one row's change would move the median.
constexpr double kLeastVariance = 1e-8;   // Of a logarithm: no timing repeats to within 0.01%.
constexpr double kSharedNoiseChance = 0.05;
constexpr double kOutlierChance = 0.002;
constexpr double kMedianVarianceFactor = 1.5;  // A median varies about this much more than a mean.

// The difference of the sides' means, and how far each run is from its own side's.
struct Contrast {
  explicit Contrast(const RunSamples& samples) {
    const double before = MeanOf(samples.before);
    const double after = MeanOf(samples.after);
    difference = after - before;
    for (const double value : samples.before) residuals.push_back(value - before);
    for (const double value : samples.after) residuals.push_back(value - after);
  }

  double difference;
  std::vector<double> residuals;
};

// How many runs there are.
struct RunLayout {
  explicit RunLayout(const RunSamples& samples)
      : degrees(static_cast<double>(samples.before.size() + samples.after.size() - 2)),
        scale(1 / static_cast<double>(samples.before.size()) +
              1 / static_cast<double>(samples.after.size())) {}

  double Variance(const std::vector<double>& residuals) const {
    double sum = 0;
    for (const double residual : residuals) sum += residual * residual;
    return sum / degrees;
  }

  double degrees;
  double scale;  // From a run's variance to that of the difference.
};

RunSamples LogsOf(RunSamples samples) {
  for (double& value : samples.before) value = std::log(value);
  for (double& value : samples.after) value = std::log(value);
  return samples;
}

int DirectionOf(double difference, double margin) {
  return difference > margin ? 1 : difference < -margin ? -1 : 0;
}

// What the median row did in each run, and from side to side.
Contrast MedianContrast(const std::vector<Contrast>& rows) {
  std::vector<double> values(rows.size());
  const auto median = [&](auto pick) {
    std::transform(rows.begin(), rows.end(), values.begin(), pick);
    return MedianOf(values);
  };
  Contrast common = rows.front();
  common.difference = median([](const Contrast& row) { return row.difference; });
  for (size_t run = 0; run < common.residuals.size(); ++run) {
    common.residuals[run] = median([run](const Contrast& row) { return row.residuals[run]; });
  }
  return common;
}

// Without the part that is in `common`, if there is one.
std::vector<double> RowVariances(const std::vector<Contrast>& rows, const RunLayout& layout,
                                 const Contrast* common) {
  std::vector<double> variances;
  for (const Contrast& row : rows) {
    std::vector<double> own = row.residuals;
    for (size_t run = 0; common != nullptr && run < own.size(); ++run) {
      own[run] -= common->residuals[run];
    }
    // A row is among those that the median is of, which hides a little of its noise.
    const double widening = common == nullptr ? 1 : 1 + 1 / static_cast<double>(rows.size());
    variances.push_back(std::max(layout.Variance(own) * widening, kLeastVariance));
  }
  return variances;
}

// Whether the median row varies more than the rows' own noise would make it.
bool SharesNoise(double common_variance, const std::vector<double>& own_variances,
                 const RunLayout& layout) {
  const auto count = static_cast<double>(own_variances.size());
  const double by_chance = kMedianVarianceFactor * MedianOf(own_variances) / count;
  return VarianceRatioTail(common_variance / by_chance, layout.degrees,
                           layout.degrees * (count - 1)) < kSharedNoiseChance;
}

// Fits what the rows' variances have in common, without the few that are far noisier than most.
VariancePrior PriorOfOrdinaryRows(std::vector<double> variances, const RunLayout& layout) {
  constexpr double kRareChance = 1e-9;
  constexpr double kWellKnownDegrees = 1000;
  const double median = MedianOf(variances);
  const auto is_far_above = [&](double variance) {
    return VarianceRatioTail(variance / median, layout.degrees, kWellKnownDegrees) < kRareChance;
  };
  variances.erase(std::remove_if(variances.begin(), variances.end(), is_far_above),
                  variances.end());
  if (variances.size() < kFewestSharingRows) return {};
  return FitVariancePrior(variances, layout.degrees);
}

// Each variance is drawn towards the others as far as they are alike, unless it is far above them.
std::vector<double> RowMargins(const std::vector<double>& variances, const RunLayout& layout,
                               double chance) {
  const VariancePrior prior = PriorOfOrdinaryRows(variances, layout);
  const double degrees = prior.degrees + layout.degrees;
  const double own_quantile = StudentQuantile(chance, layout.degrees);
  const double joint_quantile = StudentQuantile(chance, degrees);
  std::vector<double> margins;
  for (const double own : variances) {
    const bool stands_alone =
        prior.degrees == 0 ||
        VarianceRatioTail(own / prior.variance, layout.degrees, prior.degrees) < kOutlierChance;
    const double joint = (prior.degrees * prior.variance + layout.degrees * own) / degrees;
    margins.push_back(stands_alone ? own_quantile * std::sqrt(own * layout.scale)
                                   : joint_quantile * std::sqrt(joint * layout.scale));
  }
  return margins;
}

}  // namespace

NoiseTest TestAlone(const RunSamples& samples, double chance) {
  const Contrast contrast(samples);
  const RunLayout layout(samples);
  if (layout.degrees == 0) return {DirectionOf(contrast.difference, 0), 0, std::nullopt};
  const double error = std::sqrt(layout.Variance(contrast.residuals) * layout.scale);
  if (error == 0) return {DirectionOf(contrast.difference, 0), 0, 0.0};
  const double margin = StudentQuantile(chance, layout.degrees) * error;
  return {DirectionOf(contrast.difference, margin), 0, margin / std::abs(MeanOf(samples.before))};
}

bool CanTestJointly(const RunSamples& samples) {
  const auto is_positive = [](const std::vector<double>& side) {
    return *std::min_element(side.begin(), side.end()) > 0;
  };
  const auto varies = [](const std::vector<double>& side) {
    return std::adjacent_find(side.begin(), side.end(), std::not_equal_to<>()) != side.end();
  };
  return is_positive(samples.before) && is_positive(samples.after) &&
         (varies(samples.before) || varies(samples.after));
}

JointTest TestJointly(const std::vector<RunSamples>& rows, double row_chance,
                      double common_chance) {
  JointTest result;
  if (rows.empty()) return result;
  const RunLayout layout(rows.front());
  std::vector<Contrast> contrasts;
  contrasts.reserve(rows.size());
  for (const RunSamples& row : rows) contrasts.emplace_back(LogsOf(row));
  std::vector<double> variances = RowVariances(contrasts, layout, nullptr);

  double drift = 0;
  double drift_margin = 0;
  double common_doubt = 0;
  if (rows.size() >= kFewestSharingRows) {
    const Contrast common = MedianContrast(contrasts);
    const double variance = std::max(layout.Variance(common.residuals), kLeastVariance);
    const double margin =
        StudentQuantile(common_chance, layout.degrees) * std::sqrt(variance * layout.scale);
    const int direction = DirectionOf(common.difference, margin);
    result.common = {std::expm1(common.difference), {direction, 0, std::expm1(margin)}};
    if (std::vector<double> own = RowVariances(contrasts, layout, &common);
        SharesNoise(variance, own, layout)) {
      variances = std::move(own);
      // A common change that noise can explain is taken out of every row. One that it cannot is
      // left in, but is known only to within its margin.
      drift = direction == 0 ? common.difference : 0;
      drift_margin = direction == 0 ? margin : 0;
      common_doubt = direction == 0 ? 0 : margin;
    }
  }

  const std::vector<double> margins = RowMargins(variances, layout, row_chance);
  for (size_t row = 0; row < rows.size(); ++row) {
    const double margin = margins[row] + common_doubt;
    result.rows.push_back({DirectionOf(contrasts[row].difference - drift, margin),
                           std::expm1(drift), std::expm1(margin), std::expm1(drift_margin)});
  }
  return result;
}

}  // namespace stint
