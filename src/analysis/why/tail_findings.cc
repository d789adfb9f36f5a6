#include "analysis/why/tail_findings.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "analysis/why/condition.h"
#include "analysis/why/difference.h"
#include "base/stable_sort.h"

namespace stint {
namespace {

using Excesses = std::vector<Excess>;

constexpr double kLeastShareOfTail = 0.025;
constexpr int kMostConditionsForACause = 4;

// What a cause must cost to be more than noise: a part of all the time, or this much in stalls.
struct NoiseLevel {
  double share_of_whole;
  double stalls_ns;
};
// Interrupts and cold caches look like computing, so that takes more evidence than a measured wait.
constexpr NoiseLevel kNoiseOfComputing = {0.02, 10e6};
// So a hand-over looks like queueing, if its sender loses its core or an idle core is slow to wake.
constexpr NoiseLevel kNoiseOfQueueing = {0.04, 10e6};
constexpr NoiseLevel kNoiseOfOthers = {0.01, 1e6};
constexpr double kShortestStallNs = 1e6;

int64_t RoundedNs(double ns) { return std::llround(std::clamp(ns, 0.0, 0x1p62)); }

double CostOf(const Excesses& parts, double Excess::*field = &Excess::ns) {
  double ns = 0;
  for (const Excess& part : parts) ns += part.call->weight * part.*field;
  return ns;
}

// The scope or the detail that has the most of their time.
NameId Costliest(const Excesses& parts, NameId Excess::*field) {
  std::map<NameId, double> costs;
  for (const Excess& part : parts) {
    if (part.*field != NameList::kNone) costs[part.*field] += part.call->weight * part.ns;
  }
  const auto most = std::max_element(
      costs.begin(), costs.end(), [](const auto& a, const auto& b) { return a.second < b.second; });
  return most == costs.end() ? NameList::kNone : most->first;
}

// The calls have one vector between them, so this is in the order that they ended.
std::map<const SampledCall*, double> NsByCall(const Excesses& parts) {
  std::map<const SampledCall*, double> by_call;
  for (const Excess& part : parts) by_call[part.call] += part.ns;
  return by_call;
}

// Short waits are often over before anything sees their kind. Where a fair part of a scope's waits
// were seen, and nearly all of those were of one kind, the rest are taken to be of that kind too.
void NameUnseenWaits(CallSample& sample) {
  struct Waits {
    std::map<Cause, double> by_kind;
    double seen_ns = 0;
    double unseen_ns = 0;
  };
  std::map<NameId, Waits> scopes;
  for (const SampledCall& call : sample.slow) {
    for (const TimeSlice& slice : call.slices) {
      if (slice.cause == Cause::kCompute || slice.cause == Cause::kNoCpu ||
          slice.cause == Cause::kQueued || slice.evidence == TimeSlice::kUnmeasured) {
        continue;
      }
      Waits& waits = scopes[slice.scope];
      const double ns = call.weight * static_cast<double>(slice.ns);
      (slice.evidence == TimeSlice::kUnseenWait ? waits.unseen_ns : waits.seen_ns) += ns;
      if (slice.evidence == TimeSlice::kMeasured) waits.by_kind[slice.cause] += ns;
    }
  }
  for (std::vector<SampledCall>* const calls : {&sample.slow, &sample.others}) {
    for (SampledCall& call : *calls) {
      for (TimeSlice& slice : call.slices) {
        if (slice.evidence != TimeSlice::kUnseenWait) continue;
        const Waits& waits = scopes[slice.scope];
        for (const auto& [kind, ns] : waits.by_kind) {
          if (ns >= 0.8 * waits.seen_ns && ns >= 0.1 * waits.unseen_ns) slice.cause = kind;
        }
      }
    }
  }
}

// Time of one cause, on its way to becoming a finding.
struct Suspect {
  Cause cause;
  Excesses parts;
  std::optional<Condition> condition;
  bool blames_argument = false;
};

class TailExplainer {
 public:
  TailExplainer(const CallSample& sample, double whole_ns, const NameList& names)
      : sample_(sample), names_(names), typical_(sample.others), whole_ns_(whole_ns) {
    for (const SampledCall& call : sample.slow) difference_ns_ += call.weight * ExcessOf(call);
  }

