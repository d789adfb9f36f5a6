#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "device/device_tracing.h"
#include "profiler/readers/keeper.h"
#include "profiler/readers/metric_tracks.h"
#include "profiler/readers/triggers.h"
#include "profiler/session/collector.h"
#include "profiler/session/recording_output.h"
#include "stint/options.h"
#include "stint/profile.h"

namespace stint {

// How one of this process's clocks stands against that of its job's rank 0.
struct MeasuredClock {
  ClockFunction clock = nullptr;
  ClockAlignment alignment;
  uint32_t ranks = 0;  // How many have measured against the same clock.
};

// One recording, from its start to its output. One thread at a time may call it.
class Session {
 public:
  enum class Opening : uint8_t {
    kNow,
    kByCollector,  // For a caller that must not wait on I/O.
  };

  enum class Disposal : uint8_t {
    kCommit,
    kDiscard,
  };

  // Gets everything ready, or throws Failure. Every option must be set.
  Session(const Options& options, const MeasuredClock& measured, Opening opening,
          Access access = Access::kAnyone);

  // Threads find it from here on.
  void Begin();
  void StartTracers() { devices_->StartTracers(); }
  void SetAlignment(const MeasuredClock& measured);
  // From the trigger and dump options, which must be set.
  void ConfigureTriggers(const Options& options) {
    if (triggers_) triggers_->Configure(options);
  }
  Triggers::Counts trigger_counts() { return triggers_ ? triggers_->counts() : Triggers::Counts{}; }
  Profile Snapshot();
  // The same without a copy of the events, which can therefore be replayed only once.
  Kept Peek();
  // One at a time. It is closed by EndTap(), or when the recording ends.
  std::shared_ptr<const Tap> BeginTap(size_t max_bytes);
  void EndTap();
  // `before_commit` gets the path that the output is about to take.
  Profile Finish(Disposal disposal, const std::function<void(const std::string&)>& before_commit);

  const Options& options() const { return options_; }
  bool HasEvents() const { return recorder_->HasEvents(); }

 private:
  int64_t Work(bool is_tick);
  void EnsureOutputIsOpen();
  void FlushOtherSources();
  void DiscardFiles();
  bool FollowTap();

  const Options options_;
  std::shared_ptr<Recorder> recorder_;
  std::optional<RecordingOutput> output_;
  std::once_flag output_once_;
  std::unique_ptr<Keeper> keeper_;
  std::optional<DeviceTracing> devices_;
  std::optional<MetricTracks> tracks_;  // Unless only statistics are kept.
  std::optional<Triggers> triggers_;    // For a ring.
  RecordingInfo info_;
  std::shared_ptr<Tap> tap_;  // Changed under the drain mutex.
  std::optional<Collector> collector_;
};

// Throws Failure if the options, each of which is allowed, cannot be used together.
void CheckCombination(const Options& options);
// Whether a recording can go from one to the other without starting again.
bool HaveSameShape(const Options& a, const Options& b);
// Says which option, if any, does nothing in this kind of recording.
std::string DescribeIdleOption(const Options& options);

}  // namespace stint
