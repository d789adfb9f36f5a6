#include "analysis/why/loop_stalls.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "analysis/why/stall_collector.h"
#include "base/arithmetic.h"
#include "base/text/units.h"
#include "trace/model/python_names.h"

namespace stint {
namespace {

constexpr double kLeastShareOfLoop = 0.02;
constexpr size_t kMostStallExamples = 3;

struct WorkersFetch {
  const Stall* fetch;
  const ThreadStalls* worker;
};

// Every worker's fetches, by when they ended.
class FetchIndex {
 public:
  explicit FetchIndex(const std::deque<ThreadStalls>& threads) {
    for (const ThreadStalls& thread : threads) {
      for (const Stall& stall : thread.stalls) {
        if (stall.kind == Stall::kFetch)
          by_end_.emplace(stall.end_ns(), WorkersFetch{&stall, &thread});
      }
    }
  }

  bool is_empty() const { return by_end_.empty(); }

  // The batch that was awaited is ready last. Others may have been on their way by then, so of the
  // fetches that ended during the wait, this takes the one that covers most of it.
  std::optional<WorkersFetch> Awaited(const Stall& wait, const ThreadStalls& loop) const {
    std::optional<WorkersFetch> best;
    const auto end = by_end_.upper_bound(wait.end_ns());
    for (auto it = by_end_.lower_bound(wait.begin_ns); it != end; ++it) {
      if (it->second.worker->rank != loop.rank) continue;
      if (!best || OverlapNs(wait, *it->second.fetch) >= OverlapNs(wait, *best->fetch))
        best = it->second;
    }
    return best;
  }

  static int64_t OverlapNs(const Stall& wait, const Stall& fetch) {
    return Elapsed(std::max(wait.begin_ns, fetch.begin_ns), fetch.end_ns());
  }

 private:
  std::multimap<int64_t, WorkersFetch> by_end_;
};

// The part of some stalls that went to one cause.
class StallShare {
 public:
  void Add(const Stall& stall, int64_t ns) {
    ns_ = SaturatingAdd(ns_, ns);
    if (stall.is_measured) measured_ns_ = SaturatingAdd(measured_ns_, ns);
    longest_.emplace(ns, stall.example);
    if (longest_.size() > kMostStallExamples) longest_.erase(std::prev(longest_.end()));
  }

  int64_t ns() const { return ns_; }

  Finding Describe(Cause cause) const {
    Finding finding;
    finding.cause = cause;
    finding.is_measured = measured_ns_ > ns_ / 2;
    finding.ns = ns_;
    for (const auto& [ns, example] : longest_) finding.examples.push_back(example);
    return finding;
  }

 private:
  int64_t ns_ = 0;
  int64_t measured_ns_ = 0;
  std::multimap<int64_t, Example, std::greater<>> longest_;
};

// The stalls of one kind in one scope, on their way to becoming findings.
class StallGroup {
 public:
  // `ns` may be only a part of the stall. It is shared among the causes as the whole was.
  void Add(const Stall& stall, int64_t ns, const ThreadStalls* worker = nullptr) {
    if (ns <= 0) return;
    ns_ = SaturatingAdd(ns_, ns);
    if (worker != nullptr) workers_.insert(worker->name);
    int64_t whole = 0;
    for (const auto& [cause, part] : stall.causes) whole = SaturatingAdd(whole, part);
    for (const auto& [cause, part] : stall.causes) {
      if (part > 0) shares_[cause].Add(stall, ScaledRatio(part, whole, ns));
    }
  }

  int64_t ns() const { return ns_; }

  std::string Workers() const {
    return workers_.size() == 1 ? *workers_.begin()
                                : fmt::format("{} DataLoader workers", workers_.size());
  }

  // Its own main cause is always among them, however long it also went without a core.
  std::vector<Finding> Describe(NameId where, const NameList& names, double least_ns) const {
    int64_t main_ns = 0;
    for (const auto& [cause, share] : shares_) {
      if (cause != Cause::kNoCpu) main_ns = std::max(main_ns, share.ns());
    }
    std::vector<Finding> findings;
    for (const auto& [cause, share] : shares_) {
      if (share.ns() != main_ns && static_cast<double>(share.ns()) <= least_ns) continue;
      Finding& finding = findings.emplace_back(share.Describe(cause));
      finding.where = names[where];
      finding.location = names.LocationOf(where);
      if (!workers_.empty())
        finding.detail = fmt::format("in {}, while the loop waited", Workers());
    }
    return findings;
  }

