#include "analysis/ranks/arrival_table.h"

#include <algorithm>
#include <limits>
#include <tuple>

#include "analysis/ranks/lateness.h"
#include "base/stable_sort.h"
#include "base/text/text.h"
#include "base/text/units.h"

namespace stint {
namespace {

constexpr size_t kMostMeetings = size_t{1} << 20;  // Of 56 bytes.
constexpr size_t kMostSeries = size_t{1} << 14;
// Ranks that line up with no series of their kind found another, in case the first founder was the
// odd one out.
constexpr size_t kMostSeriesOfOneKind = 4;
constexpr size_t kNoJobStep = std::numeric_limits<size_t>::max();

void Accumulate(int64_t& sum, int64_t more) { sum = SaturatingAdd(sum, more); }

// A send is not the same call as another rank's send.
bool IsPointToPoint(std::string_view name) {
  return PatternOf(name) == CollectivePattern::kOneWay &&
         HasAnyPart(AsciiLower(name), {"send", "recv"});
}

}  // namespace

size_t ArrivalTable::MostSteps(size_t ranks) {
  constexpr size_t kMostCells = size_t{1} << 19;
  return std::clamp<size_t>(kMostCells / std::max<size_t>(ranks, 1), 8, 16384);
}

void ArrivalTable::Add(uint32_t rank, const RankTimeline& timeline) {
  if (timeline.calls.empty()) return;
  is_cut_ |= timeline.is_cut;
  members_.push_back({rank, timeline.steps, timeline.starts_ns, timeline.has_marked_steps,
                      timeline.has_numbered_steps, std::vector<StepCalls>(timeline.steps.size())});
  std::vector<std::vector<const RankTimeline::Call*>> by_kind(timeline.kinds.size());
  for (const RankTimeline::Call& call : timeline.calls) by_kind[call.kind].push_back(&call);
  for (size_t kind = 0; kind < by_kind.size(); ++kind) {
    const bool is_point_to_point = IsPointToPoint(timeline.kinds[kind].name);
    for (const RankTimeline::Call* call : by_kind[kind]) {
      StepCalls& own = members_.back().calls[call->step];
      if (is_point_to_point) {
        Accumulate(own.point_to_point_ns, Elapsed(call->begin_ns, call->end_ns));
      } else {
        ++own.count;
      }
    }
    if (!by_kind[kind].empty() && !is_point_to_point) AddCalls(timeline.kinds[kind], by_kind[kind]);
  }
}

void ArrivalTable::AddCalls(const Collective& kind,
                            const std::vector<const RankTimeline::Call*>& calls) {
  std::vector<Stay> stays;
  stays.reserve(calls.size());
  for (const auto* call : calls)
    stays.push_back({call->end_ns, Elapsed(call->begin_ns, call->end_ns)});
  const std::pair key(kind.name, kind.group);
  size_t tried = 0;
  for (auto [known, end] = series_.equal_range(key); known != end; ++known, ++tried) {
    const std::vector<StayMatch> matches = MatchStays(known->second.shortest, stays);
    if (!matches.empty()) return Join(known->second, calls, stays, matches);
  }
  if (tried == kMostSeriesOfOneKind) return;
  if (meeting_count_ + calls.size() > kMostMeetings || series_.size() == kMostSeries) {
    is_cut_ = true;
    return;
  }
  meeting_count_ += calls.size();
  const auto member = static_cast<uint32_t>(members_.size() - 1);
  Series& series = series_.emplace(key, Series{kind, member})->second;
  series.meetings.reserve(calls.size());
  for (size_t i = 0; i < calls.size(); ++i) {
    series.meetings.push_back(
        {stays[i].ns, stays[i].ns, calls[i]->bytes, 1, member, member, calls[i]->step});
  }
  series.shortest = std::move(stays);
}

void ArrivalTable::Join(Series& series, const std::vector<const RankTimeline::Call*>& calls,
                        const std::vector<Stay>& stays, const std::vector<StayMatch>& matches) {
  const auto member = static_cast<uint32_t>(members_.size() - 1);
  ++series.ranks;
  series.joiners.push_back(member);
  const auto count_match = [](StepCalls& step, int64_t ns) {
    ++step.matched;
    Accumulate(step.matched_ns, ns);
  };
  std::optional<int64_t>& founders_ns = members_[series.founder].offset_ns;
  std::optional<int64_t>& own_ns = members_.back().offset_ns;
  const int64_t apart_ns = matches[matches.size() / 2].offset_ns;
  if (!founders_ns) founders_ns = own_ns ? WrappingSubtract(*own_ns, apart_ns) : 0;
  if (!own_ns) own_ns = WrappingAdd(*founders_ns, apart_ns);
  for (const StayMatch& match : matches) {
    const Stay& stay = stays[match.own];
    Meeting& meeting = series.meetings[match.known];
    if (meeting.ranks == 1)
      count_match(members_[series.founder].calls[meeting.step], meeting.sum_ns);
    count_match(members_.back().calls[calls[match.own]->step], stay.ns);
    ++meeting.ranks;
    Accumulate(meeting.sum_ns, stay.ns);
    if (stay.ns < series.shortest[match.known].ns) {
      series.shortest[match.known] = {WrappingAdd(stay.end_ns, match.offset_ns), stay.ns};
      meeting.last = member;
    } else if (stay.ns > meeting.longest_ns) {
      meeting.longest_ns = stay.ns;
      meeting.first = member;
    }
  }
}

// Adds the meetings up by collective, by step and by rank. The job's steps are those of the founder
// of the series with most ranks.
class ArrivalTable::Totaller {
 public:
  Totaller(const ArrivalTable& table, uint32_t leader)
      : members_(table.members_),
        leader_(members_[leader]),
        sums_(leader_.steps.size()),
        transfers_ns_(members_.size()) {
    for (size_t step = 0; step < sums_.size(); ++step)
      steps_by_number_.emplace(leader_.steps[step].number, step);
  }

