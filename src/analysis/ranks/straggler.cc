#include "analysis/ranks/straggler.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/arithmetic.h"

namespace stint {
namespace {

constexpr int64_t kLeastExcessNs = 10'000;

// How many ranks there are, and how many of them are known or supposed to be late.
struct Field {
  uint64_t ranks;
  uint64_t late = 1;
};

// A figure of the rank that has most of it, beside the punctual ranks'. Ranks without it count as
// 0.
class Standing {
 public:
  Standing(const RankSpread& spread, Field field)
      : spread_(spread),
        ranks_(std::max({field.ranks, spread.count(), uint64_t{2}})),
        others_(ranks_ - std::min(field.late, ranks_ - 1)) {}

  int64_t typical_ns() const { return At((others_ - 1) / 2); }
  int64_t excess_ns() const { return spread_.max().value - typical_ns(); }

  // Whether it is further from the others than chance would put the highest of so many.
  bool IsOutlier() const {
    const uint64_t trimmed = others_ < 7 ? 0 : others_ / 4;
    const int64_t scatter_ns = At(others_ - 1 - trimmed) - At(trimmed);
    // The highest of n normal values is below sqrt(2 ln n) deviations. Quartiles are 1.35 apart.
    const double reach = (std::sqrt(2 * std::log(static_cast<double>(ranks_))) + 1.3) / 1.35;
    return static_cast<double>(excess_ns()) >
           std::max(reach, 3.0) * static_cast<double>(scatter_ns);
  }

 private:
  int64_t At(uint64_t index) const {
    const uint64_t absent = ranks_ - spread_.count();
    return index < absent ? 0 : spread_.At(index - absent);
  }