 private:
  int64_t ns_ = 0;
  std::map<Cause, StallShare> shares_;
  std::set<std::string> workers_;
};

using StallGroups = std::map<std::pair<Stall::Kind, NameId>, StallGroup>;

// Returns how long the loop ran: from its first step, to its last step or checkpoint.
int64_t GroupStalls(const ThreadStalls& loop, const FetchIndex& fetches, StallGroups& groups) {
  int64_t end_ns = loop.last_step_end_ns;
  for (const Stall& stall : loop.stalls) {
    if (stall.kind == Stall::kCheckpoint) end_ns = std::max(end_ns, stall.end_ns());
  }
  for (const Stall& stall : loop.stalls) {
    if (stall.begin_ns < loop.first_step_ns || stall.end_ns() > end_ns) continue;
    int64_t rest_ns = stall.ns;
    if (const auto awaited =
            stall.kind == Stall::kLoaderWait ? fetches.Awaited(stall, loop) : std::nullopt) {
      const Stall& fetch = *awaited->fetch;
      const int64_t ns = std::min(rest_ns, FetchIndex::OverlapNs(stall, fetch));
      groups[{Stall::kFetch, fetch.where}].Add(fetch, ns, awaited->worker);
      rest_ns -= ns;
    }
    groups[{stall.kind, stall.where}].Add(stall, rest_ns);
  }
  return Elapsed(loop.first_step_ns, end_ns);
}

void FollowIntoWorkers(const StallGroups& groups, const NameList& names, Diagnosis& diagnosis) {
  std::string detail;
  int64_t most_ns = 0;
  for (const auto& [key, group] : groups) {
    if (key.first != Stall::kFetch || group.ns() <= most_ns) continue;
    most_ns = group.ns();
    detail = fmt::format("mostly for \"{}\" in {}", names[key.second], group.Workers());
  }
  for (Explanation& explanation : diagnosis.explanations) {
    for (Finding& finding : explanation.findings) {
      const bool is_wait = finding.cause == Cause::kIo || finding.cause == Cause::kBlocked;
      if (is_wait && StartsWith(finding.where, kLoaderPrefix)) finding.detail = detail;
    }
  }
}

bool WaitsForWorkers(const Finding& finding) {
  return StartsWith(finding.where, kLoaderPrefix) &&
         finding.where.find("MultiProcessing") != std::string::npos;
}

std::string HeadlineOfLoop(const Explanation& loop, int64_t in_steps_ns) {
  const std::string steps =
      fmt::format("{} took {}", FormatQuantity(loop.steps, "step"), FormatDuration(in_steps_ns));
  if (!loop.spans_gaps) {
    return fmt::format("{}, and {} of that went to other things than the model:", steps,
                       FormatDuration(loop.ns));
  }
  return fmt::format(
      "{}, and the time outside them {}. Of those {}, {} went to other things than the model:",
      steps, FormatDuration(loop.steps_ns - in_steps_ns), FormatDuration(loop.steps_ns),
      FormatDuration(loop.ns));
}

}  // namespace

bool HasTrainingLoop(const NameList& names) {
  for (NameId name = 0; name < names.size(); ++name) {
    if (StartsWith(names[name], kOptimiserStepPrefix)) return true;
  }
  return false;
}

void ExplainLoopStalls(const std::vector<NamedSource>& sources, Diagnosis& diagnosis) {
  NameList names;
  StallCollector collector(names);
  for (const NamedSource& input : sources) input.source->Replay(collector);
  const FetchIndex fetches(collector.threads());

  Explanation explanation;
  StallGroups groups;
  int64_t in_steps_ns = 0;
  for (const ThreadStalls& thread : collector.threads()) {
    if (thread.steps == 0) continue;
    explanation.steps += thread.steps;
    in_steps_ns = SaturatingAdd(in_steps_ns, thread.steps_ns);
    explanation.steps_ns =
        SaturatingAdd(explanation.steps_ns, GroupStalls(thread, fetches, groups));
  }
  FollowIntoWorkers(groups, names, diagnosis);

  const double least_ns = kLeastShareOfLoop * static_cast<double>(explanation.steps_ns);
  for (const auto& [key, group] : groups) {
    if (static_cast<double>(group.ns()) <= least_ns) continue;
    for (Finding& finding : group.Describe(key.second, names, least_ns)) {
      if (!fetches.is_empty() && WaitsForWorkers(finding) && finding.cause != Cause::kNoCpu)
        finding.detail =
            "not for the making of the batch, but for a worker to start or hand it over";
      explanation.ns = SaturatingAdd(explanation.ns, finding.ns);
      explanation.findings.push_back(std::move(finding));
    }
  }
  std::vector<Finding>& findings = explanation.findings;
  if (findings.empty()) return;
  std::stable_sort(findings.begin(), findings.end(),
                   [](const Finding& a, const Finding& b) { return a.ns > b.ns; });
  if (fetches.is_empty() && std::any_of(findings.begin(), findings.end(), WaitsForWorkers)) {
    diagnosis.notices.emplace_back(
        "To follow the loader's waits into its workers, name their recordings too.");
  }
  explanation.subject = "training loop";
  explanation.spans_gaps = explanation.steps_ns - in_steps_ns > explanation.steps_ns / 100;
  explanation.headline = HeadlineOfLoop(explanation, in_steps_ns);
  diagnosis.explanations.insert(diagnosis.explanations.begin(), std::move(explanation));
}

}  // namespace stint
