#include "base/os/spare_stack.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <utility>

#include "stint/detail/compiler.h"

namespace stint {
namespace {

// The host's handlers with SA_ONSTACK run on them too, so they are far larger than ours need.
constexpr size_t kMainSpareBytes = size_t{2} << 20;
constexpr size_t kOtherSpareBytes = size_t{128} << 10;
// Each takes two of the 65,530 mappings that a process may have.
constexpr int kMostSpareStacks = 4096;
constexpr stack_t kNoStack{nullptr, SS_DISABLE, 0};

std::atomic<bool> wants_spare_stacks{false};
std::atomic<int> spare_stack_count{0};
pthread_key_t spare_stack_key;
STINT_THREAD_LOCAL stack_t own_spare;  // Its size stays when it goes, so no thread gets a second.

// Straight to the kernel, since the C library's function is hooked.
stack_t ExchangeStack(const stack_t* next) {
  stack_t previous{};
  syscall(SYS_sigaltstack, next, &previous);
  return previous;
}

bool IsOwnSpare(const stack_t& stack) {
  return stack.ss_sp != nullptr && stack.ss_sp == own_spare.ss_sp;
}

void ReleaseSpareStack(void* /*unused*/) {
  if (IsOwnSpare(ExchangeStack(nullptr))) ExchangeStack(&kNoStack);
  munmap(std::exchange(own_spare.ss_sp, nullptr), own_spare.ss_size);
  --spare_stack_count;
}

}  // namespace

void WantSpareStacks(bool wants) {
  static const bool kHasKey = pthread_key_create(&spare_stack_key, &ReleaseSpareStack) == 0;
  wants_spare_stacks = wants && kHasKey;
}

void GiveSpareStack() noexcept {
  if (!wants_spare_stacks || own_spare.ss_size != 0 || spare_stack_count >= kMostSpareStacks ||
      ExchangeStack(nullptr).ss_flags != SS_DISABLE) {
    return;
  }
  const size_t bytes = gettid() == getpid() ? kMainSpareBytes : kOtherSpareBytes;
  void* const memory =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
  if (memory == MAP_FAILED) return;
  mprotect(memory, 1, PROT_NONE);  // Or a handler that overflows it would write over a neighbour.
  ++spare_stack_count;
  own_spare = {memory, 0, bytes};
  pthread_setspecific(spare_stack_key, memory);
  ExchangeStack(&own_spare);
}

stack_t AfterHostsSigaltstack(const stack_t& previous) noexcept {
  if (own_spare.ss_sp != nullptr && ExchangeStack(nullptr).ss_flags == SS_DISABLE)
    ExchangeStack(&own_spare);
  return IsOwnSpare(previous) ? kNoStack : previous;
}

}  // namespace stint
