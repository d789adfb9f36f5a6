#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>

#include "device/device_tracing.h"
#include "profiler/readers/triggers.h"
#include "profiler/readers/watcher.h"
#include "profiler/session/collector.h"
#include "profiler/session/log.h"
#include "profiler/session/recording_queue.h"
#include "record/read/capture_reader.h"

namespace stint {

// The life of one log, from a start to a stop: its recordings, and the tracers, triggers and
// collector that go on through them all. One thread at a time may call it, apart from CatchUp().
class Session {
 public:
  enum class Opening : uint8_t {
    kNow,
    kByCollector,  // For a caller that must not wait on I/O.
  };

  // Gets everything ready, or throws Failure. Every option must be set.
  Session(const Options& options, const MeasuredClock& measured, UnclaimedOutputs& unclaimed,
          Opening opening, Access access);

  // Threads find it from here on. `prints` says whether a recording with no output is printed.
  void Begin(bool prints);
  // Whether BeginNextRecording() is possible, and better than a new session.
  bool CanGoOn() const;
  // Throws Failure if the output's folder is unfit, and then changes nothing.
  void BeginNextRecording(const Options& options);
  // Returns once all earlier recordings have been written.
  void CatchUp() { recordings_.CatchUp(); }
  Kept Peek(Contents contents);
  // One at a time. It is closed by EndCapture(), or when the session ends.
  std::shared_ptr<const CaptureReader> BeginCapture(size_t max_bytes);
  void EndCapture();
  Ended Finish(Empty empty, Claim claim);

  void StartTracers() { devices_.StartTracers(); }
  void SetAlignment(const MeasuredClock& measured) { log_.SetAlignment(measured); }
  Triggers& triggers() { return triggers_; }
  const Options& options() const { return options_; }  // Of the newest recording.
  bool HasEvents() const { return log_.recorder().HasEvents(); }

 private:
  int64_t Work(bool is_tick);
  void FlushOtherSources();
  void WriteTracks();

  Options options_;
  UnclaimedOutputs& unclaimed_;
  Log log_;
  RecordingQueue recordings_;
  DeviceTracing devices_;
  Triggers triggers_;
  Watcher watcher_{log_.recorder(), options_};
  std::shared_ptr<CaptureReader> capture_;
  std::atomic<bool> prints_{false};
  std::atomic<bool> has_begun_{false};
  std::optional<Collector> collector_;
  std::optional<LastActOffer> offer_;
};

}  // namespace stint
