#include "analysis/why/device_findings.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <set>

#include "analysis/attribution/device_rows.h"
#include "analysis/steps/lower_median.h"
#include "analysis/steps/step_list.h"
#include "base/stable_sort.h"
#include "base/text/text.h"
#include "base/text/units.h"

namespace stint {
namespace {

constexpr size_t kMostDeviceFindings = 6;

bool IsOnlyCopying(const DeviceTime& time) {
  return time.use == DeviceUse::kWork && StartsWith(time.detail, kOnlyCopying);
}

std::optional<Cause> CauseOfTime(const DeviceTime& time) {
  if (IsOnlyCopying(time))
    return StartsWith(time.detail, kOnlyCopyingPageable) ? Cause::kSync : Cause::kDependency;
  switch (time.use) {
    case DeviceUse::kCommunication:
      return Cause::kCommunication;
    case DeviceUse::kHost:
      return Cause::kHost;
    case DeviceUse::kLaunchBound:
      return Cause::kLaunchBound;
    case DeviceUse::kSync:
      return Cause::kSync;
    case DeviceUse::kDependency:
      return Cause::kDependency;
    default:
      return std::nullopt;
  }
}

Finding FindingOf(const DeviceTime& time, Cause cause) {
  Finding finding;
  finding.cause = cause;
  finding.where = time.where;
  finding.location = time.location;
  finding.detail = time.detail;
  finding.is_copy = IsOnlyCopying(time);
  finding.ns = time.ns;
  return finding;
}

std::vector<std::pair<std::string, int64_t>> CostliestWork(const Summary& summary) {
  constexpr size_t kMost = 3;
  std::vector<std::pair<std::string, int64_t>> work;
  for (const OpRow& row : OpRows(summary, SortKey::kTotal, /*by_launcher=*/false)) {
    if (IsWork(row.kind) && work.size() < kMost) work.emplace_back(row.name, row.sum_ns);
  }
  return work;
}

// Each process counts its own steps, and a device sees only one's.
SteadySteps StepsOfOneDevice(const Summary& summary) {
  SteadySteps steps = SteadyStepsOf(summary);
  std::set<uint32_t> processes;
  for (const StepStats& step : summary.steps_and_times().steps()) processes.insert(step.pid);
  steps.count /= std::max<size_t>(processes.size(), 1);
  return steps;
}

std::string HeadlineOfDevice(const DeviceOutline& outline, const SteadySteps& steps) {
  std::string span = FormatDuration(outline.ns);
  if (steps.count != 0) span = fmt::format("{} ({})", FormatQuantity(steps.count, "step"), span);
  if (outline.is_busy())
    return fmt::format("busy for {} of {}.", FormatShare(outline.ns - outline.idle_ns, outline.ns),
                       span);
  std::string text =
      fmt::format("idle for {} of {}", FormatShare(outline.idle_ns, outline.ns), span);
  if (outline.communication_ns > outline.ns / 1000) {
    text += fmt::format(", and only communicating for {}",
                        FormatShare(outline.communication_ns, outline.ns));
  }
  if (outline.copying_ns > outline.ns / 1000)
    text += fmt::format(", and only copying for {}", FormatShare(outline.copying_ns, outline.ns));
  return text + '.';
}

using NsByUse = std::array<int64_t, kDeviceUseCount>;

// The uses that have a fair part of what no finding has.
std::string DescribeRest(const NsByUse& rest) {
  constexpr std::array<std::string_view, kDeviceUseCount> kWords = {
      "copies",
      "communication",
      "the host",
      "tiny kernels",
      "waits for the device",
      "work kept waiting",
      "the usual latency of launches",
      "before work whose launch was not recorded"};
  const int64_t most_ns = *std::max_element(rest.begin(), rest.end());
  std::vector<std::string> parts;
  for (size_t use = 0; use < rest.size(); ++use) {
    if (rest[use] > most_ns / 10)
      parts.push_back(fmt::format("{} ({})", kWords[use], FormatDuration(rest[use])));
  }
  return fmt::format("in small pieces: {}", fmt::join(parts, ", "));
}

Explanation ExplainStep(const Summary& summary, const StepStats& step, const StepStats& typical,
                        size_t recording) {
  Explanation explanation;
  explanation.subject = fmt::format("step {}", step.number);
  const bool is_on_device = IsSlowOnDeviceAlone(step, typical);
  const auto figure = is_on_device ? &StepStats::gpu_ns : &StepStats::ns;
  explanation.headline =
      fmt::format("{} took {}, and a typical {} {}. Of the difference:",
                  is_on_device ? "its work on the device" : "it", FormatDuration(step.*figure),
                  is_on_device ? "step's" : "one", FormatDuration(typical.*figure));
  explanation.ns = Elapsed(typical.*figure, step.*figure);
  for (const DeviceTime* time : summary.steps_and_times().TimesOf(RunPart::kSlowStep)) {
    const bool is_work = time->use == DeviceUse::kWork && !IsOnlyCopying(*time);
    const std::optional<Cause> cause = is_work ? Cause::kCompute : CauseOfTime(*time);
    if (time->step_start_ns != step.start_ns || !cause) continue;
    Finding finding = FindingOf(*time, *cause);
    // Other places may have taken less than usual.
    finding.ns = std::min(finding.ns, explanation.unexplained_ns());
    if (finding.ns <= explanation.ns / 10) continue;
    if (is_work) {
      if (finding.where.empty()) finding.where = explanation.subject;
      finding.detail.insert(0, finding.detail.empty() ? "on the device" : "on the device, ");
    }
    if (summary.info.has_events() && explanation.findings.empty())
      finding.examples = {{recording, std::nullopt, step.start_ns, step.ns}};
    explanation.findings.push_back(std::move(finding));
  }
  return explanation;
}

}  // namespace

SteadySteps SteadyStepsOf(const Summary& summary) {
  const std::vector<StepStats>& steps = summary.steps_and_times().steps();
  SteadySteps steady;
  const auto is_steady = [](const StepStats& step) {
    return step.mark != StepMark::kWarmUp && !IsStub(step);
  };
  for (const StepStats& step : steps)
    steady.count += (is_steady(step) ? 1 : 0) + step.left_out_after;
  for (int64_t StepStats::*figure : kStepFigures) {
    std::vector<int64_t> values;
    for (const StepStats& step : steps) {
      if (is_steady(step)) values.push_back(step.*figure);
    }
    steady.typical.*figure = LowerMedian(std::move(values));
  }
  return steady;
}

std::vector<DeviceOutline> OutlineDevices(const Summary& summary, RunPart part) {
  std::map<std::string, DeviceOutline> by_name;
  for (const DeviceTime* time : summary.steps_and_times().TimesOf(part)) {
    DeviceOutline& outline = by_name[time->device];
    const auto add = [time](int64_t& ns) { ns = SaturatingAdd(ns, time->ns); };
    outline.device = time->device;
    add(outline.ns);
    if (IsIdle(time->use)) add(outline.idle_ns);
    if (time->use == DeviceUse::kCommunication) add(outline.communication_ns);
    if (IsOnlyCopying(*time)) add(outline.copying_ns);
  }
  std::vector<DeviceOutline> outlines;
  outlines.reserve(by_name.size());
  for (auto& [name, outline] : by_name) outlines.push_back(std::move(outline));
  StableSort(outlines, [](const auto& a, const auto& b) { return a.lost_ns() > b.lost_ns(); });
  return outlines;
}

Explanation ExplainDevice(const Summary& summary, const DeviceOutline& outline, size_t recording) {
  const SteadySteps steps = StepsOfOneDevice(summary);
  Explanation explanation;
  explanation.subject = "device " + outline.device;
  explanation.headline = HeadlineOfDevice(outline, steps);
  const std::string lead = DescribeHostsLead(summary, outline);
  if (!lead.empty()) explanation.headline += ' ' + lead;
  explanation.steps = steps.count;
  explanation.steps_ns = outline.ns;
  NsByUse rest{};
  for (const DeviceTime* time : summary.steps_and_times().TimesOf(RunPart::kSteady)) {
    const std::optional<Cause> cause = CauseOfTime(*time);
    if (time->device != outline.device || outline.is_busy()) continue;
    if (!cause && !IsIdle(time->use)) continue;
    if (!cause || time->ns <= outline.ns / 100 ||
        explanation.findings.size() == kMostDeviceFindings) {
      int64_t& rest_ns = rest[static_cast<size_t>(time->use)];
      rest_ns = SaturatingAdd(rest_ns, time->ns);
      continue;
    }
    Finding& finding = explanation.findings.emplace_back(FindingOf(*time, *cause));
    finding.starts_at_launch =
        !time->where.empty() && (!IsIdle(time->use) || time->use == DeviceUse::kDependency);
    for (const DeviceStretch& stretch : time->longest) {
      if (summary.info.has_events())
        finding.examples.push_back({recording, std::nullopt, stretch.start_ns, stretch.ns});
    }
  }
  if (!outline.is_busy()) {
    explanation.ns = outline.lost_ns();
    explanation.headline += fmt::format(" Of {} {}:", lead.empty() ? "those" : "the lost",
                                        FormatDuration(explanation.ns));
    explanation.rest = DescribeRest(rest);
  }
  if (outline.lost_ns() < outline.ns / 2) {
    explanation.work = CostliestWork(summary);
    for (const auto& [key, totals] : summary.ops()) {
      if (IsWork(key.kind)) explanation.work_ns = SaturatingAdd(explanation.work_ns, totals.sum_ns);
    }
  }
  return explanation;
}

std::vector<Explanation> ExplainSlowSteps(const Summary& summary, size_t recording) {
  constexpr size_t kMost = 3;
  std::vector<StepStats> slow;
  for (const StepStats& step : summary.steps_and_times().steps()) {
    if (step.mark == StepMark::kSlow) slow.push_back(step);
  }
  StableSort(slow, [](const StepStats& a, const StepStats& b) {
    return WeightOfStep(a) > WeightOfStep(b);
  });
  const StepStats typical = SteadyStepsOf(summary).typical;
  std::vector<Explanation> explanations;
  for (size_t i = 0; i < std::min(kMost, slow.size()); ++i)
    explanations.push_back(ExplainStep(summary, slow[i], typical, recording));
  if (slow.size() > kMost) {
    explanations.front().headline.insert(
        0, fmt::format("the slowest of {}; ", FormatQuantity(slow.size(), "slow step")));
  }
  return explanations;
}

std::string DescribeHostsLead(const Summary& summary, const DeviceOutline& steady) {
  const SteadySteps steps = StepsOfOneDevice(summary);
  if (steps.count == 0 || steps.typical.gpu_ns <= steps.typical.ns) return "";
  const std::vector<StepStats>& all = summary.steps_and_times().steps();
  const auto first = std::find_if(
      all.begin(), all.end(), [](const StepStats& step) { return step.mark != StepMark::kWarmUp; });
  if (first == all.end()) return "";
  const int64_t host_ns =
      Elapsed(first->start_ns, SaturatingAdd(all.back().start_ns, all.back().ns));
  if (Elapsed(host_ns, steady.ns) <= host_ns / 20) return "";
  const auto count = static_cast<int64_t>(steps.count);
  return fmt::format(
      "The host runs ahead: on average it launches a step in {}, and the device takes {} to run "
      "one.",
      FormatDuration(host_ns / count), FormatDuration(steady.ns / count));
}

std::string DescribeWarmUp(const Summary& summary, const DeviceOutline& steady) {
  const std::vector<DeviceOutline> outlines = OutlineDevices(summary, RunPart::kWarmUp);
  const auto own = std::find_if(outlines.begin(), outlines.end(), [&steady](const auto& each) {
    return each.device == steady.device;
  });
  const std::vector<StepStats>& steps = summary.steps_and_times().steps();
  const auto count = std::count_if(steps.begin(), steps.end(), [&steps](const StepStats& step) {
    return step.mark == StepMark::kWarmUp && step.pid == steps.front().pid;
  });
  if (own == outlines.end() || (count == 0 && own->ns <= steady.ns / 50)) return "";
  std::string text = fmt::format(
      "Warm-up is left out: {} up to {}, of which the device was idle for {}",
      FormatDuration(own->ns),
      count == 0 ? "the first step's work"
                 : fmt::format("the end of step {}", steps[static_cast<size_t>(count - 1)].number),
      FormatDuration(own->idle_ns));
  for (const DeviceTime* time : summary.steps_and_times().TimesOf(RunPart::kWarmUp)) {
    if (time->device != own->device || !IsIdle(time->use) || time->where.empty()) continue;
    constexpr size_t kWidestName = 100;
    return fmt::format("{}, {} of it in \"{}\".", text, FormatDuration(time->ns),
                       Abbreviate(Printable(time->where), kWidestName));
  }
  return text + '.';
}

}  // namespace stint
