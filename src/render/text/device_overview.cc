#include "render/text/device_overview.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/why/device_findings.h"
#include "base/text/units.h"
#include "render/why/why_report.h"

namespace stint {
namespace {

std::string TypicalStepLine(const SteadySteps& steps) {
  const StepStats& step = steps.typical;
  std::vector<std::string> parts;
  for (const auto& [name, ns] : {std::pair("loader", step.loader_ns),
                                 {"forward", step.forward_ns},
                                 {"backward", step.backward_ns},
                                 {"optimiser", step.optimizer_ns}}) {
    if (ns != 0) parts.push_back(fmt::format("{} {}", name, FormatDuration(ns)));
  }
  return fmt::format("A typical step takes {}{}{}.", FormatDuration(step.ns),
                     parts.empty() ? "" : ": ", fmt::join(parts, ", "));
}

}  // namespace

std::vector<std::string> DeviceOverview(const Summary& summary) {
  const std::vector<DeviceOutline> outlines = OutlineDevices(summary, RunPart::kSteady);
  if (outlines.empty()) return {};
  std::vector<std::string> lines;
  if (const SteadySteps steps = SteadyStepsOf(summary); steps.count != 0)
    lines.push_back(TypicalStepLine(steps));

  const DeviceOutline& worst = outlines.front();
  const bool has_warm_up = !DescribeWarmUp(summary, worst).empty();
  std::string use = fmt::format(
      "{} {}{} worked for {} of the time", has_warm_up ? "After warm-up, device" : "Device",
      worst.device,
      outlines.size() == 1 ? "" : fmt::format(", which lost most of the {},", outlines.size()),
      FormatShare(worst.ns - worst.lost_ns(), worst.ns));
  if (worst.communication_ns != 0)
    use += fmt::format(", only communicated for {}", FormatShare(worst.communication_ns, worst.ns));
  lines.push_back(
      fmt::format("{}, and was idle for {}.", use, FormatShare(worst.idle_ns, worst.ns)));

  const Explanation explanation = ExplainDevice(summary, worst, 0);
  if (!explanation.findings.empty()) {
    const Finding& top = explanation.findings.front();
    lines.push_back(fmt::format("The largest loss, {} of the time: {}. `stint why` tells more.",
                                FormatShare(top.ns, worst.ns),
                                SentenceOf(top, explanation.subject)));
  }
  return lines;
}

}  // namespace stint
