#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "analysis/attribution/attributor.h"
#include "analysis/idle/device_accounts.h"

namespace stint {

// What is known of the runtime call that launched an operation.
struct KnownLaunch {
  int64_t begin_ns;
  int64_t end_ns;
  uint32_t path;  // Of the call itself.
  LaunchThreads threads;
};

// A stretch in which a device ran nothing, and the operation that ended it.
struct IdleGap {
  uint32_t device;
  int64_t begin_ns;
  int64_t end_ns;
  int64_t work_ns;
  KnownLaunch launch;
};

// Decides why a device was idle in each gap. docs/idle.md gives the rules.
class GapExplainer {
 public:
  // What it reads, and where its verdicts go.
  struct Context {
    const Summary& summary;
    Attributor& attributor;
    DeviceAccounts& accounts;
  };

  explicit GapExplainer(size_t max_bytes) : max_calls_(max_bytes / sizeof(Call)) {}

  // `thread` is as in LaunchThreads, and `site` is the summary's.
  void OnCall(const CallRecord& call, uint32_t thread, uint32_t path, const Site& site);
  // One device's gaps must come in order.
  void Explain(const IdleGap& gap, const Context& context);

 private:
  // How a runtime call can wait for the device. cudaFree does, but takes long for other reasons
  // too.
  enum class Waiting : uint8_t { kNever, kAlways, kBesides };

  struct Call {
    int64_t begin_ns;
    int64_t end_ns;
    uint32_t thread;
    uint32_t path;
    Waiting waiting;
  };
  // A wait for the device, which a gap directly follows.
  struct Wait {
    int64_t ns;
    uint32_t path;
  };
  // A part of a gap that the host spent in one place.
  struct Piece {
    DeviceUse use;
    uint32_t path;
    int64_t from_ns;
    int64_t to_ns;
  };

  static Waiting WaitingOf(const Site& site);
  void GatherCalls(const IdleGap& gap);
  std::optional<Wait> TakeWait(const IdleGap& gap);
  void GatherPieces(const IdleGap& gap, int64_t until_ns, Attributor& attributor);
  bool IsWaitToBlame(const Wait& wait, int64_t host_ns, const Summary& summary) const;
  bool IsInLoader(uint32_t path, const Summary& summary);

  size_t max_calls_;
  std::deque<Call> calls_;  // The latest that can wait or took long, in the order that they ended.
  std::vector<Call> nearby_;   // Those around the gap in hand, in the order that they began.
  std::vector<Piece> pieces_;  // Of the gap in hand.
  std::vector<int64_t> waits_taken_until_ns_;  // By device.
  PerSite<Waiting> waitings_;                  // Both are by the summary's sites.
  PerSite<bool> loaders_;
};

}  // namespace stint
