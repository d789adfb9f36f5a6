#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "record/pool/recorder.h"
#include "record/read/lane_follower.h"
#include "trace/chunk/chunk_recording.h"

namespace stint {

// A copy of what a recording takes in from now on, which leaves that as it is. The drain mutex
// guards it.
class Tap {
 public:
  // `info` is the recording's.
  Tap(Recorder& recorder, RecordingInfo info, size_t max_bytes);

  // For a recording whose chunks are drained. The first takes the part of a lane's current chunk
  // that came before the tap.
  void AddEarlier(size_t lane, std::string_view records);
  void Add(size_t lane, uint64_t position, std::string_view records) noexcept;
  // For one whose chunks stay in memory: reads what is new. The first call finds where the lanes
  // are.
  void Follow();

  ClockMap& clock() { return recording_->clock; }
  // The recorder is not used afterwards.
  void Close(Ending ending);
  std::shared_ptr<const Source> recording() const;  // Throws Failure unless it is closed.

 private:
  void Cut(const char* why) noexcept;

  Recorder& recorder_;
  const std::shared_ptr<ChunkRecording> recording_ = std::make_shared<ChunkRecording>();
  Tally earlier_losses_;
  size_t room_;
  const char* why_cut_ = nullptr;
  uint64_t cut_ticks_ = 0;

  uint64_t first_position_ = 0;
  LaneFollower device_follower_;
  std::vector<LaneFollower> followers_;
};

}  // namespace stint
