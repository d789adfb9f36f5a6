#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "profiler/session/own_thread.h"
#include "record/read/log_cursor.h"
#include "trace/chunk/chunk_decoder.h"
#include "trace/file/file_writer.h"

namespace stint {

// More collectors for a trace, once the first has fallen behind and if there are cores for them.
// They pack the chunks that it will come to soon, so that it has only to copy the result. It never
// waits for them: whatever they have not finished, it packs itself.
class PackingCrew {
 public:
  PackingCrew(Recorder& recorder, LogCursor& cursor, const ChunkDecoder& decoder,
              FileWriter& writer)
      : recorder_(recorder), cursor_(cursor), decoder_(decoder), writer_(writer) {}
  ~PackingCrew();
  PackingCrew(const PackingCrew&) = delete;
  PackingCrew& operator=(const PackingCrew&) = delete;

  // Call it, with the read mutex held, before the records at this position are decoded.
  void Prepare(uint64_t position);

 private:
  struct Job {
    enum State : uint8_t { kWaiting, kTaken, kDone };

    PinnedChunk chunk;
    std::shared_ptr<const PackingTables> tables;
    std::atomic<State> state{kWaiting};
    std::vector<PackedCalls> stretches;
  };

  bool Hire();
  void PostJobs(uint64_t from, uint64_t to);
  void Work();

  Recorder& recorder_;
  LogCursor& cursor_;
  const ChunkDecoder& decoder_;
  FileWriter& writer_;
  bool has_hired_ = false;
  uint64_t posted_until_ = 0;
  std::map<uint64_t, std::shared_ptr<Job>> jobs_;  // By position.
  std::shared_ptr<Job> in_hand_;

  std::mutex mutex_;  // For the next two.
  std::deque<std::weak_ptr<Job>> waiting_;
  bool is_stopping_ = false;
  std::condition_variable has_news_;
  std::deque<OwnThread> threads_;
};

}  // namespace stint