  Explanation Explain(const TailRule& rule) {
    Difference difference = SplitDifference(sample_.slow, typical_);
    for (auto it = difference.begin(); it != difference.end();) {
      // What is this small would not matter even if an argument gathered several such.
      const bool is_tiny = CostOf(it->second) < kLeastShareOfTail / 4 * difference_ns_;
      it = is_tiny ? difference.erase(it) : std::next(it);
    }
    searches_ = static_cast<double>(difference.size());
    for (auto& [key, parts] : difference) Examine(key.first, std::move(parts));

    Explanation explanation;
    explanation.ns = RoundedNs(difference_ns_);
    const double slow_calls = std::max(1.0, static_cast<double>(rule.slow_calls));
    explanation.tail =
        Tail{rule.calls, rule.slow_calls, RoundedNs(typical_.ns() + difference_ns_ / slow_calls),
             RoundedNs(typical_.ns())};
    for (const Suspect& suspect : suspects_) {
      if (Matters(suspect)) explanation.findings.push_back(Describe(suspect));
    }
    StableSort(explanation.findings,
               [](const Finding& a, const Finding& b) { return a.ns > b.ns; });
    // Each was rounded, and together they must not pass the whole.
    if (const int64_t rest = explanation.unexplained_ns(); rest < 0)
      explanation.findings.front().ns += rest;
    return explanation;
  }

 private:
  double ExcessOf(const SampledCall& call) const {
    return static_cast<double>(call.example.duration_ns) - typical_.ns();
  }

  // The calls that are slow for this reason, in good part.
  std::vector<const SampledCall*> CallsHitBy(const Excesses& parts) const {
    std::vector<const SampledCall*> calls;
    for (const auto& [call, ns] : NsByCall(parts)) {
      if (ns >= ExcessOf(*call) / 5) calls.push_back(call);
    }
    return calls;
  }

  // Gives each argument that is to blame its part of the time, and leaves the cause the rest.
  void Examine(Cause cause, Excesses parts) {
    for (int round = 0; round < kMostConditionsForACause; ++round) {
      std::optional<Condition> condition =
          FindCondition(CallsHitBy(parts), sample_.others, searches_,
                        /*skips_repeated=*/cause == Cause::kMoreCalls);
      if (!condition) break;
      Excesses meeting;
      Excesses rest;
      for (const Excess& part : parts)
        (condition->HoldsFor(*part.call) ? meeting : rest).push_back(part);
      const bool covers_the_cause = CostOf(meeting) >= 4 * CostOf(rest);
      // Writes may be the only calls to wait for a lock, but if few of them do, the lock is the
      // news. Mere computing is never news. And a longer call is just more likely to lose its core.
      const bool is_to_blame =
          cause != Cause::kNoCpu &&
          (condition->slow_fraction >= 0.5 || (covers_the_cause && cause == Cause::kCompute));
      if (!is_to_blame && !covers_the_cause) break;
      AddSuspect({cause, std::move(meeting), std::move(condition), is_to_blame});
      parts = std::move(rest);
    }
    suspects_.push_back({cause, std::move(parts), std::nullopt});
  }

  // An argument that slows several scopes is one finding, which tells of the costliest of them.
  void AddSuspect(Suspect suspect) {
    const auto same = std::find_if(suspects_.begin(), suspects_.end(), [&](const Suspect& other) {
      if (!suspect.blames_argument || !other.blames_argument) return false;
      const Condition& a = *suspect.condition;
      const Condition& b = *other.condition;
      return a.scope == b.scope && a.key == b.key && a.relation == b.relation &&
             (a.relation != Condition::kEquals || a.value == b.value);
    });
    if (same == suspects_.end()) return suspects_.push_back(std::move(suspect));
    if (CostOf(suspect.parts) > CostOf(same->parts)) std::swap(suspect, *same);
    same->parts.insert(same->parts.end(), suspect.parts.begin(), suspect.parts.end());
  }

  bool Matters(const Suspect& suspect) const {
    const double ns = CostOf(suspect.parts);
    if (ns < kLeastShareOfTail * difference_ns_ || suspect.parts.empty()) return false;
    const bool is_computing = suspect.cause == Cause::kCompute && !suspect.condition;
    const NoiseLevel& noise = is_computing                      ? kNoiseOfComputing
                              : suspect.cause == Cause::kQueued ? kNoiseOfQueueing
                                                                : kNoiseOfOthers;
    double stalls_ns = 0;
    for (const auto& [call, own_ns] : NsByCall(suspect.parts)) {
      if (own_ns >= std::max(kShortestStallNs, 2 * typical_.ns()))
        stalls_ns += call->weight * own_ns;
    }
    return ns >= noise.share_of_whole * whole_ns_ || stalls_ns >= noise.stalls_ns;
  }

