#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "profiler/session/own_thread.h"
#include "record/pool/recorder.h"
#include "stint/options.h"

namespace stint {

// Sets a log up for thread states and samples, and does the part that a thread cannot do itself:
// it looks at what blocked threads are waiting for, and starts each thread's sampling.
//
// That is on a thread of its own, which has its own table of descriptors. So the host never sees
// the files that it opens, and cannot close them.
class Watcher {
 public:
  // The log must not have opened yet.
  Watcher(Recorder& recorder, const Options& options);
  ~Watcher() { Stop(); }
  Watcher(const Watcher&) = delete;
  Watcher& operator=(const Watcher&) = delete;

  // For any thread but its own, which cannot reach the host's log. It warns once in a process.
  void WarnIfRefused() const;
  void Stop();

 private:
  // A thread's time since its last reading. Each look votes with the time since the one before, so
  // the wait that is noted in the end is the one that took most of it.
  struct Stall {
    uint64_t since_ticks = 0;
    uint64_t looked_ticks = 0;
    WaitKind kind = WaitKind::kUnseen;
    NameRef holder = 0;
    uint64_t lead_ticks = 0;
  };

  void Run();
  // Returns the shortest time that a thread has gone without a reading.
  int64_t LookAtThreads();
  void LookAt(StateMeter& meter, Stall& stall, uint64_t now_ticks);
  const Lane* FindThread(uint32_t os_id) const;
  void FollowWithSamplers();

  Recorder& recorder_;
  StateSettings& settings_;
  std::vector<Stall> stalls_;  // By lane.
  std::shared_ptr<const CodeModules> modules_;
  int64_t modules_due_ns_ = 0;
  std::atomic<int> refusal_{0};  // An errno value.
  std::atomic<bool> is_stopping_{false};
  Doorbell bell_;
  std::optional<OwnThread> thread_;
};

}  // namespace stint
