#include "analysis/ranks/call_matching.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "base/arithmetic.h"

namespace stint {
namespace {

using StayList = std::vector<Stay>;

int64_t TimeBetween(int64_t a, int64_t b) { return std::max(Elapsed(a, b), Elapsed(b, a)); }
int64_t BeginOfStay(const Stay& stay) { return SaturatingAdd(stay.end_ns, -stay.ns); }

size_t FirstEndingFrom(const StayList& stays, int64_t time_ns) {
  const auto first = std::partition_point(
      stays.begin(), stays.end(), [time_ns](const Stay& stay) { return stay.end_ns < time_ns; });
  return static_cast<size_t>(first - stays.begin());
}

int64_t SortedElement(std::vector<int64_t> values, size_t index) {
  std::nth_element(values.begin(), values.begin() + static_cast<ptrdiff_t>(index), values.end());
  return values[index];
}

struct ClockFit {
  int64_t offset_ns = 0;
  int64_t slack_ns = 0;  // Ends that are this close are taken to be together.
};

// Fits the clocks on the first calls that both lists could have.
class ClockFitter {
 public:
  ClockFitter(const StayList& known, const StayList& own) : known_(known) {
    constexpr size_t kMostProbes = 48;
    for (size_t i = FirstEndingFrom(own, BeginOfStay(known.front()));
         i < own.size() && probes_.size() < kMostProbes &&
         BeginOfStay(own[i]) <= known.back().end_ns;
         ++i) {
      probes_.push_back(own[i].end_ns);
    }
  }

  ClockFit Fit() const {
    if (probes_.size() < 2) return {};
    std::vector<int64_t> gaps;
    for (size_t i = 1; i < probes_.size(); ++i) gaps.push_back(Elapsed(probes_[i - 1], probes_[i]));
    const int64_t gap_ns = SortedElement(gaps, gaps.size() / 2);
    const auto with_slack = [gap_ns](int64_t offset_ns, int64_t misfit_ns) {
      return ClockFit{offset_ns, std::max(std::min(misfit_ns, gap_ns / 16) * 4, gap_ns / 64)};
    };
    // The usual case. It takes only a third of the calls, as either rank may have lost many.
    const int64_t misfit_ns = SortedElement(Misfits(0), probes_.size() / 3);
    if (misfit_ns <= gap_ns / 16) return with_slack(0, misfit_ns);

    constexpr size_t kFewestProbesToSearch = 12;  // Fewer could line up by chance.
    if (probes_.size() < kFewestProbesToSearch) return {};
    const auto [offset_ns, least_ns] = Search();
    return least_ns <= gap_ns / 8 ? with_slack(offset_ns, least_ns) : ClockFit();
  }

 private:
  // How far each probe is from the nearest known end.
  std::vector<int64_t> Misfits(int64_t offset_ns) const {
    std::vector<int64_t> misfits;
    misfits.reserve(probes_.size());
    for (const int64_t probe_ns : probes_) {
      const int64_t end_ns = WrappingAdd(probe_ns, offset_ns);
      const size_t after = std::min(FirstEndingFrom(known_, end_ns), known_.size() - 1);
      misfits.push_back(std::min(TimeBetween(known_[after].end_ns, end_ns),
                                 TimeBetween(known_[after == 0 ? 0 : after - 1].end_ns, end_ns)));
    }
    return misfits;
  }

  // Steps repeat, so several offsets fit. Of those that fit about as well as the best, this gives
  // the smallest, with its median misfit.
  std::pair<int64_t, int64_t> Search() const {
    constexpr size_t kReach = 256;
    std::vector<std::pair<int64_t, int64_t>> trials;
    int64_t least_ns = std::numeric_limits<int64_t>::max();
    const auto try_offset = [&](int64_t offset_ns) {
      trials.emplace_back(offset_ns, SortedElement(Misfits(offset_ns), probes_.size() / 2));
      least_ns = std::min(least_ns, trials.back().second);
    };
    try_offset(0);
    for (const int64_t probe_ns : {probes_[probes_.size() / 3], probes_[probes_.size() * 2 / 3]}) {
      const size_t near = FirstEndingFrom(known_, probe_ns);
      for (size_t i = near - std::min(near, kReach); i < std::min(near + kReach, known_.size());
           ++i)
        try_offset(WrappingSubtract(known_[i].end_ns, probe_ns));
    }
    const auto rank = [least_ns](const std::pair<int64_t, int64_t>& trial) {
      return std::pair(trial.second / 4 > least_ns, TimeBetween(trial.first, 0));
    };
    return *std::min_element(trials.begin(), trials.end(),
                             [&rank](const auto& a, const auto& b) { return rank(a) < rank(b); });
  }

  const StayList& known_;
  std::vector<int64_t> probes_;  // Ends.
};

// A thread may wake long after its collective is done, so a stay inside the other will do too.
bool CouldBeOneCollective(const Stay& a, const Stay& b, int64_t slack_ns) {
  const int64_t shared_ns =
      Elapsed(std::max(BeginOfStay(a), BeginOfStay(b)), std::min(a.end_ns, b.end_ns));
  return TimeBetween(a.end_ns, b.end_ns) <= slack_ns || shared_ns > std::min(a.ns, b.ns) / 2;
}

}  // namespace

std::vector<StayMatch> MatchStays(const std::vector<Stay>& known, const std::vector<Stay>& own) {
  ClockFit fit = ClockFitter(known, own).Fit();
  const auto shifted = [&](size_t j) {
    return Stay{WrappingAdd(own[j].end_ns, fit.offset_ns), own[j].ns};
  };
  const auto apart = [&](size_t i, size_t j) {
    return i < known.size() && j < own.size() ? TimeBetween(known[i].end_ns, shifted(j).end_ns)
                                              : std::numeric_limits<int64_t>::max();
  };
  std::vector<StayMatch> matches;
  for (size_t i = 0, j = 0; i < known.size() && j < own.size();) {
    const int64_t closest_ns = std::min(apart(i, j), apart(i + 1, j + 1));
    const bool has_closer_partner = std::min(apart(i + 1, j), apart(i, j + 1)) < closest_ns;
    if (has_closer_partner || !CouldBeOneCollective(known[i], shifted(j), fit.slack_ns)) {
      ++(known[i].end_ns < shifted(j).end_ns ? i : j);
      continue;
    }
    matches.push_back({i, j, fit.offset_ns});
    // This follows the drift, and no one late waking can throw it far.
    const int64_t error_ns = WrappingSubtract(known[i++].end_ns, shifted(j++).end_ns);
    fit.offset_ns =
        WrappingAdd(fit.offset_ns, std::clamp(error_ns, -fit.slack_ns, fit.slack_ns) / 4);
  }
  return matches;
}

}  // namespace stint
