#include "analysis/why/slow_calls.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "analysis/why/call_sampler.h"
#include "analysis/why/duration_census.h"
#include "analysis/why/loop_stalls.h"
#include "analysis/why/tail_findings.h"
#include "base/error.h"
#include "base/stable_sort.h"
#include "base/text/units.h"

namespace stint {
namespace {

constexpr uint64_t kLeastCallsUnasked = 10;
constexpr size_t kMostCandidates = 16;
constexpr size_t kMostSubjectsShown = 5;

// Everything with calls, and the costliest tail first.
std::vector<Subject> AllSubjects(const DurationCensus& census) {
  std::vector<Subject> subjects;
  for (const bool is_request : {true, false}) {
    const std::vector<Histogram>& durations = is_request ? census.requests() : census.scopes();
    for (NameId name = NameList::kOther + 1; name < durations.size(); ++name) {
      if (durations[name].count() != 0) subjects.emplace_back(name, is_request, durations[name]);
    }
  }
  StableSort(subjects,
             [](const Subject& a, const Subject& b) { return a.cost_ns() > b.cost_ns(); });
  return subjects;
}

template <typename Predicate>
std::vector<Subject> FirstSubjects(const std::vector<Subject>& all, Predicate is_wanted) {
  std::vector<Subject> wanted;
  for (const Subject& subject : all) {
    if (wanted.size() < kMostCandidates && is_wanted(subject)) wanted.push_back(subject);
  }
  return wanted;
}

std::vector<Subject> SubjectsNamed(const std::string& name, const std::vector<Subject>& all,
                                   const NameList& names) {
  std::vector<Subject> subjects =
      FirstSubjects(all, [&](const Subject& each) { return names[each.name] == name; });
  if (subjects.empty()) {
    subjects = FirstSubjects(
        all, [&](const Subject& each) { return MatchesPatterns({name}, {names[each.name]}); });
  }
  if (!subjects.empty()) return subjects;
  throw Failure(
      fmt::format("no scope or request is named \"{}\". `stint report` lists them", name));
}

bool HasEnoughCalls(const Subject& subject) { return subject.rule.calls >= kLeastCallsUnasked; }

// A program that marks requests has said what matters, and its other scopes are mostly idle waits.
std::vector<Subject> CostliestSubjects(const std::vector<Subject>& all, Diagnosis& diagnosis) {
  const bool has_requests = std::any_of(all.begin(), all.end(), [](const Subject& each) {
    return each.is_request && HasEnoughCalls(each);
  });
  if (has_requests)
    diagnosis.notices.emplace_back("Only requests were looked at. For any scope, use --name.");
  if (std::none_of(all.begin(), all.end(), HasEnoughCalls)) {
    diagnosis.notices.push_back(fmt::format(
        "No scope has {} calls to compare. For one with fewer, use --name.", kLeastCallsUnasked));
  }
  return FirstSubjects(all, [has_requests](const Subject& each) {
    return each.is_request == has_requests && HasEnoughCalls(each) && each.rule.slow_calls != 0;
  });
}

// What a tail must be a fair part of, to be worth telling unasked. That is the time of the scopes
// around it, since jitter in a tiny scope is nothing to its caller. Other threads count for less.
double TimeAtStake(const Subject& subject, const std::vector<Subject>& all) {
  double ns = subject.rule.total_ns;
  for (const Subject& other : all) {
    if (subject.is_request || !HasEnoughCalls(other)) continue;
    ns = std::max(ns, other.rule.total_ns / (subject.around.count(other.name) != 0 ? 1 : 10));
  }
  return ns;
}

struct Candidate {
  double ns() const {
    double sum = 0;
    for (const Explanation& each : explanations) sum += static_cast<double>(each.ns);
    return sum;
  }
  bool HasSaid(const Finding& finding) const {
    const auto is_same = [&finding](const Finding& each) {
      if (!finding.condition.empty() && finding.condition == each.condition) return true;
      if (finding.cause == Cause::kNoCpu || each.cause == Cause::kNoCpu)
        return finding.cause == each.cause;
      return finding.where == each.where;
    };
    return std::any_of(explanations.begin(), explanations.end(), [&](const Explanation& own) {
      return std::any_of(own.findings.begin(), own.findings.end(), is_same);
    });
  }
  bool IsAround(const Candidate& other) const {
    return subject != other.subject && other.subject->around.count(subject->name) != 0;
  }

