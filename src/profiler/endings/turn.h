// Lets the first ending decide how the process ends.
//
// While one thread waits for the output the others run on, and reach exits and crashes that they
// would never have lived to see. So an ending first takes the turn, and any later one waits for it.
// A turn lapses after a while, since the process may outlive what looked like its end.
#pragma once

#include <cstdint>

namespace stint {

// From now on this process's endings take turns. Those of its children do not.
void BeginTurns();

// The rest is async-signal-safe.

// Who may take a turn over at once, beside its thread: a signal's number, or one of these.
inline constexpr int kNoHeir = 0;
// For an exec, which would otherwise swallow a signal that the next program should have died of.
inline constexpr int kAnySignalFromOutside = 255;

struct Claimant {
  int signal = 0;  // The one that it is handling, if any.
  bool is_from_outside = false;
};

// Waits until the turn is this thread's, and holds it for as long as saving a recording may take.
void TakeTurn(Claimant claimant = {}, int heir = kNoHeir) noexcept;
// Once the recording is saved: holds it just long enough for the process to end.
void ShortenTurn(int heir = kNoHeir) noexcept;
// For a signal that will come again. Until then even this thread must not end the process.
void LeaveTurnTo(int signal) noexcept;
void GiveUpTurn() noexcept;

}  // namespace stint
