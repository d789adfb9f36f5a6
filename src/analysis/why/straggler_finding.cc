#include "analysis/why/straggler_finding.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "analysis/ranks/straggler.h"
#include "base/stable_sort.h"
#include "base/text/text.h"
#include "base/text/units.h"

namespace stint {
namespace {

int64_t SumOverSteps(const Arrivals& arrivals, int64_t Arrivals::Step::*figure) {
  int64_t sum_ns = 0;
  for (const Arrivals::Step& step : arrivals.steps) sum_ns = SaturatingAdd(sum_ns, step.*figure);
  return sum_ns;
}

std::string WaitAndTransferOf(const Arrivals& arrivals) {
  return fmt::format(
      "In {} ({} in all), a rank spends {} in collectives waiting for the last one, and {} in "
      "transfer.",
      FormatQuantity(arrivals.steps.size(), arrivals.step_word()),
      FormatDuration(SumOverSteps(arrivals, &Arrivals::Step::ns)),
      FormatDuration(SumOverSteps(arrivals, &Arrivals::Step::wait_ns)),
      FormatDuration(SumOverSteps(arrivals, &Arrivals::Step::transfer_ns)));
}

std::vector<Example> LatestStepsOf(uint32_t rank, const Arrivals& arrivals) {
  constexpr size_t kMostExamples = 3;
  std::vector<Example> examples;
  for (const Arrivals::Step* step : arrivals.LatestSteps()) {
    if (step->last_rank != rank || examples.size() == kMostExamples) continue;
    const Arrivals::Stretch& stretch = step->on_last_rank;
    examples.push_back({stretch.recording, std::nullopt, stretch.start_ns, stretch.ns});
  }
  StableSort(examples,
             [](const Example& a, const Example& b) { return a.duration_ns > b.duration_ns; });
  return examples;
}

Explanation ExplanationOf(const Straggler& straggler, const Arrivals& arrivals) {
  Explanation explanation;
  explanation.subject = fmt::format("rank {}", straggler.rank);
  explanation.headline = "it holds the other ranks up.";
  if (straggler.also_late_count != 0)
    explanation.headline += fmt::format(" Also late: {}.", straggler.also_late.Text());
  Finding& finding = explanation.findings.emplace_back();
  finding.cause = Cause::kStraggler;
  finding.detail = explanation.subject;
  Detour detour;
  if (!straggler.is_known_by_waiting) {
    detour = {straggler.device_op.value_or(straggler.scope), straggler.device_op.has_value(),
              straggler.own_ns, straggler.typical_ns};
  }

  const Arrivals::Rank* const own = arrivals.Find(straggler.rank);
  if (own == nullptr || own->last_in_steps == 0) {
    explanation.ns = finding.ns = straggler.excess_ns;
  } else {
    for (const Arrivals::Rank& rank : arrivals.ranks) {
      explanation.ns = SaturatingAdd(explanation.ns, rank.late_ns);
      if (&rank == own || straggler.also_late.Has(rank.rank))
        finding.ns = SaturatingAdd(finding.ns, rank.late_ns);
    }
    explanation.headline += ' ' + WaitAndTransferOf(arrivals);
    if (arrivals.has_marked_steps) {
      explanation.steps = arrivals.steps.size();
      explanation.steps_ns = SumOverSteps(arrivals, &Arrivals::Step::ns);
    }
    finding.detail += fmt::format(" came last in {} of {}", FormatCount(own->last_in_steps),
                                  FormatQuantity(arrivals.steps.size(), arrivals.step_word()));
    finding.examples = LatestStepsOf(straggler.rank, arrivals);
    if (!own->detour.name.empty()) detour = own->detour;
  }
  explanation.headline += " Of the delay:";
  finding.where = detour.name;
  if (!detour.name.empty()) {
    finding.detail +=
        fmt::format(", with {} there{} against {}", FormatDuration(detour.own_ns),
                    detour.is_on_device ? " on its device" : "", FormatDuration(detour.other_ns));
  }
  return explanation;
}

std::string NoStragglerNotice(const JobSummary& job) {
  const Arrivals& arrivals = job.arrivals;
  if (arrivals.steps.empty()) {
    return job.host.all.work.count() < 2
               ? "No verdict on a straggler: that takes two whole ranks, or collectives that they "
                 "have in common."
               : "No rank stands out as a straggler.";
  }
  std::string notice = "No rank stands out as a straggler. " + WaitAndTransferOf(arrivals);
  const Arrivals::Step& worst = *arrivals.LatestSteps().front();
  if (!worst.last_rank || worst.late_ns < worst.ns / 10) return notice;
  return fmt::format(
      "{} The longest wait was {}, for rank {} in {} {}{}.", notice, FormatDuration(worst.late_ns),
      *worst.last_rank, arrivals.step_word(), worst.number,
      worst.detour.name.empty() ? "" : fmt::format(", where it was in \"{}\"", worst.detour.name));
}

Finding WaitingForAnyRank(const Arrivals& arrivals) {
  Finding finding;
  finding.cause = Cause::kStraggler;
  finding.ns = SumOverSteps(arrivals, &Arrivals::Step::wait_ns);
  finding.detail = "though no one rank is steadily last";
  const int64_t late_ns = SumOverSteps(arrivals, &Arrivals::Step::late_ns);
  std::map<std::string, int64_t> by_place;
  for (const Arrivals::Step& step : arrivals.steps) {
    int64_t& ns = by_place[step.detour.name];
    ns = SaturatingAdd(ns, step.late_ns);
    if (ns > late_ns / 2) finding.where = step.detour.name;
  }
  return finding;
}

// Which part of a collective was hidden is not known, so each is split as the job's all are.
void SplitOffWaiting(Finding waiting, int64_t collectives_ns, Explanation& device) {
  const int64_t wait_ns = std::exchange(waiting.ns, 0);
  for (Finding& finding : device.findings) {
    if (finding.cause != Cause::kCommunication) continue;
    const int64_t ns = ScaledRatio(finding.ns, collectives_ns, wait_ns);
    finding.ns -= ns;
    waiting.ns = SaturatingAdd(waiting.ns, ns);
    // Its longest stretches were mostly waits.
    std::vector<Example> examples = std::exchange(finding.examples, {});
    if (!waiting.examples.empty()) continue;
    waiting.examples = std::move(examples);
    waiting.starts_at_launch = finding.starts_at_launch;
  }
  if (waiting.ns == 0) return;
  device.findings.push_back(std::move(waiting));
  StableSort(device.findings, [](const Finding& a, const Finding& b) { return a.ns > b.ns; });
}

}  // namespace

void JobDiagnosis::Add(Diagnosis of_ranks) {
  for (Explanation& each : of_ranks.explanations) {
    if (waiting && !each.tail && StartsWith(each.subject, "device "))
      SplitOffWaiting(*waiting, collectives_ns, each);
    diagnosis.explanations.push_back(std::move(each));
  }
  for (std::string& notice : of_ranks.notices) diagnosis.notices.push_back(std::move(notice));
}

JobDiagnosis ExplainStraggler(const JobSummary& job) {
  JobDiagnosis result;
  const std::optional<Straggler> straggler = FindStraggler(job);
  if (straggler) {
    result.diagnosis.explanations.push_back(ExplanationOf(*straggler, job.arrivals));
  } else {
    result.diagnosis.notices.push_back(NoStragglerNotice(job));
  }
  if (job.arrivals.steps.empty()) return result;
  const Finding waiting = WaitingForAnyRank(job.arrivals);
  const int64_t transfer_ns = SumOverSteps(job.arrivals, &Arrivals::Step::transfer_ns);
  if (!straggler && waiting.ns > transfer_ns) {
    result.waiting = waiting;
    result.collectives_ns = SaturatingAdd(waiting.ns, transfer_ns);
  }
  const std::vector<Arrivals::Rank>& ranks = job.arrivals.ranks;
  const auto latest =
      std::max_element(ranks.begin(), ranks.end(),
                       [](const auto& a, const auto& b) { return a.late_ns < b.late_ns; });
  result.rank = straggler ? straggler->rank : latest->rank;
  return result;
}

}  // namespace stint
