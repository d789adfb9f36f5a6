#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>
#include <queue>
#include <string_view>
#include <utility>
#include <vector>

#include "record/pool/recorder.h"

namespace stint {

// Whatever wants the log's records as they come: statistics, a file, triggers or a capture.
class LogReader {
 public:
  // When it attaches, for each lane: the part of the current chunk that came before.
  virtual void OnEarlier(size_t /*lane*/, uint64_t /*position*/, std::string_view /*records*/) {}
  // The records are whole, and follow the lane's last.
  virtual void OnRecords(size_t lane, uint64_t position, std::string_view records) = 0;
  // Chunks were reused before they were read. The lane's next records are the start of a chunk.
  virtual void OnGap(size_t /*lane*/) {}

 protected:
  ~LogReader() = default;
};

// How far the log has been read. It hands each new record to all the attached readers.
//
// Chunks go oldest first over all lanes. Otherwise a backlog of scopes that begin on one thread and
// end on another would all be open in a reader at once.
//
// Everything but AddCut() needs the read mutex held.
class LogCursor {
 public:
  explicit LogCursor(Recorder& recorder) : recorder_(recorder), pool_(recorder.workspace().pool) {}

  void Attach(LogReader& reader);
  void Detach(LogReader& reader);
  // Whether the chunks that it passes may then be reused. If not, MarkPassedAsRead() allows it.
  void SetConsumes(bool consumes) { consumes_ = consumes; }

  // Reads the oldest chunk that is full and starts before `before`. False if there is none.
  bool ReadOne(uint64_t before);
  // Reads all that has been written by now. With no reader it skips that, which costs far less.
  void ReadAll();

  // Reading will stop at this moment's records, until PassCut(). The pool keeps all later ones
  // meanwhile. Any thread may call it, and it waits for no reader.
  Cut AddCut();
  bool has_cut() const;
  // After ReadAll(). Unless `keeps_unread`, chunks stop being kept once there is no further cut.
  void PassCut(bool keeps_unread);
  void MarkPassedAsRead();
  // For a reader that works ahead: the threads' full chunks that start in this range and have yet
  // to be passed, and the position of the newest that has been.
  std::vector<PinnedChunk> PinFullChunks(uint64_t from, uint64_t to);
  uint64_t newest_passed() const { return newest_passed_; }
  // Calls visit(lane, chunk's position, all its records, how many bytes of them have been passed).
  void ForEachChunk(const std::function<void(size_t, uint64_t, std::string_view, size_t)>& visit);

 private:
  struct Place {
    Chunk* chunk = nullptr;
    uint64_t chunk_position = 0;
    size_t offset = 0;
  };
  using PositionAndLane = std::pair<uint64_t, size_t>;

  // Reads what is new in the lane's chunk, if that starts before `before`. Returns whether it has
  // moved on to the next.
  bool Read(size_t lane, uint64_t before);
  // Reads all that is in threads' chunks that start before `before`.
  void ReadThreads(uint64_t before);
  bool ReadOldest(uint64_t before);
  void QueueIfFull(size_t lane);
  PinnedChunk PinPlace(size_t lane);
  PinnedChunk Seek(size_t lane, uint64_t position);
  Place& PlaceOf(size_t lane);
  uint64_t LimitOf(size_t lane) const;

  Recorder& recorder_;
  ChunkPool& pool_;
  std::vector<LogReader*> readers_;
  bool consumes_ = false;
  std::deque<Place> places_;  // By lane. A deque, since reading one lane may add others.
  uint64_t device_turn_ = 0;
  uint64_t newest_passed_ = 0;
  // Each lane's oldest chunk, if it is full and was taken before the lanes were last looked over.
  std::priority_queue<PositionAndLane, std::vector<PositionAndLane>, std::greater<>> full_;
  uint64_t surveyed_before_ = 0;

  mutable std::mutex cut_mutex_;  // It is held for moments.
  std::deque<Cut> cuts_;
};

}  // namespace stint
