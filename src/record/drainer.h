#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/clock_map.h"
#include "record/recorder.h"
#include "trace/chunk_decoder.h"
#include "trace/stream.h"

namespace stint {

// Feeds a live recording to a stream, and frees each chunk that it has emptied.
// Everything but the constructor, the destructor and DrainFull() needs the drain mutex held.
class Drainer final : public ChunkFolder {
 public:
  Drainer(Recorder& recorder, ClockMap clock, Stream& stream);
  ~Drainer() override;
  Drainer(const Drainer&) = delete;
  Drainer& operator=(const Drainer&) = delete;

  // Drains the chunks that are full by now. It takes the mutex for one chunk at a time.
  void DrainFull();
  // Drains all that has been recorded by now, and says how the recording would end here.
  Ending DrainAll();

  bool FoldOne(size_t lane) noexcept override;

 private:
  struct Progress {
    Chunk* chunk = nullptr;
    size_t offset = 0;
  };

  // Frees the lane's oldest chunk, if it is full and starts before `before`.
  bool DrainOldest(size_t lane, uint64_t before);
  Progress* ProgressOf(size_t lane);
  void DecodePublished(size_t lane, Progress& progress);

  Recorder& recorder_;
  ClockMap clock_;
  ChunkDecoder decoder_;
  std::vector<Progress> lanes_;
  bool is_broken_ = false;  // A decode was left half done, so nothing after it can be trusted.
};

}  // namespace stint
