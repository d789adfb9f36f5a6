#include "record/pool/budget.h"

#include <algorithm>

#include "trace/file/file_format.h"

namespace stint {

Budget::Budget(size_t total_bytes, bool keeps_events, bool with_summary, bool with_tracers)
    : tracer_bytes(with_tracers ? total_bytes / 32 * 7 : 0),
      graph_bytes(with_tracers ? total_bytes / 32 : 0),
      name_bytes(std::min(total_bytes / 16, size_t{256} << 20)),
      event_bytes(total_bytes / 8 * (with_tracers ? 5 : 7)),
      most_event_bytes(event_bytes),
      deep_stack_bytes(std::min(total_bytes / 16, size_t{8} << 20)),
      summary_bytes(0),
      max_detached(std::clamp<size_t>(total_bytes / 1024, 16384, file::kMaxOpenScopes)) {
  if (!with_summary) return;
  // A snapshot copies the statistics, so their share is needed twice.
  event_bytes = total_bytes / (with_tracers ? 8 : 4) * (keeps_events ? 2 : 1);
  summary_bytes = total_bytes / ((with_tracers ? 8 : 3) + (keeps_events ? 2 : 0));
}

}  // namespace stint
