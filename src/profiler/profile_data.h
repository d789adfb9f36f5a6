#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "analysis/summary/span_list.h"
#include "analysis/summary/summary.h"
#include "base/os/file.h"
#include "stint/profile.h"
#include "trace/model/ring_and_summary.h"

namespace stint {

// What a recording kept: events, statistics or both. If the summary's mode is ring+summary, it
// covers more than the events do. Otherwise it was made from them.
struct Kept {
  std::shared_ptr<const Source> events;
  std::shared_ptr<const Summary> summary;
  Access access = Access::kAnyone;  // No copy may be more readable than the file that it came from.
  std::vector<std::string> by = {};  // --stint_by, for events in a file, which does not hold it.
};

Profile MakeProfile(Kept kept, Status status = {});

namespace detail {

// Behind a Profile. It derives the statistics and the spans from the events when first asked.
class ProfileData {
 public:
  ProfileData(Kept kept, Status status);

  Access access() const { return kept_.access; }
  const Status& status() const { return status_; }
  const Source& source() const;  // All that was kept.
  const Summary& summary() const;
  const SpanLists& spans() const;

 private:
  mutable Kept kept_;
  Status status_;
  std::optional<RingAndSummary> both_;
  mutable std::once_flag summary_once_;
  mutable std::once_flag spans_once_;
  mutable SpanLists spans_;
};

}  // namespace detail
}  // namespace stint