  const Subject* subject;
  std::vector<Explanation> explanations = {};  // Of its tail, and then of the calls below that.
  double rank = 0;
};

// Whether most of what it found has been said of a subject around it or inside it.
bool Repeats(const Candidate& candidate, const std::vector<Candidate>& chosen) {
  double balance_ns = 0;
  for (const Explanation& explanation : candidate.explanations) {
    for (const Finding& finding : explanation.findings) {
      const bool is_repeat = std::any_of(chosen.begin(), chosen.end(), [&](const Candidate& other) {
        return (other.IsAround(candidate) || candidate.IsAround(other)) && other.HasSaid(finding);
      });
      balance_ns += static_cast<double>(is_repeat ? finding.ns : -finding.ns);
    }
  }
  return balance_ns > 0;
}

// One stall makes a tail at every level of nesting. The outermost level tells it best, unless it
// has lost much of the cost, as a loop over many requests does.
std::vector<Candidate> WithoutRepeats(std::vector<Candidate> candidates) {
  for (Candidate& candidate : candidates) {
    const auto depth =
        std::count_if(candidates.begin(), candidates.end(),
                      [&](const Candidate& other) { return other.IsAround(candidate); });
    candidate.rank = candidate.ns() * std::pow(0.7, static_cast<double>(depth));
  }
  StableSort(candidates, [](const Candidate& a, const Candidate& b) { return a.rank > b.rank; });
  std::vector<Candidate> chosen;
  for (Candidate& candidate : candidates) {
    if (!Repeats(candidate, chosen)) chosen.push_back(std::move(candidate));
  }
  StableSort(chosen, [](const Candidate& a, const Candidate& b) { return a.ns() > b.ns(); });
  return chosen;
}

void Tell(std::vector<Candidate> chosen, const NameList& names, Diagnosis& diagnosis) {
  std::vector<std::string_view> untold;
  for (size_t index = 0; index < chosen.size(); ++index) {
    if (index >= kMostSubjectsShown) {
      untold.emplace_back(names[chosen[index].subject->name]);
      continue;
    }
    for (Explanation& each : chosen[index].explanations)
      diagnosis.explanations.push_back(std::move(each));
  }
  if (untold.empty()) return;
  diagnosis.notices.push_back(fmt::format(
      "There are also findings for \"{}\". See them with --name.", fmt::join(untold, "\", \"")));
}

bool HasUnmeasuredTime(const Explanation& explanation) {
  return std::any_of(explanation.findings.begin(), explanation.findings.end(),
                     [](const Finding& finding) {
                       return finding.cause == Cause::kCompute && !finding.is_measured;
                     });
}

}  // namespace

Diagnosis ExplainSlowCalls(const std::vector<NamedSource>& sources,
                           const std::optional<std::string>& name) {
  NameList names;
  std::vector<Subject> all;
  bool has_imports = false;
  {
    DurationCensus census(names);
    for (const NamedSource& input : sources) {
      input.source->Replay(census);
      has_imports |= census.info().is_imported;
      if (census.info().has_events()) continue;
      throw Failure(input.name +
                    " holds only a summary, which has no single calls to compare. Record in ring, "
                    "ring+summary or trace mode");
    }
    all = AllSubjects(census);
  }
  Diagnosis diagnosis;
  if (names.is_full()) {
    diagnosis.notices.push_back(
        fmt::format("Only the first {} names were told apart.", FormatCount(names.size())));
  }
  std::vector<Subject> subjects =
      name ? SubjectsNamed(*name, all, names) : CostliestSubjects(all, diagnosis);
  const bool explains_loop = !name && !has_imports && HasTrainingLoop(names);
  if (subjects.empty() && !explains_loop) return diagnosis;

  names.MakeRoom();
  CallSampler sampler(subjects, names);
  for (const NamedSource& input : sources) input.source->Replay(sampler);
  std::vector<Candidate> candidates;
  for (Subject& subject : subjects) {
    if (subject.sample.others.empty()) {
      diagnosis.notices.push_back(fmt::format(
          "No typical call of \"{}\" was recorded whole, so there is nothing to compare.",
          names[subject.name]));
      continue;
    }
    const double whole_ns = name ? subject.rule.total_ns : TimeAtStake(subject, all);
    NameCollections(subject.sample, names);
    Candidate candidate{&subject};
    const auto explain = [&](CallSample sample, const TailRule& rule, bool is_asked_for) {
      Explanation explanation = ExplainTail(std::move(sample), rule, whole_ns, names);
      explanation.subject = names[subject.name];
      explanation.tail->slower_calls = subject.rule.calls - rule.calls;
      if (is_asked_for || !explanation.findings.empty())
        candidate.explanations.push_back(std::move(explanation));
    };
    CallSample rest = subject.SampleOfRest();
    explain(std::move(subject.sample), subject.rule, name.has_value());
    if (!rest.slow.empty() && !rest.others.empty())
      explain(std::move(rest), subject.rest_rule, /*is_asked_for=*/false);
    if (!candidate.explanations.empty()) candidates.push_back(std::move(candidate));
  }
  Tell(WithoutRepeats(std::move(candidates)), names, diagnosis);
  if (std::any_of(diagnosis.explanations.begin(), diagnosis.explanations.end(),
                  HasUnmeasuredTime)) {
    diagnosis.notices.push_back(fmt::format(
        "Computing cannot be told from waiting without thread states. Imports and older files have "
        "none, nor do calls that are open, detached or under {}.",
        FormatDuration(kReadingPeriodNs)));
  }
  if (explains_loop) ExplainLoopStalls(sources, diagnosis);
  return diagnosis;
}

}  // namespace stint
