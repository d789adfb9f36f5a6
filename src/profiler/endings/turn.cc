#include "profiler/endings/turn.h"

#include <unistd.h>

#include <atomic>
#include <cerrno>

#include "base/clock.h"

namespace stint {
namespace {

constexpr uint32_t kSavingTenths = 100;  // Of a second. The last act takes eight seconds at most.
constexpr uint32_t kEndingTenths = 20;

// One word, so that it changes all at once. Linux's thread ids have 22 bits.
struct alignas(8) Turn {
  uint32_t thread : 24;
  uint32_t heir : 8;
  uint32_t until_tenths;
};

// Both are sequentially consistent. A child of vfork shares them, and must change nothing.
std::atomic<pid_t> process_with_turns{0};
std::atomic<Turn> current_turn{Turn{}};
static_assert(std::atomic<Turn>::is_always_lock_free);

uint32_t NowInTenths() { return static_cast<uint32_t>(MonotonicNs() / 100'000'000); }

Turn TurnFor(pid_t thread, int heir, uint32_t tenths) {
  return {static_cast<uint32_t>(thread) & 0xFFFFFFU, static_cast<uint8_t>(heir),
          NowInTenths() + tenths};
}

bool IsThisThreads(Turn turn) { return static_cast<pid_t>(turn.thread) == gettid(); }

bool MayTake(Turn turn, Claimant claimant) {
  if (IsThisThreads(turn) || NowInTenths() >= turn.until_tenths) return true;
  if (turn.heir == kAnySignalFromOutside) return claimant.is_from_outside;
  return turn.heir != kNoHeir && static_cast<int>(turn.heir) == claimant.signal;
}

void ReplaceOwnTurn(Turn next) {
  Turn turn = current_turn;
  if (IsThisThreads(turn)) current_turn.compare_exchange_strong(turn, next);
}

}  // namespace

void BeginTurns() {
  if (process_with_turns != getpid()) current_turn = Turn{};  // It was the parent's.
  process_with_turns = getpid();
}

void TakeTurn(Claimant claimant, int heir) noexcept {
  if (process_with_turns != getpid()) return;
  const int saved_errno = errno;
  for (Turn turn = current_turn;
       !MayTake(turn, claimant) ||
       !current_turn.compare_exchange_strong(turn, TurnFor(gettid(), heir, kSavingTenths));
       turn = current_turn) {
    Nap(200'000);
  }
  errno = saved_errno;
}

void ShortenTurn(int heir) noexcept { ReplaceOwnTurn(TurnFor(gettid(), heir, kEndingTenths)); }

void LeaveTurnTo(int signal) noexcept { ReplaceOwnTurn(TurnFor(0, signal, kEndingTenths)); }

void GiveUpTurn() noexcept { ReplaceOwnTurn(Turn{}); }

}  // namespace stint
