#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>

#include "profiler/collector.h"
#include "profiler/keeper.h"
#include "profiler/recording_output.h"
#include "stint/options.h"
#include "stint/profile.h"

namespace stint {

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
  Session(const Options& options, Opening opening);

  // Threads find it from here on.
  void Begin() { recorder_->Open(); }
  Profile Snapshot();
  Profile Finish(Disposal disposal);

  const Options& options() const { return options_; }
  // For a session that was opened with Opening::kNow, or has finished.
  std::string output_path() const { return output_ ? output_->final_path() : ""; }
  bool HasEvents() const { return recorder_->HasEvents(); }

 private:
  void EnsureOutputIsOpen();

  const Options options_;
  std::shared_ptr<Recorder> recorder_;
  std::optional<RecordingOutput> output_;
  std::once_flag output_once_;
  std::unique_ptr<Keeper> keeper_;
  std::optional<Collector> collector_;
};

// Throws Failure if the options, each of which is allowed, cannot be used together.
void CheckCombination(const Options& options);

}  // namespace stint
