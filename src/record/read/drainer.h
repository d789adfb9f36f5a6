#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <queue>
#include <utility>
#include <vector>

#include "base/clock_map.h"
#include "record/pool/recorder.h"
#include "record/read/tap.h"
#include "trace/chunk/chunk_decoder.h"
#include "trace/model/stream.h"

namespace stint {

// Feeds a live recording to a stream, and frees each chunk that it has emptied.
//
// Chunks go oldest first over all lanes. Otherwise a backlog of scopes that begin on one thread and
// end on another would all be open in the stream at once.
//
// Everything but the constructor, the destructor and DrainFull() needs the drain mutex held.
class Drainer final : public ChunkFolder {
 public:
  Drainer(Recorder& recorder, ClockMap clock, Stream& stream);
  ~Drainer() override;
  Drainer(const Drainer&) = delete;
  Drainer& operator=(const Drainer&) = delete;

  // Drains the chunks that are full by now, and all device records. It takes the mutex for one
  // chunk at a time.
  void DrainFull();
  // Drains all that has been recorded by now, and says how the recording would end here.
  Ending DrainAll();

  // Between two chunks, whenever the first says so, the second is told how the recording stands.
  void PauseWhen(std::function<bool()> is_full, std::function<void(Ending)> on_full) {
    is_full_ = std::move(is_full);
    on_full_ = std::move(on_full);
  }

  // From now on it gets a copy of all that is drained. Null for none.
  void SetTap(Tap* tap);

  bool FoldOne() noexcept override;

 private:
  struct Progress {
    Chunk* chunk = nullptr;
    size_t offset = 0;
  };
  using PositionAndLane = std::pair<uint64_t, size_t>;

  // Frees the oldest full chunk, if it starts before `before`.
  bool DrainOldest(uint64_t before);
  // Decodes all that is in threads' chunks that start before `before`.
  void DrainHosts(uint64_t before);
  // Decodes what is new in the device lane's oldest chunk, if that starts before `before`. Returns
  // whether it has freed the chunk.
  bool DrainDeviceChunk(uint64_t before);
  void QueueIfFull(size_t lane);
  Progress* ProgressOf(size_t lane);
  void DecodePublished(size_t lane, Progress& progress);
  void Pause();

  Recorder& recorder_;
  ClockMap clock_;
  Stream& stream_;
  ChunkDecoder decoder_;
  std::vector<Progress> lanes_;
  Progress device_;
  uint64_t device_turn_ = 0;
  // Each lane's oldest chunk, if it is full and was taken before the lanes were last looked over.
  std::priority_queue<PositionAndLane, std::vector<PositionAndLane>, std::greater<>> full_;
  uint64_t surveyed_before_ = 0;
  std::function<bool()> is_full_;
  std::function<void(Ending)> on_full_;
  Tap* tap_ = nullptr;
  bool is_broken_ = false;  // A decode was left half done, so nothing after it can be trusted.
};

}  // namespace stint
