#include "record/read/capture_reader.h"

#include <fmt/core.h>

#include <new>
#include <string>
#include <utility>

#include "base/error.h"

namespace stint {

CaptureReader::CaptureReader(Recorder& recorder, const RecordingInfo& info, size_t max_bytes)
    : recorder_(recorder), room_(max_bytes) {
  events_->clock = recorder.NewClockMap();
  earlier_losses_ = recorder.CountLosses(events_->clock);
  events_->info = StartingAt(info, earlier_losses_.end_ns);
  events_->info.mode = Mode::kTrace;
  events_->info.has_wrapped = true;
}

void CaptureReader::OnEarlier(size_t lane, uint64_t /*position*/, std::string_view records) {
  if (lane != chunk::kDeviceLane) events_->lead_ins.emplace_back(lane, records);
}

void CaptureReader::OnRecords(size_t lane, uint64_t position, std::string_view records) {
  constexpr size_t kPieceBytes = 160;
  if (why_early_ != nullptr) return;
  if (records.size() + kPieceBytes > room_) return EndEarly("its memory_mb was full");
  room_ -= records.size() + kPieceBytes;
  try {
    events_->AddCopy(lane, position, std::string(records));
  } catch (const std::bad_alloc&) {
    EndEarly("there was no more memory");
  }
}

void CaptureReader::EndEarly(const char* why) {
  if (why_early_ != nullptr) return;
  why_early_ = why;
  early_end_ticks_ = recorder_.workspace().clock.Now();
}

void CaptureReader::Close(LogCursor& cursor, std::shared_ptr<const Readings> readings) {
  Ending ending = recorder_.EndAfter([&] { cursor.ReadAll(); }, events_->clock, earlier_losses_);
  cursor.Detach(*this);
  ending.readings = std::move(readings);
  events_->clock = events_->clock.Frozen();
  if (why_early_ != nullptr) {
    events_->info.note = fmt::format("The capture ended early, since {}.", why_early_);
    ending.tally.cut_short = 1;
    ending.tally.end_ns = events_->clock.ToNs(early_end_ticks_);
    ending.late_ends.clear();
    ending.outcome_of_open = Outcome::kLost;
  }
  events_->ending = std::move(ending);
  events_->max_detached = recorder_.MaxDetached();
  events_->UseCopyOfNames(recorder_.workspace().names.CopyEntries());
  events_->is_excerpt = true;
}

std::shared_ptr<const Source> CaptureReader::events() const {
  if (!events_->is_excerpt) throw Failure("the recording failed, and the capture with it");
  return events_;
}

}  // namespace stint
