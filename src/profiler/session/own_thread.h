#pragma once

#include <pthread.h>

#include <cstddef>
#include <functional>

namespace stint {

// A background thread of Stint's. It takes none of the host's signals, and records nothing.
class OwnThread {
 public:
  // The name may have 15 bytes. What the body throws is logged after `on_failure`. Throws Failure.
  // With no `stack_bytes` it has the usual stack, on which the host's callbacks can run.
  OwnThread(const char* name, const char* on_failure, std::function<void()> body,
            size_t stack_bytes = 0);
  ~OwnThread();  // Waits for the body, unless that is the caller.
  OwnThread(const OwnThread&) = delete;
  OwnThread& operator=(const OwnThread&) = delete;

  // A host whose main thread calls pthread_exit() ends with its last thread, and that must not be
  // one of these. So those that last call this now and then.
  static void ExitIfHostIsGone();
  static bool IsExitingForHost();
  static void ForgetAllAfterFork();

  pthread_t handle() const { return thread_; }

 private:
  pthread_t thread_{};
};

}  // namespace stint
