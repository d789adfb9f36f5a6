#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

#include "record/pool/recorder.h"
#include "record/read/log_cursor.h"
#include "trace/chunk/chunk_recording.h"

namespace stint {

// For `stint ctl capture`: a copy of what the log takes in from now on. The read mutex guards it.
class CaptureReader final : public LogReader {
 public:
  // `info` is the log's.
  CaptureReader(Recorder& recorder, const RecordingInfo& info, size_t max_bytes);

  void OnEarlier(size_t lane, uint64_t position, std::string_view records) override;
  void OnRecords(size_t lane, uint64_t position, std::string_view records) override;
  void OnGap(size_t /*lane*/) override {
    EndEarly("the ring overwrote events before they were copied");
  }

  // Reads the rest, and detaches. The recorder is not used afterwards.
  void Close(LogCursor& cursor, std::shared_ptr<const Readings> readings);
  std::shared_ptr<const Source> events() const;  // Throws Failure unless it is closed.

 private:
  void EndEarly(const char* why);

  Recorder& recorder_;
  const std::shared_ptr<ChunkRecording> events_ = std::make_shared<ChunkRecording>();
  Tally earlier_losses_;
  size_t room_;
  const char* why_early_ = nullptr;
  uint64_t early_end_ticks_ = 0;
};

}  // namespace stint
