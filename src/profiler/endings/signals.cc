#include "profiler/endings/signals.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <ctime>

#include "base/os/spare_stack.h"
#include "profiler/endings/hooks.h"
#include "profiler/endings/last_act.h"
#include "profiler/endings/turn.h"

namespace stint {
namespace {

constexpr std::array kCrashes = {SIGABRT, SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
// They cannot be caught, or by default do not end a process.
constexpr std::array kOthers = {SIGKILL, SIGSTOP, SIGCHLD, SIGCONT, SIGTSTP,
                                SIGTTIN, SIGTTOU, SIGURG,  SIGWINCH};

std::atomic<pid_t> guarded_process{0};  // A child of vfork shares this, and must change nothing.
std::atomic<pid_t> aborting_thread{0};
// What the host takes each disposition to be, while the real one is ours.
std::array<struct sigaction, NSIG> hosts_view{};

bool IsCrash(int number) { return std::count(kCrashes.begin(), kCrashes.end(), number) != 0; }

// Signals that are not crashes never end a container's first process.
bool MayEndProcess(int number) {
  return IsCrash(number) ||
         (std::count(kOthers.begin(), kOthers.end(), number) == 0 && getpid() != 1);
}

void OnSignal(int number, siginfo_t* info, void* context);
bool IsOurs(const struct sigaction& action) { return action.sa_sigaction == &OnSignal; }

struct sigaction DispositionOf(int number) {
  struct sigaction action {};
  RealSigaction(number, nullptr, &action);
  return action;
}

// A crash comes again as the handler returns, so its core has the same registers and cause. Any
// other signal must come at once, since the return from one in ppoll() or sigsuspend() blocks it.
void EndBy(int number, siginfo_t* info) {
  const struct sigaction by_default {};
  RealSigaction(number, &by_default, nullptr);
  if (syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), number, info) != 0) raise(number);
  if (IsCrash(number)) return;
  sigset_t own;
  sigemptyset(&own);
  sigaddset(&own, number);
  pthread_sigmask(SIG_UNBLOCK, &own, nullptr);
}

// The collector may want a lock, as of the allocator, that this thread held when the signal came.
// So the thread runs on for a moment, and then gets the signal again.
bool Postpone(int number) {
  constexpr int kMostTimes = 25;
  static std::atomic<int> times{0};
  sigevent event{};
  event.sigev_notify = SIGEV_SIGNAL;
  event.sigev_signo = number;
  const itimerspec soon{{}, {0, 100'000}};
  int timer = 0;
  return ++times <= kMostTimes && syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &timer) == 0 &&
         syscall(SYS_timer_settime, timer, 0, &soon, nullptr) == 0;
}

void OnSignal(int number, siginfo_t* info, void* context) {
  const struct sigaction host = hosts_view[number];
  if (host.sa_handler != SIG_DFL) {
    if ((host.sa_flags & SA_RESETHAND) != 0) hosts_view[number].sa_handler = SIG_DFL;
    // If the handler returns, abort() ends the process without a call that we could see.
    if (number == SIGABRT) {
      TakeTurn({number});
      RunLastAct(Cause::kCrash);
      ShortenTurn(number);  // The handler may send it again, and any thread may get that.
      aborting_thread = gettid();
    }
    (host.sa_flags & SA_SIGINFO) != 0 ? host.sa_sigaction(number, info, context)
                                      : host.sa_handler(number);
    if (number == SIGABRT) aborting_thread = 0;
    return;
  }
  const int saved_errno = errno;
  constexpr int64_t kPatienceNs = 300'000'000;
  if (IsCrash(number)) {
    TakeTurn({number});
    RunLastAct(Cause::kCrash);
    ShortenTurn();
    EndBy(number, info);
  } else if (IsOurs(DispositionOf(number))) {
    // Otherwise a handler that came unseen has passed the signal on, to what it took for a handler.
    TakeTurn({number, /*is_from_outside=*/info->si_pid != getpid()});
    const bool is_saved = RunLastAct(Cause::kEnd, kPatienceNs);
    LeaveTurnTo(number);
    if (is_saved || !Postpone(number)) EndBy(number, info);
  }
  errno = saved_errno;
}

// A handler of the host's is left alone, unless the process can end behind it without our knowing.
void Guard(int number) {
  const struct sigaction host = DispositionOf(number);
  const bool is_default = host.sa_handler == SIG_DFL;
  if (IsOurs(host) || host.sa_handler == SIG_IGN ||
      (!is_default && number != SIGABRT && (host.sa_flags & SA_RESETHAND) == 0)) {
    return;
  }
  hosts_view[number] = host;
  struct sigaction ours = host;
  ours.sa_sigaction = &OnSignal;
  ours.sa_flags = static_cast<int>(host.sa_flags & ~SA_RESETHAND) | SA_SIGINFO;
  if (is_default) {
    ours.sa_flags = SA_SIGINFO | SA_RESTART | (number == SIGSEGV ? SA_ONSTACK : 0);
    sigfillset(&ours.sa_mask);
  }
  struct sigaction replaced {};
  RealSigaction(number, &ours, &replaced);
  // Another thread has just set one.
  if (replaced.sa_handler != host.sa_handler) RealSigaction(number, &replaced, nullptr);
}

}  // namespace

void GuardSignals(bool guards) {
  // A forked child has its parent's hooks, and perhaps a lock of the loader's that nobody will
  // free.
  const bool is_inherited = guarded_process != 0 && guarded_process != getpid();
  if (!guards && guarded_process == 0) return;
  if (guards && !is_inherited) HookCLibrary();
  WantSpareStack(guards && !is_inherited);
  GiveSpareStack();
  guarded_process = guards ? getpid() : 0;
  for (int number = 1; number < NSIG; ++number) {
    if (!MayEndProcess(number)) continue;
    if (guards) Guard(number);
    if (!guards && IsOurs(DispositionOf(number)))
      RealSigaction(number, &hosts_view[number], nullptr);
  }
}

bool IsHandlingAbort() { return aborting_thread == gettid(); }

struct sigaction AfterHostsCall(int number, const struct sigaction& previous) {
  const struct sigaction seen = IsOurs(previous) ? hosts_view[number] : previous;
  if (guarded_process == getpid() && MayEndProcess(number)) Guard(number);
  return seen;
}

}  // namespace stint
