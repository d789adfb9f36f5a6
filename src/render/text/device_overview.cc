#include "render/text/device_overview.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/why/device_findings.h"
#include "base/text/units.h"
#include "render/why/why_report.h"

namespace stint {
namespace {

std::string TypicalStepLine(const SteadySteps& steps, bool is_host_ahead) {
  const StepStats& step = steps.typical;
  std::vector<std::string> parts;
  for (const auto& [name, ns] : {std::pair("loader", step.loader_ns),
                                 {"forward", step.forward_ns},
                                 {"backward", step.backward_ns},
                                 {"optimiser", step.optimizer_ns}}) {
    if (ns != 0) parts.push_back(fmt::format("{} {}", name, FormatDuration(ns)));
  }
  return fmt::format("A typical step takes {}{}{}{}.", FormatDuration(step.ns),
                     is_host_ahead ? " on the host" : "", parts.empty() ? "" : ": ",
                     fmt::join(parts, ", "));
}

}  // namespace

bool HasWholeDevices(const Summary& summary) {
  const Narrowing& asked = summary.narrowed.asked;
  return !asked.selects_rows() && asked.threads.empty() && asked.where.empty();
}

std::vector<std::string> DeviceOverview(const Summary& summary) {
  const std::vector<DeviceOutline> outlines = OutlineDevices(summary, RunPart::kSteady);
  if (outlines.empty() || !HasWholeDevices(summary)) return {};
  std::vector<std::string> lines;
  const DeviceOutline& worst = outlines.front();
  const std::string lead = DescribeHostsLead(summary, worst);
  if (const SteadySteps steps = SteadyStepsOf(summary); steps.count != 0)
    lines.push_back(TypicalStepLine(steps, !lead.empty()));
  if (!lead.empty()) lines.push_back(lead);

  const bool has_warm_up = !DescribeWarmUp(summary, worst).empty();
  std::string use = fmt::format(
      "{} {}{} worked for {} of the time", has_warm_up ? "After warm-up, device" : "Device",
      worst.device,
      outlines.size() == 1 ? "" : fmt::format(", which lost most of the {},", outlines.size()),
      FormatShare(worst.ns - worst.lost_ns(), worst.ns));
  if (worst.communication_ns != 0)
    use += fmt::format(", only communicated for {}", FormatShare(worst.communication_ns, worst.ns));
  if (worst.copying_ns > worst.ns / 1000)
    use += fmt::format(", only copied for {}", FormatShare(worst.copying_ns, worst.ns));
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