  void AddSeries(const Series& series) {
    Arrivals::Collective row{series.kind.name, series.kind.group, series.kind.group_size,
                             series.ranks};
    std::map<uint32_t, int64_t> waited_for_ns;  // By member.
    for (size_t i = 0; i < series.meetings.size(); ++i) {
      const Meeting& meeting = series.meetings[i];
      if (meeting.ranks != series.ranks) continue;
      const size_t step = JobStepOf(members_[series.founder], meeting.step);
      if (step == kNoJobStep) continue;
      const int64_t transfer_ns = series.shortest[i].ns;
      const int64_t transfers_ns = ScaledRatio(transfer_ns, 1, series.ranks);
      const int64_t waits_ns = Elapsed(transfers_ns, meeting.sum_ns);
      ++row.calls;
      Accumulate(row.bytes, meeting.bytes);
      Accumulate(row.wait_ns, waits_ns);
      Accumulate(row.transfer_ns, transfer_ns);
      Accumulate(waited_for_ns[meeting.last], waits_ns);

      StepSums& sums = sums_[step];
      Accumulate(sums.waits_ns, waits_ns);
      Accumulate(sums.transfers_ns, transfers_ns);
      HoldUp& hold_up = sums.hold_ups[meeting.last];
      const int64_t others_ns = waits_ns / (series.ranks - 1);
      Accumulate(hold_up.ns, others_ns);
      if (others_ns < hold_up.longest_ns) continue;
      hold_up.longest_ns = others_ns;
      hold_up.waiter = meeting.first;
    }
    if (row.calls == 0) return;
    row.wait_ns /= series.ranks;
    Accumulate(transfers_ns_[series.founder], row.transfer_ns);
    for (const uint32_t member : series.joiners) Accumulate(transfers_ns_[member], row.transfer_ns);
    const auto last = std::max_element(waited_for_ns.begin(), waited_for_ns.end(),
                                       [](auto a, auto b) { return a.second < b.second; });
    row.last_rank = members_[last->first].rank;
    arrivals_.collectives.push_back(std::move(row));
  }

