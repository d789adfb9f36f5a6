// What a thread was doing during a call: running, waiting for a core, or blocked.
//
//   void OnEnd(const ScopeEnd& end) override {
//     if (const CallStates* const states = end.states()) Use(states->times.blocked_ns);
//   }
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace stint {

struct Site;

// A thread reads its clocks at the first edge of a scope that comes this long after its last
// reading. So only a call of at least this length is sure to have a reading, and is measured.
inline constexpr int64_t kReadingPeriodNs = 200'000;

// The four times add up to the time that was measured.
struct StateTimes {
  int64_t off_cpu_ns() const;
  void Add(const StateTimes& other);

  int64_t on_cpu_ns = 0;
  int64_t runnable_ns = 0;  // Without a core: preempted, throttled, or taken by a hypervisor.
  int64_t blocked_ns = 0;
  int64_t unsplit_ns = 0;  // Runnable or blocked, where the system hides which.
  int64_t page_faults = 0;
  bool hides_page_faults = false;  // Then the count means nothing.
};

// Files store the values, so add a new one at the end.
enum class WaitKind : uint8_t {
  kUnseen,  // Most waits of under a millisecond or two are over before anything looks.
  kLock,
  kIo,  // In a read, a write or a poll.
  kSleep,
  kPageFault,
  kCondition,  // For a condition variable, a semaphore, a future or another thread's exit.
  kOther,
  kGil,  // For Python's global lock.
};
inline constexpr WaitKind kLastWaitKind = WaitKind::kGil;
// "lock", "io", "sleep", "page_fault", "condition", "gil", "other" or "unseen".
std::string_view WaitKindName(WaitKind kind);

struct Wait {
  WaitKind kind = WaitKind::kUnseen;
  // For a lock: the innermost scope of the thread that held it, or null if that is not known.
  const Site* holder = nullptr;
};

// An instruction in a program or a library.
struct CodeAddress {
  // Its name is the build id in hexadecimal, a space, and the path. See FunctionName().
  const Site* module = nullptr;
  uint64_t address = 0;  // As in the module's file.
};

// The function's name, or "libc.so.6+0x1a2b" where there are no symbols, as everywhere but in the
// command. It is slow, so add samples up by address first.
std::string FunctionName(std::string_view module, uint64_t address);

// The figures of one call, which include those of the calls inside it. Its sites are never
// transient.
struct CallStates {
  struct Blocked {
    Wait wait;
    int64_t ns;
  };
  struct Sampled {
    CodeAddress code;  // The innermost frame.
    int64_t ns;        // Of CPU time.
    bool is_own;       // It fell in no scope inside this one.
  };

  void AddWait(const Wait& wait, int64_t ns);
  void AddSample(const Sampled& sample);
  void Clear();

  StateTimes times;
  std::vector<Blocked> waits;    // The parts of `blocked_ns` whose kind was seen. At most 8.
  std::vector<Sampled> samples;  // With --stint_sample_hz. At most 256.
  int64_t covered_ns = 0;        // How much of the call the readings cover.
};

}  // namespace stint
