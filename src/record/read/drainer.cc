#include "record/read/drainer.h"

#include <limits>
#include <mutex>
#include <utility>

namespace stint {

Drainer::Drainer(Recorder& recorder, ClockMap clock, Stream& stream)
    : recorder_(recorder),
      clock_(std::move(clock)),
      stream_(stream),
      decoder_(recorder.workspace().names.entries(), clock_, stream) {
  recorder_.workspace().folder = this;
}

Drainer::~Drainer() {
  const std::lock_guard lock(recorder_.workspace().drain_mutex);
  recorder_.workspace().folder = nullptr;
}

void Drainer::DrainFull() {
  const uint64_t before = ChunkPool::NextPosition();  // Or busy threads could keep it going.
  for (bool has_drained = true; has_drained;) {
    const std::lock_guard lock(recorder_.workspace().drain_mutex);
    has_drained = DrainDeviceChunk(before) || DrainOldest(before);
  }
}

Ending Drainer::DrainAll() {
  std::vector<Ending::LateEnd> late_ends = recorder_.CopyLateEnds(clock_);
  const uint64_t before = ChunkPool::NextPosition();
  while (DrainDeviceChunk(before)) {
  }
  DrainHosts(ChunkPool::NextPosition());
  Ending ending = recorder_.MakeEnding(std::move(late_ends), clock_);
  if (is_broken_) {
    ending.tally.cut_short = 1;
    ending.outcome_of_open = Outcome::kLost;
  }
  return ending;
}

void Drainer::SetTap(Tap* tap) {
  for (size_t lane = 0; tap != nullptr && lane < recorder_.lane_count(); ++lane) {
    Progress* const progress = ProgressOf(lane);
    if (progress == nullptr) continue;
    DecodePublished(lane, *progress);  // At least the chunk's opening.
    tap->AddEarlier(lane, {progress->chunk->data, progress->offset});
  }
  tap_ = tap;
}

bool Drainer::FoldOne() noexcept {
  try {
    constexpr uint64_t kAny = std::numeric_limits<uint64_t>::max();
    if (!DrainDeviceChunk(kAny)) DrainOldest(kAny);
  } catch (const std::exception&) {
    is_broken_ = true;
  }
  return !is_broken_;
}

void Drainer::DrainHosts(uint64_t before) {
  while (DrainOldest(before)) {
  }
  for (size_t lane = 0; lane < recorder_.lane_count(); ++lane) {
    Progress* const progress = ProgressOf(lane);
    if (progress != nullptr && progress->chunk->position() < before)
      DecodePublished(lane, *progress);
  }
}

// Each record comes after the scopes around its call, and not long after, however far behind we
// are.
bool Drainer::DrainDeviceChunk(uint64_t before) {
  const LaneWriter& lane = recorder_.device_lane().records();
  if (device_.chunk == nullptr) device_.chunk = lane.first_chunk();
  if (is_broken_ || device_.chunk == nullptr || device_.chunk->position() >= before) return false;
  Chunk* const next = device_.chunk->next.load(std::memory_order_acquire);  // Pairs with Seal().
  std::string_view records = lane.Published(*device_.chunk).substr(device_.offset);
  // Another core has just written them, and each record says where the next is.
  for (size_t line = 0; line < records.size(); line += 64) __builtin_prefetch(&records[line]);
  while (!records.empty()) {
    const std::string_view turn = TakeDeviceTurn(records, device_turn_);
    DrainHosts(device_turn_);
    is_broken_ = true;  // Stays so if the sink throws.
    decoder_.DecodeDevice(turn);
    is_broken_ = false;
    if (tap_ != nullptr)
      tap_->Add(ChunkRecording::kDeviceLane, device_.chunk->position() + device_.offset, turn);
    device_.offset += turn.size();
    Pause();
  }
  if (next == nullptr) return false;
  recorder_.workspace().pool.Recycle(*device_.chunk);
  device_ = {next, 0};
  return true;
}

bool Drainer::DrainOldest(uint64_t before) {
  if (full_.empty()) {
    surveyed_before_ = ChunkPool::NextPosition();
    for (size_t lane = 0; lane < recorder_.lane_count(); ++lane) QueueIfFull(lane);
  }
  if (is_broken_ || full_.empty() || full_.top().first >= before) return false;

  const size_t lane = full_.top().second;
  full_.pop();
  Progress& progress = lanes_[lane];
  DecodePublished(lane, progress);
  Chunk* const next = progress.chunk->next.load(std::memory_order_relaxed);
  recorder_.workspace().pool.Recycle(*progress.chunk);
  progress = {next, 0};
  QueueIfFull(lane);
  return true;
}

void Drainer::QueueIfFull(size_t lane) {
  const Progress* const progress = ProgressOf(lane);
  if (progress != nullptr && progress->chunk->position() < surveyed_before_ &&
      progress->chunk->next.load(std::memory_order_acquire) != nullptr) {  // Pairs with Seal().
    full_.emplace(progress->chunk->position(), lane);
  }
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
  stream_.SetMaxDetached(recorder_.MaxDetached());
  is_broken_ = true;  // Stays so if the sink throws.
  decoder_.Decode(lane, progress.chunk->position() + progress.offset,
                  records.substr(progress.offset));
  is_broken_ = false;
  if (tap_ != nullptr)
    tap_->Add(lane, progress.chunk->position() + progress.offset, records.substr(progress.offset));
  progress.offset = records.size();
  Pause();
}

void Drainer::Pause() {
  if (!is_full_ || !is_full_()) return;
  Ending ending = recorder_.MakeEnding({}, clock_);
  ending.is_midway = true;
  is_broken_ = true;  // Stays so if the sink throws.
  on_full_(std::move(ending));
  is_broken_ = false;
}

}  // namespace stint
