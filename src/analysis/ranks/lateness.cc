#include "analysis/ranks/lateness.h"

#include <algorithm>
#include <cmath>

#include "analysis/diff/statistics.h"
#include "base/arithmetic.h"

namespace stint {
namespace {

// That either test picks any rank of a healthy job.
constexpr double kFalseStragglerChance = 0.002;
// The part of the steps' time that stragglers must cost together.
constexpr double kLeastStragglerShare = 0.05;

// Whether a rank is last in more steps than its turn. It suits many ranks, or many steps.
bool IsLastTooOften(uint64_t times, size_t steps, double ranks) {
  if (times < 2) return false;
  // The binomial distribution's tail, through the F distribution.
  const auto hits = static_cast<double>(times);
  const double rest = static_cast<double>(steps) - hits + 1;
  return ranks * VarianceRatioTail(hits * (ranks - 1) / rest, 2 * rest, 2 * hits) <
         kFalseStragglerChance;
}

// Whether a rank's part of each step's delay is steadily above an even share. It suits a few steps
// with a large delay. `all_ns` has each step's delay, by whichever rank.
bool IsSteadilyLate(const std::vector<const Lateness*>& own, const std::vector<double>& all_ns,
                    double ranks) {
  constexpr size_t kFewestSteps = 3;
  if (own.size() < kFewestSteps) return false;
  std::vector<double> excess_ns(all_ns.size());
  for (size_t step = 0; step < all_ns.size(); ++step) excess_ns[step] = -all_ns[step] / ranks;
  for (const Lateness* each : own) excess_ns[each->step] += static_cast<double>(each->ns);
  const double mean_ns = MeanOf(excess_ns);
  double squares = 0;
  for (const double ns : excess_ns) squares += (ns - mean_ns) * (ns - mean_ns);
  const auto steps = static_cast<double>(excess_ns.size());
  return mean_ns > StudentQuantile(kFalseStragglerChance / ranks, steps - 1) *
                       std::sqrt(squares / (steps - 1) / steps);
}

// Their worst step is left out, since a warm-up or a single stall makes no straggler.
bool DoStragglersMatter(const std::vector<Lateness>& lateness, const Arrivals& arrivals) {
  std::vector<double> late_ns(arrivals.steps.size());
  for (const Lateness& each : lateness) {
    if (arrivals.ranks[each.rank].is_often_late) late_ns[each.step] += static_cast<double>(each.ns);
  }
  const auto worst = std::max_element(late_ns.begin(), late_ns.end());
  double margin_ns = 0;
  for (size_t step = 0; step < late_ns.size(); ++step) {
    if (&late_ns[step] == &*worst) continue;
    margin_ns +=
        late_ns[step] - kLeastStragglerShare * static_cast<double>(arrivals.steps[step].ns);
  }
  return margin_ns > 0;
}

}  // namespace

void MarkStragglers(const std::vector<Lateness>& lateness, Arrivals& arrivals) {
  std::vector<double> all_ns(arrivals.steps.size());
  std::vector<std::vector<const Lateness*>> by_rank(arrivals.ranks.size());
  for (const Lateness& each : lateness) {
    Arrivals::Rank& rank = arrivals.ranks[each.rank];
    rank.late_ns = SaturatingAdd(rank.late_ns, each.ns);
    if (arrivals.steps[each.step].last_rank == rank.rank) ++rank.last_in_steps;
    all_ns[each.step] += static_cast<double>(each.ns);
    by_rank[each.rank].push_back(&each);
  }
  const auto ranks = static_cast<double>(arrivals.ranks.size());
  for (size_t index = 0; index < by_rank.size(); ++index) {
    Arrivals::Rank& rank = arrivals.ranks[index];
    rank.is_often_late = IsLastTooOften(rank.last_in_steps, all_ns.size(), ranks) ||
                         IsSteadilyLate(by_rank[index], all_ns, ranks);
  }
  if (!DoStragglersMatter(lateness, arrivals)) return;
  for (Arrivals::Rank& rank : arrivals.ranks) rank.is_straggler = rank.is_often_late;
}

}  // namespace stint
