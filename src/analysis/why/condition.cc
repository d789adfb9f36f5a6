#include "analysis/why/condition.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <type_traits>
#include <utility>

#include "base/arithmetic.h"
#include "base/stable_sort.h"

namespace stint {
namespace {

// At most this often, arguments that mean nothing give a subject a condition.
constexpr double kFalseAlarmChance = 0.001;
constexpr double kLeastHits = 3;

std::optional<double> NumberIn(const ArgValue& value) {
  return std::visit(
      [](const auto& held) -> std::optional<double> {
        using Held = std::decay_t<decltype(held)>;
        if constexpr (std::is_same_v<Held, std::string> || std::is_same_v<Held, bool>) {
          return std::nullopt;
        } else {
          return static_cast<double>(held);
        }
      },
      value);
}

// How many sampled calls of each kind, and how many calls in all they stand for.
struct CallCounts {
  void Add(const CallCounts& more) {
    slow += more.slow;
    others += more.others;
    slow_weight += more.slow_weight;
    other_weight += more.other_weight;
  }

  double slow = 0;
  double others = 0;
  double slow_weight = 0;
  double other_weight = 0;
};

struct KeyValues {
  std::map<ArgValue, CallCounts> counts;
  std::vector<std::pair<const Example*, double>> numbers;  // Of the calls that are not slow.
  bool is_repeated = false;
};

// Minus the logarithm of the chance that so many of the slow calls are among the `hits` by luck.
// This is Hoeffding's bound on the tail of the hypergeometric distribution.
double SurpriseOf(const CallCounts& hits, const CallCounts& all) {
  const double seen = hits.slow / all.slow;
  const double expected = (hits.slow + hits.others) / (all.slow + all.others);
  if (hits.slow < kLeastHits || seen <= expected) return 0;
  const double misses = seen < 1 ? (1 - seen) * std::log((1 - seen) / (1 - expected)) : 0;
  return all.slow * (seen * std::log(seen / expected) + misses);
}

// An id or a timestamp follows the clock, so any burst of slow calls shares a range of it. Such a
// number is in much the same order as the starts of the calls, on each thread of each recording.
bool FollowsTheClock(std::vector<std::pair<const Example*, double>> numbers) {
  const auto timeline_of = [](const auto& number) {
    return std::pair(number.first->recording, number.first->thread);
  };
  std::sort(numbers.begin(), numbers.end(), [&](const auto& a, const auto& b) {
    return std::pair(timeline_of(a), a.first->start_ns) <
           std::pair(timeline_of(b), b.first->start_ns);
  });
  // Each call is compared with all that are a power of two later, so that neither calls which
  // overtake their neighbours nor a counter which wraps often can sway it.
  double rises = 0;
  double falls = 0;
  for (size_t gap = 1; gap < numbers.size(); gap *= 2) {
    for (size_t i = gap; i < numbers.size(); ++i) {
      if (timeline_of(numbers[i]) != timeline_of(numbers[i - gap])) continue;
      if (numbers[i].second > numbers[i - gap].second) ++rises;
      if (numbers[i].second < numbers[i - gap].second) ++falls;
    }
  }
  return std::max(rises, falls) > 9 * std::min(rises, falls);
}

// One stall holds up every call that overlaps it, so only calls apart in time are separate
// evidence.
std::vector<const SampledCall*> ApartInTime(std::vector<const SampledCall*> calls) {
  const auto end_of = [](const SampledCall* call) {
    const Example& example = call->example;
    return std::pair(example.recording, SaturatingAdd(example.start_ns, example.duration_ns));
  };
  StableSort(calls, [&](const auto* a, const auto* b) { return end_of(a) < end_of(b); });
  std::vector<const SampledCall*> apart;
  for (const SampledCall* call : calls) {
    const std::pair start(call->example.recording, call->example.start_ns);
    if (apart.empty() || start >= end_of(apart.back())) apart.push_back(call);
  }
  return apart;
}

class ConditionSearch {
 public:
  void Add(const SampledCall& call, const CallCounts& counts) {
    eligible_[NameList::kNone].Add(counts);
    for (const ScopeVisits& visits : call.visits) eligible_[visits.scope].Add(counts);
    for (const CallArgument& arg : call.args) {
      const std::optional<double> number = NumberIn(arg.value);
      if (number && std::isnan(*number)) continue;  // It would break the order of the values.
      KeyValues& values = keys_[{arg.scope, arg.key}];
      values.counts[arg.value].Add(counts);
      if (counts.others != 0 && number) values.numbers.emplace_back(&call.example, *number);
      if (counts.others == 0 && call.CallsOf(arg.scope) > 1) values.is_repeated = true;
    }
  }

