#include "profiler/endings/hooks.h"

#include <unistd.h>

#include <cstdarg>
#include <cstdlib>
#include <utility>

#include "base/os/signals_blocked.h"
#include "base/os/spare_stack.h"
#include "profiler/endings/import_tables.h"
#include "profiler/endings/last_act.h"
#include "profiler/endings/signals.h"
#include "profiler/endings/spare_heap.h"
#include "profiler/endings/turn.h"

namespace stint {
namespace {

template <auto kFunction, typename... Values>
int Exec(Values... values) {
  TakeTurn({}, kAnySignalFromOutside);
  RunLastAct(Cause::kMayGoOn);
  TakeTurn({}, kAnySignalFromOutside);  // Such a signal may have taken it meanwhile.
  const int result = real<kFunction>(values...);
  GoOnAfterLastAct();
  GiveUpTurn();
  return result;
}

// execl and its kin, by way of the one that takes an array.
template <auto kWithArray, bool kTakesEnvironment>
int ExecList(const char* file, const char* first, ...) {  // NOLINT(cert-dcl50-cpp)
  va_list rest;
  va_start(rest, first);
  size_t count = 1;
  for (const char* word = first; word != nullptr; word = va_arg(rest, const char*)) ++count;
  char* const* const environment = kTakesEnvironment ? va_arg(rest, char* const*) : environ;
  va_end(rest);
  auto* const words = static_cast<const char**>(alloca(count * sizeof first));
  words[0] = first;
  va_start(rest, first);
  for (size_t i = 1; i < count; ++i) words[i] = va_arg(rest, const char*);
  va_end(rest);
  return Exec<kWithArray>(file, const_cast<char* const*>(words), environment);
}

template <auto kFunction>
void Exit(int status) {
  TakeTurn();
  const SignalsBlocked blocked;  // This thread would not have lived to handle any.
  RunLastAct(Cause::kEnd);
  real<kFunction>(status);
}

// The host's own functions are yet to run, and may wait for signals or for other threads.
void QuickExit(int status) {
  TakeTurn();
  RunLastAct(Cause::kEnd);
  ShortenTurn();
  real<&quick_exit>(status);
}

int Sigaction(int number, const struct sigaction* action, struct sigaction* previous) {
  struct sigaction was {};
  if (real<&sigaction>(number, action, &was) != 0) return -1;
  was = AfterHostsCall(number, was);
  if (previous != nullptr) *previous = was;
  return 0;
}

template <auto kFunction>
sighandler_t Signal(int number, sighandler_t handler) {
  struct sigaction was {};
  was.sa_handler = real<kFunction>(number, handler);
  return was.sa_handler == SIG_ERR ? SIG_ERR : AfterHostsCall(number, was).sa_handler;
}

int Sigaltstack(const stack_t* stack, stack_t* previous) {
  stack_t was{};
  if (real<&sigaltstack>(stack, &was) != 0) return -1;
  was = AfterHostsSigaltstack(was);
  if (previous != nullptr) *previous = was;
  return 0;
}

Hooks AllHooks() {
  using Words = char* const*;
  return {
    MakeHook<&_exit>("_exit", &Exit<&_exit>), MakeHook<&_Exit>("_Exit", &Exit<&_Exit>),
        MakeHook<&quick_exit>("quick_exit", &QuickExit),
        MakeHook<&daemon>("daemon", &Exec<&daemon, int, int>),
        MakeHook<&execv>("execv", &Exec<&execv, const char*, Words>),
        MakeHook<&execvp>("execvp", &Exec<&execvp, const char*, Words>),
        MakeHook<&execve>("execve", &Exec<&execve, const char*, Words, Words>),
        MakeHook<&execvpe>("execvpe", &Exec<&execvpe, const char*, Words, Words>),
        MakeHook<&fexecve>("fexecve", &Exec<&fexecve, int, Words, Words>),
#if __GLIBC_PREREQ(2, 34)
        MakeHook<&execveat>("execveat", &Exec<&execveat, int, const char*, Words, Words, int>),
#endif
        MakeHook<&execl>("execl", &ExecList<&execve, false>),
        MakeHook<&execle>("execle", &ExecList<&execve, true>),
        MakeHook<&execlp>("execlp", &ExecList<&execvpe, false>),
        MakeHook<&sigaction>("sigaction", &Sigaction),
        MakeHook<&signal>("signal", &Signal<&signal>),
        MakeHook<&__sysv_signal>("__sysv_signal", &Signal<&__sysv_signal>),
        MakeHook<&sigaltstack>("sigaltstack", &Sigaltstack),
  };
}

}  // namespace

void HookCLibrary() {
  static bool has_hooked = false;
  if (std::exchange(has_hooked, true)) return;
  PrepareSpareHeap();
  const Hooks hooks = AllHooks();
  RedirectExports(hooks);
  RedirectImports(hooks);
}

int RealSigaction(int number, const struct sigaction* action, struct sigaction* previous) {
  return real<&sigaction>(number, action, previous);
}

}  // namespace stint
