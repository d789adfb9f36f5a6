#include "record/pool/doorbell.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <ctime>

namespace stint {

void Doorbell::Ring() {
  if (state_.exchange(kRung) == kWaiting) syscall(SYS_futex, &state_, FUTEX_WAKE_PRIVATE, 1);
}

void Doorbell::Wait(int64_t timeout_ns) {
  if (state_.exchange(kWaiting) != kRung) {
    const timespec timeout{timeout_ns / 1'000'000'000, timeout_ns % 1'000'000'000};
    syscall(SYS_futex, &state_, FUTEX_WAIT_PRIVATE, kWaiting, &timeout);
  }
  state_.store(kQuiet);
}

}  // namespace stint
