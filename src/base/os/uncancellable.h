#pragma once

#include <pthread.h>

namespace stint {

// While one lives, the calling thread's sleeps and I/O are no cancellation points. A cancellation
// would unwind through our `noexcept` calls, and so end the host.
class Uncancellable {
 public:
  Uncancellable() { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &previous_); }
  ~Uncancellable() { pthread_setcancelstate(previous_, nullptr); }
  Uncancellable(const Uncancellable&) = delete;
  Uncancellable& operator=(const Uncancellable&) = delete;

 private:
  int previous_ = PTHREAD_CANCEL_ENABLE;
};

}  // namespace stint
