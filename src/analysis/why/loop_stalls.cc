#include "analysis/why/loop_stalls.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "analysis/why/stall_collector.h"
#include "base/arithmetic.h"
#include "base/stable_sort.h"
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

  // The fetches that held the loop up, each with its part of the wait. They are those of one
  // worker, which may need its GIL back from the next batch before it can hand over the last.
  std::vector<std::pair<WorkersFetch, int64_t>> Awaited(const Stall& wait,
                                                        const ThreadStalls& loop) const {
    constexpr int kMostUnderWay = 256;
    std::vector<std::pair<WorkersFetch, int64_t>> during;
    int ending_later = 0;
    for (auto it = by_end_.lower_bound(wait.begin_ns);
         it != by_end_.end() && ending_later < kMostUnderWay; ++it) {
      ending_later += it->first > wait.end_ns() ? 1 : 0;
      const int64_t ns = Elapsed(std::max(wait.begin_ns, it->second.fetch->begin_ns),
                                 std::min(wait.end_ns(), it->first));
      if (ns != 0 && it->second.worker->rank == loop.rank) during.emplace_back(it->second, ns);
    }
    if (during.empty()) return during;
    // Of the fetches that ended during the wait, the awaited one covers most of it.
    const auto likelihood = [&wait](const auto& each) {
      return std::pair(each.first.fetch->end_ns() <= wait.end_ns(), each.second);
    };
    const ThreadStalls* const worker =
        std::max_element(during.begin(), during.end(), [&](const auto& a, const auto& b) {
          return likelihood(a) < likelihood(b);
        })->first.worker;
    during.erase(std::remove_if(during.begin(), during.end(),
                                [worker](const auto& each) { return each.first.worker != worker; }),
                 during.end());
    return during;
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
    if (worker != nullptr) workers_[worker->name] = SaturatingAdd(workers_[worker->name], ns);
    int64_t whole = 0;
    for (const auto& [cause, part] : stall.causes) whole = SaturatingAdd(whole, part);
    for (const auto& [cause, part] : stall.causes) {
      if (part > 0) shares_[cause].Add(stall, ScaledRatio(part, whole, ns));
    }
  }

  int64_t ns() const { return ns_; }
  bool has_workers() const { return !workers_.empty(); }

  // One that merely passed through the scope while the loop waited is not to blame.
  std::string Workers() const {
    const auto most = KeyOfLargest(workers_);
    const int64_t least_ns = workers_.at(most) / 10;
    const auto count =
        std::count_if(workers_.begin(), workers_.end(),
                      [least_ns](const auto& each) { return each.second >= least_ns; });
    return count == 1 ? most : fmt::format("{} DataLoader workers", count);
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
      if (has_workers()) finding.detail = fmt::format("in {}, while the loop waited", Workers());
    }
    return findings;
  }

 private:
  int64_t ns_ = 0;
  std::map<Cause, StallShare> shares_;
  std::map<std::string, int64_t> workers_;  // With each one's part.
};

using StallGroups = std::map<std::pair<Stall::Kind, NameId>, StallGroup>;

// Gives the workers the part of a wait in which they were fetching, and returns what is left of it.
Stall LessTheFetches(Stall wait, const ThreadStalls& loop, const FetchIndex& fetches,
                     StallGroups& groups) {
  for (const auto& [awaited, overlap_ns] : fetches.Awaited(wait, loop)) {
    const int64_t ns = std::min(wait.ns, overlap_ns);
    int64_t blocked_ns = 0;
    for (auto& [cause, own_ns] : wait.causes) {
      if (cause == Cause::kCompute || cause == Cause::kNoCpu) continue;
      const int64_t part_ns = std::min(own_ns, ns - blocked_ns);
      own_ns -= part_ns;
      blocked_ns += part_ns;
    }
    // While the loop's own thread had work to do, no worker held it up.
    const int64_t held_ns = wait.is_measured ? blocked_ns : ns;
    groups[{Stall::kFetch, awaited.fetch->where}].Add(*awaited.fetch, held_ns, awaited.worker);
    wait.ns -= held_ns;
  }
  return wait;
}

// Returns how long the loop ran: from its first step, to its last step or checkpoint.
int64_t GroupStalls(const ThreadStalls& loop, const FetchIndex& fetches, StallGroups& groups) {
  int64_t end_ns = loop.last_step_end_ns;
  for (const Stall& stall : loop.stalls) {
    if (stall.kind == Stall::kCheckpoint) end_ns = std::max(end_ns, stall.end_ns());
  }
  for (const Stall& stall : loop.stalls) {
    if (stall.begin_ns < loop.first_step_ns || stall.end_ns() > end_ns) continue;
    const Stall rest =
        stall.kind == Stall::kLoaderWait ? LessTheFetches(stall, loop, fetches, groups) : stall;
    groups[{stall.kind, stall.where}].Add(rest, rest.ns);
  }
  return Elapsed(loop.first_step_ns, end_ns);
}

void FollowIntoWorkers(const StallGroups& groups, const NameList& names, Diagnosis& diagnosis) {
  std::string detail;
  int64_t most_ns = 0;
  for (const auto& [key, group] : groups) {
    if (!group.has_workers() || group.ns() <= most_ns) continue;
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
    explanation.ns = SaturatingAdd(explanation.ns, group.ns());
    for (Finding& finding : group.Describe(key.second, names, least_ns)) {
      if (!fetches.is_empty() && WaitsForWorkers(finding) && finding.cause != Cause::kNoCpu)
        finding.detail =
            "not for the making of the batch, but for a worker to start or hand it over";
      explanation.findings.push_back(std::move(finding));
    }
  }
  std::vector<Finding>& findings = explanation.findings;
  if (findings.empty()) return;
  StableSort(findings, [](const Finding& a, const Finding& b) { return a.ns > b.ns; });
  if (fetches.is_empty() && std::any_of(findings.begin(), findings.end(), WaitsForWorkers)) {
    diagnosis.notices.emplace_back(
        "To follow the loader's waits into its workers, record those too, as `stint run --torch` "
        "does.");
  }
  // Each was rounded, and together they must not pass the whole.
  explanation.ns -= std::min<int64_t>(explanation.unexplained_ns(), 0);
  explanation.rest = "in the same places, in smaller ways";
  explanation.subject = "training loop";
  explanation.spans_gaps = explanation.steps_ns - in_steps_ns > explanation.steps_ns / 100;
  explanation.headline = HeadlineOfLoop(explanation, in_steps_ns);
  diagnosis.explanations.insert(diagnosis.explanations.begin(), std::move(explanation));
}

}  // namespace stint