  Arrivals Finish(const RankReplayer& replay) {
    StableSort(arrivals_.collectives,
               [](const auto& a, const auto& b) { return a.wait_ns > b.wait_ns; });
    arrivals_.has_marked_steps = leader_.has_marked_steps;
    ListRanks();
    std::optional<size_t> first;
    for (size_t step = 0; step < sums_.size(); ++step) {
      if (sums_[step].hold_ups.empty()) continue;
      first = first.value_or(step);
      arrivals_.unmatched_steps = step - *first - arrivals_.steps.size();
      AddStep(step);
    }
    for (size_t member = 0; member < members_.size(); ++member) {
      if (own_steps_[member].empty()) continue;
      int64_t& ns = arrivals_.ranks[places_[member]].wait_ns;  // So far it has the transfers too.
      ns = Elapsed(transfers_ns_[member], ns);
    }
    MarkStragglers(lateness_, arrivals_);
    if (first == size_t{0}) {
      // No collective comes before it, so the others may have begun it long before the leader.
      Arrivals::Step& step = arrivals_.steps.front();
      step.ns = std::max(step.ns, SaturatingAdd(step.wait_ns, step.transfer_ns));
    }
    FindDetours(comparisons_, replay, arrivals_);
    return std::move(arrivals_);
  }

 private:
  // What the others waited for one rank in one step.
  struct HoldUp {
    int64_t ns = 0;
    int64_t longest_ns = 0;
    uint32_t waiter = 0;  // The member that came first to the longest of those waits.
  };
  struct StepSums {
    int64_t waits_ns = 0;  // This and the next are over all ranks.
    int64_t transfers_ns = 0;
    std::map<uint32_t, HoldUp> hold_ups;  // By member.
  };

  // Rings begin at different steps, so without numbers a step is known by its middle.
  size_t JobStepOf(const Member& member, size_t own_step) const {
    if (&member == &leader_) return own_step;
    const RankTimeline::Step& own = member.steps[own_step];
    if (member.has_numbered_steps && steps_by_number_.size() == sums_.size() &&
        leader_.has_numbered_steps) {
      const auto found = steps_by_number_.find(own.number);
      return found == steps_by_number_.end() ? kNoJobStep : found->second;
    }
    const int64_t middle_ns =
        WrappingAdd(WrappingSubtract(own.end_ns, Elapsed(own.begin_ns, own.end_ns) / 2),
                    WrappingSubtract(member.offset_ns.value_or(0), leader_.offset_ns.value_or(0)));
    const auto found =
        std::partition_point(leader_.steps.begin(), leader_.steps.end(),
                             [middle_ns](const auto& step) { return step.end_ns < middle_ns; });
    if (found == leader_.steps.end() || found->begin_ns > middle_ns) return kNoJobStep;
    return static_cast<size_t>(found - leader_.steps.begin());
  }

  void ListRanks() {
    own_steps_.resize(members_.size());
    places_.resize(members_.size());
    for (size_t index = 0; index < members_.size(); ++index) {
      const Member& member = members_[index];
      if (!member.offset_ns) {
        arrivals_.unmatched.Add(member.rank);
        continue;
      }
      places_[index] = arrivals_.ranks.size();
      arrivals_.ranks.emplace_back().rank = member.rank;
      own_steps_[index].resize(sums_.size());
      for (size_t own = 0; own < member.steps.size(); ++own) {
        const size_t step = JobStepOf(member, own);
        if (step != kNoJobStep) own_steps_[index][step] = &member.steps[own];
      }
    }
  }

  const StepCalls& CallsIn(size_t member, const RankTimeline::Step& step) const {
    return members_[member].calls[static_cast<size_t>(&step - members_[member].steps.data())];
  }

  // A collective that no other rank has says nothing of who waited for whom.
  int64_t ComparedTimeIn(size_t member, const RankTimeline::Step& step) const {
    const StepCalls& calls = CallsIn(member, step);
    return std::min(step.communicating_ns,
                    SaturatingAdd(calls.matched_ns, calls.point_to_point_ns));
  }

