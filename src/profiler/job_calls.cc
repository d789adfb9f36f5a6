#include "profiler/job_calls.h"

#include <unistd.h>

#include <algorithm>

#include "analysis/ranks/clock_exchange.h"
#include "analysis/ranks/clock_shift.h"
#include "analysis/ranks/job_reduction.h"
#include "metrics/settings.h"
#include "profiler/controller.h"
#include "render/export.h"
#include "render/job/job_report.h"

namespace stint::detail {
namespace {

// The clock that a recording has, or would have, and what is known of it.
MeasuredClock CurrentClock(Controller& controller) {
  const Controller::Lock lock(controller);
  ClockFunction clock =
      controller.session() ? controller.session()->options().clock : InjectedClock();
  if (clock == nullptr) clock = &MonotonicNs;
  const MeasuredClock measured = controller.settings().Read()->measured;
  return measured.clock == clock ? measured : MeasuredClock{clock, {}};
}

// For this recording, and all later ones with that clock.
void SetMeasuredClock(Controller& controller, const MeasuredClock& measured) {
  const Controller::Lock lock(controller);
  controller.settings().Change([&measured](Settings& settings) { settings.measured = measured; });
  if (controller.session()) controller.session()->SetAlignment(measured);
}

}  // namespace

AlignedClock AlignOwnClock(Peers& peers) {
  const MeasuredClock measured = CurrentClock(Controller::Get());
  static const uint64_t kProcessKey =
      MixWords(static_cast<uint64_t>(WallNs()), static_cast<uint64_t>(getpid()));
  const uint64_t key = MixWords(kProcessKey, reinterpret_cast<uintptr_t>(measured.clock)) | 1;
  const ClockAlignment alignment = ExchangeClocks(peers, measured.clock, key, measured.alignment);
  // A part of the job must not replace the clock that all of it shares.
  if (alignment.job_key == measured.alignment.job_key || peers.size() >= measured.ranks) {
    SetMeasuredClock(Controller::Get(),
                     {measured.clock, alignment, std::max(peers.size(), measured.ranks)});
  }
  return {alignment, ClockShift(alignment).drift_ppm()};
}

std::optional<ReducedJob> ReduceProfiles(Peers& peers, const Profile& own,
                                         const ReportOptions& options) {
  const Summary& summary = detail::Internals::DataOf(own)->summary();
  JobSummary job =
      ReduceSummaries(peers, summary.recording_count == 0 ? nullptr : &summary, kHostSummaryBytes);
  if (peers.rank() != 0) return std::nullopt;
  if (job.roll.present.empty()) throw Failure("no rank has recorded anything");
  std::string report = RenderJobReport(job, options);
  std::optional<Straggler> straggler = FindStraggler(job);
  return ReducedJob{std::move(report),
                    MakeProfile({nullptr, std::make_shared<Summary>(std::move(job.total))}),
                    std::move(straggler)};
}

}  // namespace stint::detail
