#include "profiler/endings/last_act.h"

#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <ctime>

#include "base/clock.h"
#include "base/os/timespec.h"
#include "profiler/endings/turn.h"

namespace stint {
namespace {

constexpr int64_t kPollNs = 200'000;
// However busy the collector is, the host must end in the time that its supervisor allows.
constexpr int64_t kLongestWaitNs = 8'000'000'000;
// A process that has not ended by then is not going to.
constexpr int64_t kLongestHoldNs = 1'000'000'000;

// All are sequentially consistent.
std::atomic<pid_t> owner{0};  // A child of fork or vfork has its parent's, and must ask nothing.
std::atomic<Doorbell*> offered_bell{nullptr};
std::atomic<int> ringing{0};
std::atomic<clockid_t> collector_clock{0};
std::atomic<pid_t> finishing_thread{0};
std::atomic<pid_t> asking_thread{0};  // The latest.
std::atomic<Cause> asked_cause{Cause::kEnd};
std::atomic<uint64_t> asked{0};
std::atomic<uint64_t> served{0};
std::atomic<bool> goes_on{false};

bool Await(uint64_t ticket, int64_t patience_ns) {
  const int64_t start_ns = MonotonicNs();
  int64_t moved_ns = start_ns;
  for (int64_t cpu_ns = 0; served < ticket && owner != 0; Nap(kPollNs)) {
    const int64_t now_ns = MonotonicNs();
    const int64_t later_cpu_ns = ReadClock(collector_clock);
    if (later_cpu_ns != cpu_ns || finishing_thread != 0) moved_ns = now_ns;
    cpu_ns = later_cpu_ns;
    if (now_ns - start_ns > kLongestWaitNs) break;
    if (now_ns - moved_ns > patience_ns) return false;
  }
  return true;
}

}  // namespace

bool RunLastAct(Cause cause, int64_t patience_ns) noexcept {
  if (owner != getpid() || finishing_thread == gettid()) return true;
  const int saved_errno = errno;
  asked_cause = cause;
  asking_thread = gettid();
  const uint64_t ticket = ++asked;
  ++ringing;
  if (Doorbell* const bell = offered_bell) bell->Ring();
  --ringing;
  const bool is_done = Await(ticket, patience_ns);
  errno = saved_errno;
  return is_done;
}

bool IsLastActOffered() noexcept { return owner == getpid(); }

void GoOnAfterLastAct() noexcept {
  if (owner == getpid()) goes_on = true;
}

LastActOffer::LastActOffer(Doorbell& bell, pthread_t collector) {
  clockid_t clock{};
  pthread_getcpuclockid(collector, &clock);
  collector_clock = clock;
  finishing_thread = ringing = 0;
  served = asked.load();
  offered_bell = &bell;
  BeginTurns();
  owner = getpid();
}

LastActOffer::~LastActOffer() {
  owner = 0;
  offered_bell = nullptr;
  while (ringing != 0) Nap(kPollNs);
}

void LastActOffer::FinishHere() { finishing_thread = gettid(); }

bool LastActOffer::IsAsked(const Doorbell& bell, Cause& cause) {
  if (offered_bell != &bell || asked == served || finishing_thread != 0) return false;
  goes_on = false;
  cause = asked_cause;
  return true;
}

void LastActOffer::Conclude() {
  if (finishing_thread != 0) return;  // The askers wait for that thread instead.
  const pid_t first_asker = asking_thread;
  served = asked.load();
  for (const int64_t end_ns = MonotonicNs() + kLongestHoldNs; MonotonicNs() < end_ns;
       Nap(kPollNs)) {
    // To take the output back is safe only once the first asker shows that it has gone on.
    const uint64_t ticket = asked;
    if (goes_on || finishing_thread == first_asker) return;
    if (ticket != served && asking_thread == first_asker) return;
    served = ticket;  // Another thread's signal or crash finds it done already.
  }
}

}  // namespace stint
