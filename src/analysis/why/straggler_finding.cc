#include "analysis/why/straggler_finding.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/ranks/straggler.h"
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
      "In {} of {}, a rank spends {} in collectives waiting for the last one, and {} in transfer.",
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

}  // namespace

JobDiagnosis ExplainStraggler(const JobSummary& job) {
  JobDiagnosis result;
  const std::optional<Straggler> straggler = FindStraggler(job);
  if (straggler) {
    result.diagnosis.explanations.push_back(ExplanationOf(*straggler, job.arrivals));
  } else {
    result.diagnosis.notices.push_back(NoStragglerNotice(job));
  }
  if (job.arrivals.steps.empty()) return result;
  const std::vector<Arrivals::Rank>& ranks = job.arrivals.ranks;
  const auto latest =
      std::max_element(ranks.begin(), ranks.end(),
                       [](const auto& a, const auto& b) { return a.late_ns < b.late_ns; });
  result.rank = straggler ? straggler->rank : latest->rank;
  return result;
}

}  // namespace stint
