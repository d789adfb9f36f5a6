#include "profiler/job_calls.h"

#include <unistd.h>

#include <algorithm>

#include "analysis/ranks/clock_exchange.h"
#include "analysis/ranks/clock_shift.h"
#include "analysis/ranks/job_reduction.h"
#include "profiler/controller.h"
#include "render/export.h"
#include "render/job/job_report.h"

namespace stint::detail {

AlignedClock AlignOwnClock(Peers& peers) {
  const MeasuredClock measured = Controller::Get().CurrentClock();
  static const uint64_t kProcessKey =
      MixWords(static_cast<uint64_t>(WallNs()), static_cast<uint64_t>(getpid()));
  const uint64_t key = MixWords(kProcessKey, reinterpret_cast<uintptr_t>(measured.clock)) | 1;
  const ClockAlignment alignment = ExchangeClocks(peers, measured.clock, key, measured.alignment);
  // A part of the job must not replace the clock that all of it shares.
  if (alignment.job_key == measured.alignment.job_key || peers.size() >= measured.ranks) {
    Controller::Get().SetMeasuredClock(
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
