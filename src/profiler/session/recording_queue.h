#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>

#include "profiler/session/log.h"
#include "profiler/session/recording.h"
#include "record/read/log_cursor.h"

namespace stint {

// The recordings of one log, in order. Adding one only makes a cut. Later the cursor gets there,
// the recording before it hands over its open scopes, and that one is written out. Thread-safe.
class RecordingQueue {
 public:
  RecordingQueue(Log& log, std::shared_ptr<Recording> first, UnclaimedOutputs& unclaimed);
  ~RecordingQueue();
  RecordingQueue(const RecordingQueue&) = delete;
  RecordingQueue& operator=(const RecordingQueue&) = delete;

  // It takes over from this moment on. This waits for nothing, unless very many are waiting.
  void Add(std::shared_ptr<Recording> next);
  std::shared_ptr<Recording> newest() const;
  bool is_broken() const { return is_broken_; }

  // Reads up to the newest recording, writes out all before it and opens its output.
  void CatchUp();
  // For the collector, after CatchUp(): reads the chunks that are full, and keeps outputs fresh.
  // Returns how soon it wants to be called again.
  int64_t Work(bool is_tick);
  // For the collector: saves all that there is, and keeps it so while the process ends.
  void RunLastAct(Cause cause, bool prints);
  // The caller must keep Add() from running meanwhile.
  Kept Peek(Contents contents);
  // Under the read mutex. It does nothing if reading has broken down.
  void WithCursor(const std::function<void(LogCursor&)>& action);
  // For triggers and ring files, which want the latest events whatever the mode.
  void SetWantsLatest(bool wants);
  // Once the log is closed, and after CatchUp(). The result has yet to be written.
  std::shared_ptr<Recording> Close();

 private:
  std::shared_ptr<Recording> oldest() const;
  template <typename Action>
  bool Guard(Action action);
  bool Advance();
  void TellWriters();
  bool Help() noexcept;
  void WriteEnded();

  Log& log_;
  Workspace& workspace_;
  UnclaimedOutputs& unclaimed_;

  // The mutexes are taken in this order, with the read mutex between them.
  std::mutex output_mutex_;  // For the I/O that is not part of reading.

  LogCursor cursor_;  // This and the next need the read mutex.
  bool wants_latest_ = false;
  std::atomic<bool> is_broken_{false};  // A reader threw, and nothing after that can be trusted.

  mutable std::mutex mutex_;                      // It is held for moments.
  std::deque<std::shared_ptr<Recording>> live_;   // The cursor is in the first.
  std::deque<std::shared_ptr<Recording>> ended_;  // Waiting to be written.
  size_t ended_bytes_ = 0;

  int64_t next_checkpoint_ns_ = 0;  // These two are the collector's.
  bool can_resize_ = true;
};

}  // namespace stint