  const RankSpread& spread_;
  uint64_t ranks_;
  uint64_t others_;
};

int64_t RangeOf(const RankSpread& spread) { return spread.max().value - spread.min().value; }

int64_t LeastExcessThatCounts(const Workload& load, const Workload::Effort& effort) {
  const uint64_t ranks = effort.work.count();
  const int64_t share_ns = Standing(effort.work, {ranks}).typical_ns() / 100 * (ranks == 2 ? 5 : 3);
  return std::max({kLeastExcessNs, load.length.min().value / 1000, share_ns});
}

// Two or three ranks are too few to estimate noise from, so there the calls must show it.
int64_t JitterAmongFew(const Workload::Effort& effort) {
  return effort.work.count() <= 3 ? effort.steady.jitter.max().value : 0;
}

// `late` may have the straggler too, and may lack the least late of `count` ranks.
void NoteLateRanks(const std::vector<uint32_t>& late, uint64_t count, Straggler& straggler) {
  for (const uint32_t rank : late) {
    if (rank != straggler.rank) straggler.also_late.Add(rank);
  }
  const bool is_cut = late.size() == LowestRanks::kMostRanks;
  straggler.also_late_count =
      std::max(straggler.also_late.count(), is_cut && count != 0 ? count - 1 : 0);
}

std::optional<Straggler> FindBusiestRank(const Workload& load, const Workload::Effort& effort,
                                         Field field, bool is_device) {
  const Standing work(effort.work, {effort.work.count(), field.late});
  const RankSpread& steady = effort.steady.ns;
  const int64_t least_ns = LeastExcessThatCounts(load, effort);
  const bool recurs =
      steady.count() > 3 || (steady.max().rank == effort.work.max().rank &&
                             Standing(steady, {steady.count(), field.late}).excess_ns() >=
                                 std::max(least_ns, JitterAmongFew(effort)));
  if (!work.IsOutlier() || work.excess_ns() < least_ns || !recurs) return std::nullopt;
  Straggler straggler;
  straggler.rank = effort.work.max().rank;
  straggler.excess_ns = work.excess_ns();
  straggler.typical_work_ns = work.typical_ns();
  if (is_device) straggler.device_op = "";
  for (const auto& [name, row] : load.rows) {
    const bool is_counted = !row.may_work && (row.leads || &effort == &load.all);
    if (!is_counted || row.work.max().rank != straggler.rank) continue;
    const Standing part(row.work, field);
    if (part.excess_ns() <= straggler.own_ns - straggler.typical_ns) continue;
    straggler.scope = is_device ? row.launcher : name;
    if (is_device) straggler.device_op = name;
    straggler.own_ns = row.work.max().value;
    straggler.typical_ns = part.typical_ns();
  }
  const int64_t late_ns =
      SaturatingAdd(work.typical_ns(), std::max(least_ns, work.excess_ns() / 2));
  NoteLateRanks(effort.steady.latest.UpTo(-late_ns), steady.count() - steady.CountUpTo(late_ns - 1),
                straggler);
  return straggler;
}

// Side threads count only with work that most ranks do, and that does not just grow with the length
// of the recording, as a heartbeat's does.
std::optional<Straggler> FindRankWithBusySideThreads(const Workload& load, Field field) {
  std::optional<Straggler> found = FindBusiestRank(load, load.all, field, /*is_device=*/false);
  if (!found || found->typical_ns == 0 || found->excess_ns / 2 < RangeOf(load.length)) {
    return std::nullopt;
  }
  return found;
}

// What each rank has in excess in the scopes where it stands out. A rank that is known to be late
// is not waiting there, whatever the scopes' names and totals suggest.
std::map<uint32_t, Straggler> FindSuspects(const Workload& load, Field field, bool is_late) {
  std::map<uint32_t, Straggler> suspects;
  for (const auto& [name, row] : load.rows) {
    const Standing work(row.work, field);
    if (!row.leads || !work.IsOutlier()) continue;
    const uint32_t rank = row.work.max().rank;
    int64_t excess_ns = work.excess_ns();
    if (!is_late) {
      if (row.may_work || row.total.max().rank != rank) continue;
      // A step whose self time is waiting takes no longer for it.
      excess_ns = std::min(excess_ns, Standing(row.total, field).excess_ns());
    }
    Straggler& suspect = suspects[rank];
    suspect.rank = rank;
    suspect.excess_ns = SaturatingAdd(suspect.excess_ns, excess_ns);
    if (excess_ns <= suspect.own_ns - suspect.typical_ns) continue;
    suspect.scope = name;
    suspect.own_ns = row.work.max().value;
    suspect.typical_ns = work.typical_ns();
  }
  for (auto& [rank, suspect] : suspects) {
    suspect.typical_work_ns = Elapsed(suspect.excess_ns, load.leading.work.median());
  }
  return suspects;
}

// Where ranks wait in a scope that does not say so, all seem to work equally long. The straggler
// is then the one that stands out in single scopes, by more than the ranks differ in all.
std::optional<Straggler> FindRankSlowInScopes(const Workload& load, uint64_t all_ranks) {
  Straggler worst;
  int64_t next_worst_ns = 0;
  for (const auto& [rank, suspect] : FindSuspects(load, {all_ranks}, /*is_late=*/false)) {
    next_worst_ns = std::max(next_worst_ns, std::min(suspect.excess_ns, worst.excess_ns));
    if (suspect.excess_ns > worst.excess_ns) worst = suspect;
  }
  if (worst.excess_ns <
          std::max(LeastExcessThatCounts(load, load.leading), JitterAmongFew(load.leading)) ||
      worst.excess_ns / 2 < std::max(next_worst_ns, RangeOf(load.leading.work))) {
    return std::nullopt;
  }
  return worst;
}

// How much longer the punctual ranks typically wait than the latest, if it stands apart from them.
// They are all but the `late` that wait least.
int64_t ShortfallOf(const RankSpread& waits, uint64_t late) {
  const int64_t shortfall_ns = waits.At(late + (waits.count() - late - 1) / 2) - waits.min().value;
  return shortfall_ns / 3 > waits.max().value - waits.At(late) ? shortfall_ns : 0;
}

// The first from `from` up to `to` for which it holds, or `to`. It must hold for all after that
// too.
template <typename Predicate>
uint64_t FirstWhere(uint64_t from, uint64_t to, Predicate holds) {
  while (from < to) {
    const uint64_t middle = from + (to - from) / 2;
    holds(middle) ? to = middle : from = middle + 1;
  }
  return from;
}

// The fewest ranks that must be set aside for the rest to arrive together, or 0 if under a quarter
// of the ranks do. A message may claim any number of ranks, so it takes those of one wait together:
// among them the shortfall only grows.
uint64_t CountOutOfStep(const RankSpread& waits) {
  const uint64_t too_many = waits.count() / 4 * 3 + waits.count() % 4 * 3 / 4 + 1;
  for (uint64_t from = 1; from < too_many;) {
    const int64_t wait_ns = waits.At(from);
    const uint64_t to =
        FirstWhere(from + 1, too_many, [&](uint64_t each) { return waits.At(each) > wait_ns; });
    const uint64_t late =
        FirstWhere(from, to, [&](uint64_t each) { return ShortfallOf(waits, each) != 0; });
    if (late != to) return late;
    from = to;
  }
  return 0;
}

// The rank that comes last to the collectives spends least time in them. That shows even if they
// have a thread or a stream of their own, or the loss is outside any scope.
std::optional<Straggler> FindLastToArrive(const JobSummary& job, bool is_device,
                                          const Workload::Steady& communicating) {
  const Workload& load = is_device ? job.devices : job.host;
  const RankSpread& waits = communicating.ns;
  const uint64_t late = CountOutOfStep(waits);
  if (late == 0) return std::nullopt;
  Straggler found;
  found.rank = waits.min().rank;
  found.excess_ns = ShortfallOf(waits, late);
  // The fewer the punctual ranks, the likelier that they are alike by chance, or just have less to
  // do.
  const bool are_most_late = 2 * late > waits.count();
  if (are_most_late && found.excess_ns < waits.min().value) return std::nullopt;
  const int64_t caution = are_most_late ? 4 : late > 1 ? 2 : 1;
  const int64_t least_ns =
      std::max({caution * LeastExcessThatCounts(load, is_device ? load.all : load.leading),
                communicating.jitter.median(), waits.max().value / 10,
                job.host.leading.work.median() / 100});
  // A rank that began to record later has only had less time to wait.
  const int64_t head_start_ns = load.length.max().rank == found.rank ? 0 : RangeOf(load.length);
  if (found.excess_ns - head_start_ns < least_ns) return std::nullopt;
  const int64_t late_wait_ns = waits.min().value + (found.excess_ns - head_start_ns - least_ns);
  // Of ranks that are equally late, the one that waits least in the main collective is named.
  const std::vector<uint32_t> latest =
      communicating.latest.UpTo(std::min(late_wait_ns, SaturatingAdd(waits.min().value, least_ns)));
  // A rank that takes no part in a collective is not late for it.
  for (const auto& [name, row] : load.rows) {
    if (!row.communicates || row.total.count() < waits.count() ||
        std::count(latest.begin(), latest.end(), row.total.min().rank) == 0) {
      continue;
    }
    const int64_t shortfall_ns = ShortfallOf(row.total, late);
    if (shortfall_ns <= found.typical_ns - found.own_ns) continue;
    found.rank = row.total.min().rank;
    found.scope = is_device ? "" : name;
    if (is_device) found.device_op = name;
    found.own_ns = row.total.min().value;
    found.typical_ns = found.own_ns + shortfall_ns;
  }
  if (found.typical_ns - found.own_ns < found.excess_ns / 10) return std::nullopt;
  found.typical_work_ns = (is_device ? load.all : load.leading).work.median();
  found.is_known_by_waiting = true;
  NoteLateRanks(communicating.latest.UpTo(late_wait_ns), waits.CountUpTo(late_wait_ns), found);
  return found;
}

// A rank's wait for a collective on another thread looks like work. It has not held anyone up.
bool OnlyWaitsLonger(const Workload& host, const Straggler& busiest) {
  const RankSpread& waits = host.communicating.back().ns;
  return waits.max().rank == busiest.rank &&
         Standing(waits, {waits.count()}).excess_ns() >= busiest.excess_ns / 2;
}

std::optional<Straggler> FindSlowDevice(const JobSummary& job, Field field) {
  if (job.devices.all.work.count() < 2) return std::nullopt;
  std::optional<Straggler> found =
      FindBusiestRank(job.devices, job.devices.all, field, /*is_device=*/true);
  // A device that is nearly always idle holds nobody up, nor does one that only a few ranks traced.
  if (found &&
      (found->excess_ns < job.host.leading.work.median() / 100 || found->typical_work_ns == 0)) {
    return std::nullopt;
  }
  return found;
}

// Of two findings, the one that accounts for more time.
std::optional<Straggler> Costlier(const std::optional<Straggler>& a,
                                  const std::optional<Straggler>& b) {
  return b && (!a || b->excess_ns > a->excess_ns) ? b : a;
}

std::optional<Straggler> FindByTotals(const JobSummary& job) {
  const Workload& host = job.host;
  if (host.all.work.count() < 2) return std::nullopt;
  const uint64_t ranks = job.roll.present.count();
  std::optional<Straggler> last =
      FindLastToArrive(job, /*is_device=*/true, job.devices.communicating.back());
  // Work that is only named like a collective cancels the waits that it causes. So the stronger
  // evidence is also heard alone.
  for (const Workload::Steady& communicating : host.communicating) {
    last = Costlier(last, FindLastToArrive(job, /*is_device=*/false, communicating));
  }
  // Arrivals say who the straggler is. The ranks' work says where it loses its time, and names it
  // only where the arrivals do not.
  const Field field = {ranks, last ? 1 + last->also_late_count : 1};
  const auto credible = [&](const std::optional<Straggler>& found) {
    const bool agrees =
        found && (last ? found->rank == last->rank : !OnlyWaitsLonger(host, *found));
    return agrees ? found : std::nullopt;
  };
  std::optional<Straggler> found =
      credible(FindBusiestRank(host, host.leading, field, /*is_device=*/false));
  if (!found) found = credible(FindRankWithBusySideThreads(host, field));
  found = Costlier(found, credible(FindSlowDevice(job, field)));
  // The rows include incomplete ranks, so the tests that use them need every rank to be whole.
  if (!found && host.all.work.count() == ranks) {
    if (!last) return credible(FindRankSlowInScopes(host, ranks));
    found = FindSuspects(host, field, /*is_late=*/true)[last->rank];
  }
  if (!last) return found;
  // Work that explains little of the others' wait is not where the time is lost. Gloo's two
  // threads may each count the same wait.
  if (!found || found->excess_ns < last->excess_ns / 3) return last;
  // A row names only its busiest rank, so another late one may hide this one's place.
  if (field.late > 1 && found->own_ns - found->typical_ns < found->excess_ns / 10) return last;
  found->also_late = last->also_late;
  found->also_late_count = last->also_late_count;
  return found;
}

std::optional<Straggler> FindBySteps(const Arrivals& arrivals) {
  const Arrivals::Rank* latest = nullptr;
  std::vector<uint32_t> late;
  for (const Arrivals::Rank& rank : arrivals.ranks) {
    if (!rank.is_straggler) continue;
    late.push_back(rank.rank);
    if (latest == nullptr || rank.late_ns > latest->late_ns) latest = &rank;
  }
  if (latest == nullptr) return std::nullopt;
  Straggler found;
  found.rank = latest->rank;
  found.excess_ns = latest->late_ns;
  for (const Arrivals::Step& step : arrivals.steps) {
    found.typical_work_ns = SaturatingAdd(
        found.typical_work_ns, Elapsed(SaturatingAdd(step.late_ns, step.transfer_ns), step.ns));
  }
  const Detour& detour = latest->detour;
  (detour.is_on_device ? found.device_op.emplace() : found.scope) = detour.name;
  found.own_ns = detour.own_ns;
  found.typical_ns = detour.other_ns;
  found.is_known_by_steps = true;
  NoteLateRanks(late, late.size(), found);
  return found;
}

// Two or three ranks' totals have too few peers to show the noise, so enough steps overrule them.
bool DoStepsClear(const Straggler& suspect, const JobSummary& job) {
  constexpr size_t kEnoughSteps = 10;
  const Arrivals::Rank* const rank = job.arrivals.Find(suspect.rank);
  return job.roll.present.count() <= 3 && job.arrivals.steps.size() >= kEnoughSteps &&
         suspect.also_late_count == 0 && rank != nullptr && !rank->is_often_late;
}

}  // namespace

// Totals can tell several equally late ranks, and need no events. Steps also serve where the ranks
// have kept different stretches of time, or a rank is late in only some.
std::optional<Straggler> FindStraggler(const JobSummary& job) {
  std::optional<Straggler> by_totals = FindByTotals(job);
  if (by_totals && DoStepsClear(*by_totals, job)) by_totals.reset();
  if (by_totals && job.host.all.work.count() == job.roll.present.count()) return by_totals;
  std::optional<Straggler> by_steps = FindBySteps(job.arrivals);
  return by_steps ? by_steps : by_totals;
}

}  // namespace stint