  Finding Describe(const Suspect& suspect) const {
    const NameId scope = Costliest(suspect.parts, &Excess::scope);
    Excesses in_scope;
    for (const Excess& part : suspect.parts) {
      if (part.scope == scope) in_scope.push_back(part);
    }
    const SampledCall& example = ClearestCall(in_scope);
    Finding finding;
    finding.cause = suspect.cause;
    finding.where = names_[scope];
    finding.location = names_.LocationOf(scope);
    finding.detail = DetailOf(suspect.cause, scope, in_scope);
    if (suspect.condition) finding.condition = suspect.condition->Text(names_);
    finding.blames_argument = suspect.blames_argument;
    finding.is_measured = suspect.cause == Cause::kMoreCalls ||
                          2 * CostOf(in_scope, &Excess::measured_ns) > CostOf(in_scope);
    finding.ns = RoundedNs(CostOf(suspect.parts));
    finding.examples = {example.example};
    return finding;
  }

  // One that lost much time in this way, and little in any other.
  const SampledCall& ClearestCall(const Excesses& parts) const {
    const auto clarity = [this](const Excess& part) {
      return part.ns * part.ns / ExcessOf(*part.call);
    };
    return *std::max_element(parts.begin(), parts.end(), [&](const Excess& a, const Excess& b) {
              return clarity(a) < clarity(b);
            })->call;
  }

  std::string DetailOf(Cause cause, NameId scope, const Excesses& parts) const {
    if (cause == Cause::kCompute) return FunctionIn(scope, parts);
    if (cause == Cause::kMoreCalls) {
      return fmt::format("{:.0f} calls instead of {:.0f}",
                         MeanIn(scope, parts, &ScopeVisits::calls), typical_.Calls(scope));
    }
    if (cause == Cause::kPageFaults) {
      const double faults = MeanIn(scope, parts, &ScopeVisits::page_faults);
      if (faults == 0) return "";  // The system hides the count.
      return fmt::format("{:.0f} faults instead of {:.0f}", faults, typical_.PageFaults(scope));
    }
    const NameId other = Costliest(parts, &Excess::detail);
    if (other == NameList::kNone) return "";
    if (cause != Cause::kQueued && cause != Cause::kNoCpu)
      return fmt::format("held in \"{}\"", names_[other]);
    double ns = 0;
    for (const Excess& part : parts) ns += part.detail == other ? part.call->weight * part.ns : 0;
    if (ns <= CostOf(parts) / 2) return "";
    if (cause == Cause::kNoCpu) return "before it began, as its worker woke";
    return fmt::format("while the worker was in \"{}\"", names_[other]);
  }

  // Calls count by what they lost, so that those which were hardly touched do not dilute it.
  static double MeanIn(NameId scope, const Excesses& parts, int64_t ScopeVisits::*field) {
    double sum = 0;
    for (const Excess& part : parts) {
      for (const ScopeVisits& visits : part.call->visits) {
        if (visits.scope == scope)
          sum += part.call->weight * part.ns * static_cast<double>(visits.*field);
      }
    }
    return sum / CostOf(parts);
  }

  // The function that has most of the scope's extra samples, if one does.
  std::string FunctionIn(NameId scope, const Excesses& parts) const {
    constexpr int kLeastSampledCalls = 2;
    struct Samples {
      double ns = 0;
      int calls = 0;
    };
    std::map<NameId, Samples> functions;
    double calls = 0;
    for (const SampledCall* call : CallsHitBy(parts)) {
      calls += call->weight;
      for (const TimeSlice& slice : call->functions) {
        if (slice.scope != scope) continue;
        functions[slice.detail].ns += call->weight * static_cast<double>(slice.ns);
        ++functions[slice.detail].calls;
      }
    }
    double extra_ns = 0;
    for (auto& [function, samples] : functions) {
      samples.ns = std::max(0.0, samples.ns - calls * typical_.FunctionNs(scope, function));
      extra_ns += samples.ns;
    }
    for (const auto& [function, samples] : functions) {
      const bool is_seen_enough = samples.calls >= kLeastSampledCalls || calls == 1;
      if (is_seen_enough && samples.ns > extra_ns / 2) return "mostly in " + names_[function];
    }
    return "";
  }

  const CallSample& sample_;
  const NameList& names_;
  const TypicalCall typical_;
  double whole_ns_;
  double difference_ns_ = 0;
  double searches_ = 1;
  std::vector<Suspect> suspects_;
};

}  // namespace

Explanation ExplainTail(CallSample sample, const TailRule& rule, double whole_ns,
                        const NameList& names) {
  NameUnseenWaits(sample);
  return TailExplainer(sample, whole_ns, names).Explain(rule);
}

}  // namespace stint
