#include "base/os/spare_stack.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>

#include "base/os/pages.h"
#include "stint/detail/compiler.h"

namespace stint {
namespace {

// A host that has raised the usual limit gets no spare, rather than a huge or a short one.
constexpr size_t kMostSpareBytes = size_t{16} << 20;
constexpr stack_t kNoStack{nullptr, SS_DISABLE, 0};

std::atomic<pid_t> wanting_process{0};
STINT_THREAD_LOCAL stack_t own_spare;

// Straight to the kernel, since the C library's function is hooked.
stack_t ExchangeStack(const stack_t* next) {
  stack_t previous{};
  syscall(SYS_sigaltstack, next, &previous);
  return previous;
}

}  // namespace

void WantSpareStack(bool wants) { wanting_process = wants ? getpid() : 0; }

void GiveSpareStack() noexcept {
  rlimit limit{};
  if (gettid() != wanting_process || own_spare.ss_sp != nullptr ||
      ExchangeStack(nullptr).ss_flags != SS_DISABLE || getrlimit(RLIMIT_STACK, &limit) != 0 ||
      limit.rlim_cur > kMostSpareBytes) {
    return;
  }
  const size_t bytes = limit.rlim_cur + static_cast<size_t>(getpagesize());
  void* const memory = MapPages(bytes);
  if (memory == nullptr) return;
  mprotect(memory, 1, PROT_NONE);  // Or a handler that overflows it would write over a neighbour.
  own_spare = {memory, 0, bytes};
  ExchangeStack(&own_spare);
}

stack_t AfterHostsSigaltstack(const stack_t& previous) noexcept {
  if (own_spare.ss_sp == nullptr) return previous;
  if (ExchangeStack(nullptr).ss_flags == SS_DISABLE) ExchangeStack(&own_spare);
  return previous.ss_sp == own_spare.ss_sp ? kNoStack : previous;
}

}  // namespace stint
