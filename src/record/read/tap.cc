#include "record/read/tap.h"

#include <fmt/core.h>

#include <algorithm>
#include <new>
#include <string>
#include <utility>

#include "base/error.h"

namespace stint {

Tap::Tap(Recorder& recorder, RecordingInfo info, size_t max_bytes)
    : recorder_(recorder), room_(max_bytes) {
  recording_->clock = recorder.NewClockMap();
  earlier_losses_ = recorder.CountLosses(recording_->clock);
  info.start_wall_ns =
      WrappingAdd(info.start_wall_ns, WrappingSubtract(earlier_losses_.end_ns, info.start_ns));
  info.start_ns = earlier_losses_.end_ns;
  info.mode = Mode::kTrace;
  info.has_wrapped = true;
  recording_->info = std::move(info);
}

void Tap::AddEarlier(size_t lane, std::string_view records) {
  if (lane != ChunkRecording::kDeviceLane) recording_->lead_ins.emplace_back(lane, records);
}

void Tap::Add(size_t lane, uint64_t position, std::string_view records) noexcept {
  constexpr size_t kPieceBytes = 160;
  if (records.empty() || why_cut_ != nullptr) return;
  if (records.size() + kPieceBytes > room_) return Cut("its memory_mb was full");
  room_ -= records.size() + kPieceBytes;
  try {
    recording_->AddCopy(lane, position, std::string(records));
  } catch (const std::bad_alloc&) {
    Cut("there was no more memory");
  }
}

void Tap::Cut(const char* why) noexcept {
  if (why_cut_ != nullptr) return;
  why_cut_ = why;
  cut_ticks_ = recorder_.workspace().clock.Now();
}

void Tap::Follow() {
  if (why_cut_ != nullptr) return;
  ChunkPool& pool = recorder_.workspace().pool;
  const bool is_first = first_position_ == 0;
  if (is_first) first_position_ = ChunkPool::NextPosition();
  const auto follow = [&](LaneFollower& follower, const LaneWriter& lane, auto keep) {
    const char* const lapped = "the ring overwrote events before they were copied";
    follower.Read(pool, lane, first_position_,
                  [&](uint64_t position, std::string_view records, bool is_after_gap) {
                    if (is_after_gap) Cut(lapped);
                    keep(position, records, is_first && position < first_position_);
                  });
    if (follower.is_in_gap()) Cut(lapped);
  };
  // Read first and added last, so that the scopes around their calls come before them.
  std::vector<std::pair<uint64_t, std::string>> of_devices;
  follow(device_follower_, recorder_.device_lane().records(),
         [&](uint64_t position, std::string_view records, bool is_earlier) {
           if (!is_earlier) of_devices.emplace_back(position, records);
         });
  followers_.resize(recorder_.lane_count());
  for (size_t lane = 0; lane < followers_.size(); ++lane) {
    if (recorder_.lane(lane) == nullptr) continue;
    follow(followers_[lane], recorder_.lane(lane)->records(),
           [&](uint64_t position, std::string_view records, bool is_earlier) {
             is_earlier ? AddEarlier(lane, records) : Add(lane, position, records);
           });
  }
  for (const auto& [position, records] : of_devices)
    Add(ChunkRecording::kDeviceLane, position, records);
}

void Tap::Close(Ending ending) {
  for (const auto counter : kTallyCounters)
    ending.tally.*counter -= std::min(ending.tally.*counter, earlier_losses_.*counter);
  recording_->clock = recording_->clock.Frozen();
  if (why_cut_ != nullptr) {
    recording_->info.note = fmt::format("The capture ended early, since {}.", why_cut_);
    ending.tally.cut_short = 1;
    ending.tally.end_ns = recording_->clock.ToNs(cut_ticks_);
    ending.late_ends.clear();
    ending.outcome_of_open = Outcome::kLost;
  }
  recording_->ending = std::move(ending);
  recording_->max_detached = recorder_.MaxDetached();
  recording_->is_excerpt = true;
  recording_->UseCopyOfNames(recorder_.workspace().names.CopyEntries());
}

std::shared_ptr<const Source> Tap::recording() const {
  if (!recording_->is_excerpt) throw Failure("the recording failed, and the capture with it");
  return recording_;
}

}  // namespace stint
