#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "import/replay/imported_trace.h"
#include "trace/model/stream.h"

namespace stint {

// Turns one imported thread's spans into begins and ends.
class ThreadPlayer {
 public:
  // `last_key` is shared by all of a stream's players.
  ThreadPlayer(const ImportedTrace& trace, const ImportedThread& thread, Stream& stream,
               uint64_t& last_key)
      : trace_(trace),
        thread_(thread),
        stream_(stream),
        last_key_(last_key),
        next_(thread.events.begin()) {}

  bool is_done() const { return next_ == thread_.events.end(); }
  int64_t next_ns() const { return next_->begin_ns; }

  // Plays at most `count` events, and after the last one ends all.
  void PlaySome(size_t count);
  // Leaves the stream knowing which scopes were open at this time.
  void PlayThrough(int64_t time_ns);
  void EndThread();

 private:
  using Moment = std::pair<int64_t, uint32_t>;  // A time and an order.

  struct Open {
    const ImportedEvent* event;
    Moment leaves;
    size_t first_to_leave;  // A position: this one, or one below it.
    bool is_detached;
  };

  void StartThread();
  void Play(const ImportedEvent& event);
  void PlayScope(const ImportedEvent& event);
  void PlayFlow(const ImportedEvent& event);
  void Begin(const ImportedEvent& event, const Site* adopter);
  void EndBefore(Moment moment);
  void Leave(size_t position, const Open& scope);
  void FindFirstToLeave(size_t position);
  Stream::Run& RunWithRoom();
  void Flush();

  const ImportedTrace& trace_;
  const ImportedThread& thread_;
  Stream& stream_;
  uint64_t& last_key_;
  std::deque<ImportedEvent>::const_iterator next_;
  Track* track_ = nullptr;
  std::optional<Stream::Run> run_;
  std::vector<Open> open_;
};

}  // namespace stint
