#include "record/pool/budget.h"

#include <algorithm>

#include "trace/chunk/chunk_layout.h"
#include "trace/file/file_format.h"

namespace stint {
namespace {

constexpr size_t kMiB = size_t{1} << 20;
constexpr size_t kMaxLanes = 16384;
static_assert(kMaxLanes <= file::kMaxLiveThreads);

// Larger chunks are changed less often, but each live thread holds one.
size_t ChunkBytes(size_t pool_bytes) {
  return pool_bytes >= 24 * kMiB ? 2 * chunk::kMinChunkBytes : chunk::kMinChunkBytes;
}

// A summary gets a third, and its snapshot another. Tracers get a quarter, from the others' shares.
size_t PoolBytes(size_t total_bytes, bool with_summary, bool with_tracers) {
  if (with_summary) return total_bytes / (with_tracers ? 8 : 4);
  return total_bytes / 8 * (with_tracers ? 5 : 7);
}

}  // namespace

Budget::Budget(size_t total_bytes, Retention retention, bool with_summary, bool with_tracers)
    : tracer_bytes(with_tracers ? total_bytes / 32 * 7 : 0),
      graph_bytes(with_tracers ? total_bytes / 32 : 0),
      name_bytes(std::min(total_bytes / 16, 256 * kMiB)),
      chunk_bytes(ChunkBytes(PoolBytes(total_bytes, with_summary, with_tracers))),
      chunk_count(PoolBytes(total_bytes, with_summary, with_tracers) / chunk_bytes),
      lanes(std::min(chunk_count / 4 * 3, kMaxLanes)),
      max_lanes(retention == Retention::kFold ? kMaxLanes : lanes),
      deep_stack_bytes(std::min(total_bytes / 16, 8 * kMiB)),
      summary_bytes(with_summary ? total_bytes / (with_tracers ? 8 : 3) : 0),
      max_detached(std::clamp<size_t>(total_bytes / 1024, 16384, file::kMaxOpenScopes)) {}

}  // namespace stint
