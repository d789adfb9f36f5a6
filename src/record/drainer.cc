#include "record/drainer.h"

#include <limits>
#include <mutex>
#include <utility>

namespace stint {

Drainer::Drainer(Recorder& recorder, ClockMap clock, Stream& stream)
    : recorder_(recorder),
      clock_(std::move(clock)),
      decoder_(recorder.workspace().names, clock_, stream) {
  recorder_.workspace().folder = this;
}

Drainer::~Drainer() {
  const std::lock_guard lock(recorder_.workspace().drain_mutex);
  recorder_.workspace().folder = nullptr;
}

void Drainer::DrainFull() {
  // A bound, so that one busy thread cannot keep the others waiting.
  const uint64_t before = ChunkPool::NextPosition();
  for (size_t lane = 0; lane < recorder_.lane_count();) {
    const std::lock_guard lock(recorder_.workspace().drain_mutex);
    if (!DrainOldest(lane, before)) ++lane;
  }
}

Ending Drainer::DrainAll() {
  std::vector<Ending::LateEnd> late_ends = recorder_.CopyLateEnds(clock_);
  const uint64_t before = ChunkPool::NextPosition();
  for (size_t lane = 0; lane < recorder_.lane_count(); ++lane) {
    while (DrainOldest(lane, before)) {
    }
    if (Progress* const progress = ProgressOf(lane)) DecodePublished(lane, *progress);
  }
  Ending ending = recorder_.MakeEnding(std::move(late_ends), clock_);
  if (is_broken_) {
    ending.tally.cut_short = 1;
    ending.outcome_of_open = Outcome::kLost;
  }
  return ending;
}

bool Drainer::FoldOne(size_t lane) noexcept {
  try {
    const size_t count = recorder_.lane_count();
    for (size_t step = 0; step < count; ++step) {
      if (DrainOldest((lane + step) % count, std::numeric_limits<uint64_t>::max())) break;
    }
  } catch (const std::exception&) {
    is_broken_ = true;
  }
  return !is_broken_;
}

bool Drainer::DrainOldest(size_t lane, uint64_t before) {
  Progress* const progress = ProgressOf(lane);
  if (progress == nullptr || progress->chunk->position() >= before) return false;
  Chunk* const next = progress->chunk->next.load(std::memory_order_acquire);  // Pairs with Seal().
  if (next == nullptr) return false;
  DecodePublished(lane, *progress);
  recorder_.workspace().pool.Recycle(*progress->chunk);
  *progress = {next, 0};
  return true;
}

Drainer::Progress* Drainer::ProgressOf(size_t lane) {
  if (is_broken_ || recorder_.lane(lane) == nullptr) return nullptr;
  if (lane >= lanes_.size()) lanes_.resize(lane + 1);
  Progress& progress = lanes_[lane];
  if (progress.chunk == nullptr) progress.chunk = recorder_.lane(lane)->records().first_chunk();
  return progress.chunk == nullptr ? nullptr : &progress;
}

void Drainer::DecodePublished(size_t lane, Progress& progress) {
  const std::string_view records = recorder_.lane(lane)->records().Published(*progress.chunk);
  is_broken_ = true;  // Stays so if the sink throws.
  decoder_.Decode(lane, progress.chunk->position() + progress.offset,
                  records.substr(progress.offset));
  is_broken_ = false;
  progress.offset = records.size();
}

}  // namespace stint
