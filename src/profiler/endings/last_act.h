// How a thread that is about to end the process gets the collector to save the recording first.
//
// That thread may be in a signal handler, in the middle of anything. So it only rings a bell and
// waits, and the collector, which holds none of the host's locks, does the work.
#pragma once

#include <pthread.h>

#include <cstdint>

#include "record/pool/doorbell.h"

namespace stint {

enum class Cause : uint8_t {
  kMayGoOn,  // As after an exec that fails.
  kEnd,
  kCrash,  // No report is printed, and no device's runtime is called.
};

// These three are async-signal-safe, and leave errno alone.

// Returns once the recording is saved, or if there is none. False if the collector has stood still
// for `patience_ns`, as it does when it wants a lock that this thread holds.
bool RunLastAct(Cause cause, int64_t patience_ns = 2'000'000'000) noexcept;
bool IsLastActOffered() noexcept;
// Lets the recording go on, if the process has not ended after all.
void GoOnAfterLastAct() noexcept;

// While one lives, a session's collector is there to be asked.
class LastActOffer {
 public:
  LastActOffer(Doorbell& bell, pthread_t collector);
  ~LastActOffer();
  LastActOffer(const LastActOffer&) = delete;
  LastActOffer& operator=(const LastActOffer&) = delete;

  // The calling thread is writing the recording by itself. Others wait for that instead.
  static void FinishHere();

  // For the collector with this bell: whether it has been asked, and why.
  static bool IsAsked(const Doorbell& bell, Cause& cause);
  // Lets the askers go on, and returns only if the process outlives them.
  static void Conclude();
};

}  // namespace stint