  std::optional<Condition> Best(double searches, bool skips_repeated) {
    for (const auto& [key, values] : keys_) {
      if ((skips_repeated && values.is_repeated) || FollowsTheClock(values.numbers)) continue;
      TryKey(key.first, key.second, values);
    }
    const bool is_significant =
        best_ && best_surprise_ > std::log(tries_ * searches / kFalseAlarmChance);
    return is_significant ? best_ : std::nullopt;
  }

 private:
  void TryKey(NameId scope, NameId key, const KeyValues& values) {
    std::vector<std::pair<double, const std::pair<const ArgValue, CallCounts>*>> numbers;
    CallCounts with_number;
    for (const auto& entry : values.counts) {
      Try({scope, key, Condition::kEquals, {}}, entry.first, entry.second, eligible_[scope]);
      if (const std::optional<double> number = NumberIn(entry.first)) {
        numbers.emplace_back(*number, &entry);
        with_number.Add(entry.second);
      }
    }
    std::sort(numbers.begin(), numbers.end(),
              [](const auto& a, const auto& b) { return a.first < b.first; });
    for (const Condition::Relation relation : {Condition::kAtMost, Condition::kAtLeast}) {
      CallCounts hits;
      for (const auto& [number, entry] : numbers) {
        hits.Add(entry->second);
        Try({scope, key, relation, {}}, entry->first, hits, with_number);
      }
      std::reverse(numbers.begin(), numbers.end());
    }
  }

  // Of two as good the first wins, so "shard=7" is preferred to "shard>=7".
  void Try(Condition condition, const ArgValue& value, const CallCounts& hits,
           const CallCounts& all) {
    ++tries_;
    const double surprise = all.slow == 0 ? 0 : SurpriseOf(hits, all);
    if (surprise <= best_surprise_) return;
    best_surprise_ = surprise;
    condition.value = value;
    condition.slow_fraction = hits.slow_weight / (hits.slow_weight + hits.other_weight);
    best_ = std::move(condition);
  }

  std::map<std::pair<NameId, NameId>, KeyValues> keys_;  // By scope and key.
  std::map<NameId, CallCounts> eligible_;                // The calls that ran each scope.
  std::optional<Condition> best_;
  double best_surprise_ = 0;
  double tries_ = 0;
};

}  // namespace

bool Condition::HoldsFor(const SampledCall& call) const {
  for (const CallArgument& arg : call.args) {
    if (arg.scope != scope || arg.key != key) continue;
    if (relation == kEquals) return arg.value == value;
    const std::optional<double> number = NumberIn(arg.value);
    return number && (relation == kAtLeast ? number >= NumberIn(value) : number <= NumberIn(value));
  }
  return false;
}

std::string Condition::Text(const NameList& names) const {
  const std::string_view sign = relation == kEquals ? "=" : relation == kAtLeast ? ">=" : "<=";
  return std::visit([&](const auto& held) { return fmt::format("{}{}{}", names[key], sign, held); },
                    value);
}

std::optional<Condition> FindCondition(const std::vector<const SampledCall*>& slow,
                                       const std::vector<SampledCall>& others, double searches,
                                       bool skips_repeated) {
  const std::vector<const SampledCall*> apart = ApartInTime(slow);
  if (static_cast<double>(apart.size()) < kLeastHits) return std::nullopt;
  // The calls that are apart stand for those that overlap them.
  const double scale = static_cast<double>(slow.size()) / static_cast<double>(apart.size());
  ConditionSearch search;
  for (const SampledCall* call : apart) search.Add(*call, {1, 0, call->weight * scale, 0});
  for (const SampledCall& call : others) search.Add(call, {0, 1, 0, call.weight});
  return search.Best(searches, skips_repeated);
}

}  // namespace stint
