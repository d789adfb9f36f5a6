#include "profiler/profile_data.h"

#include <utility>

#include "analysis/narrowing/labeller.h"
#include "analysis/summary/span_list.h"
#include "analysis/summary/summary_builder.h"
#include "base/error.h"
#include "base/os/uncancellable.h"
#include "record/warn.h"
#include "render/export.h"

namespace stint {

Profile MakeProfile(Kept kept, Status status) {
  return detail::Internals::Make<Profile>(
      std::make_shared<detail::ProfileData>(std::move(kept), std::move(status)));
}

namespace detail {

ProfileData::ProfileData(Kept kept, Status status)
    : kept_(std::move(kept)), status_(std::move(status)) {
  if (kept_.events && kept_.summary && kept_.summary->info.mode == Mode::kRingAndSummary) {
    both_.emplace(*kept_.events, *kept_.summary);
  }
}

const Source& ProfileData::source() const {
  if (both_) return *both_;
  return kept_.events ? *kept_.events : summary();
}

const Summary& ProfileData::summary() const {
  const Uncancellable uncancellable;
  std::call_once(summary_once_, [this] {
    if (kept_.summary) return;
    auto empty = std::make_shared<Summary>(0);
    kept_.summary = empty;
    try {
      if (kept_.events) {
        kept_.summary = std::make_shared<Summary>(
            kept_.by.empty() ? Summarize(*kept_.events, kHostSummaryBytes)
                             : SummarizeBy(*kept_.events, kept_.by, kHostSummaryBytes));
      }
    } catch (const Failure& failure) {
      empty->tally.cut_short = 1;
      Warn(failure.what());
    }
  });
  return *kept_.summary;
}

const SpanLists& ProfileData::spans() const {
  const Uncancellable uncancellable;
  std::call_once(spans_once_, [this] {
    try {
      if (kept_.events) spans_ = ListSpans(*kept_.events, WorkingBytesFor(kCommandSummaryBytes));
    } catch (const Failure& failure) {
      Warn(failure.what());
    }
  });
  return spans_;
}

}  // namespace detail
}  // namespace stint