  void AddStep(size_t index) {
    const StepSums& sums = sums_[index];
    const RankTimeline::Step& leaders = leader_.steps[index];
    const auto ranks = static_cast<int64_t>(arrivals_.ranks.size());
    Arrivals::Step& step = arrivals_.steps.emplace_back();
    step.number = leaders.number;
    step.ns = Elapsed(leaders.begin_ns, leaders.end_ns);
    step.wait_ns = sums.waits_ns / ranks;
    step.transfer_ns = sums.transfers_ns / ranks;
    for (size_t member = 0; member < members_.size(); ++member) {
      if (own_steps_[member].empty()) continue;
      const RankTimeline::Step* const own = own_steps_[member][index];
      Arrivals::Rank& rank = arrivals_.ranks[places_[member]];
      rank.communicating_ns.push_back(own == nullptr ? -1 : ComparedTimeIn(member, *own));
      if (own == nullptr) continue;
      const StepCalls& calls = CallsIn(member, *own);
      rank.calls += calls.count;
      rank.matched_calls += calls.matched;
      Accumulate(rank.wait_ns, calls.matched_ns);
    }

    std::optional<DetourComparison> comparison;
    for (const auto& [member, hold_up] : sums.hold_ups) {
      const RankTimeline::Step* const own = own_steps_[member][index];
      const RankTimeline::Step* const waiters = own_steps_[hold_up.waiter][index];
      if (own == nullptr || waiters == nullptr) continue;
      // A rank that is late because it waited in another collective only passes that delay on. This
      // also counts once the waits in collectives that ran side by side.
      const int64_t late_ns =
          std::min(hold_up.ns,
                   Elapsed(ComparedTimeIn(member, *own), ComparedTimeIn(hold_up.waiter, *waiters)));
      if (late_ns == 0) continue;
      lateness_.push_back({arrivals_.steps.size() - 1, places_[member], late_ns});
      if (late_ns <= step.late_ns) continue;
      step.late_ns = late_ns;
      step.last_rank = members_[member].rank;
      step.on_last_rank = StretchOf(members_[member], *own);
      comparison = {arrivals_.steps.size() - 1,
                    {members_[member].rank, own->begin_ns, own->end_ns},
                    {members_[hold_up.waiter].rank, waiters->begin_ns, waiters->end_ns}};
    }
    if (comparison) comparisons_.push_back(*comparison);
  }

  static Arrivals::Stretch StretchOf(const Member& member, const RankTimeline::Step& step) {
    const std::vector<int64_t>& starts_ns = member.starts_ns;
    size_t recording = 0;
    for (size_t i = 1; i < starts_ns.size(); ++i) {
      if (starts_ns[i] <= step.begin_ns && starts_ns[i] > starts_ns[recording]) recording = i;
    }
    return {recording, Elapsed(starts_ns[recording], step.begin_ns),
            Elapsed(step.begin_ns, step.end_ns)};
  }

  const std::vector<Member>& members_;
  const Member& leader_;
  std::map<uint64_t, size_t> steps_by_number_;
  std::vector<StepSums> sums_;         // By the leader's step.
  std::vector<int64_t> transfers_ns_;  // By member.
  // By member, and then by the leader's step. Null where it lacks the step.
  std::vector<std::vector<const RankTimeline::Step*>> own_steps_;
  std::vector<size_t> places_;  // By member, in arrivals_.ranks.
  std::vector<Lateness> lateness_;
  std::vector<DetourComparison> comparisons_;
  Arrivals arrivals_;
};

Arrivals ArrivalTable::Finish(const RankReplayer& replay) const {
  const Series* widest = nullptr;
  for (const auto& [key, series] : series_) {
    if (widest == nullptr ||
        std::tie(series.ranks, widest->founder) > std::tie(widest->ranks, series.founder)) {
      widest = &series;
    }
  }
  if (widest == nullptr || members_.size() < 2) return {};
  Totaller totaller(*this, widest->founder);
  for (const auto& [key, series] : series_) {
    if (series.ranks > 1) totaller.AddSeries(series);
  }
  Arrivals arrivals = totaller.Finish(replay);
  arrivals.is_cut = is_cut_;
  return arrivals;
}

}  // namespace stint
