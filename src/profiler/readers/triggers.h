#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "base/os/file_series.h"
#include "profiler/session/own_thread.h"
#include "record/read/overrun_watch.h"
#include "stint/options.h"
#include "trace/chunk/chunk_recording.h"

namespace stint {

// Saves a ring when a scope takes too long. Thread-safe.
class Triggers {
 public:
  using Borrower = std::function<std::shared_ptr<ChunkRecording>()>;

  struct Counts {
    uint64_t dumps = 0;
    uint64_t passed_over = 0;  // Scopes that ended over their limit, and got no dump.
  };

  Triggers(Recorder& recorder, ClockMap clock, Borrower borrow);

  // From the trigger and dump options, which must be set.
  void Configure(const Options& options);
  // For the collector. It returns how soon it wants to be called again.
  int64_t Poll();
  // Once the recorder is closed. It waits for the last dump.
  void Finish();
  Counts counts();

 private:
  // An open scope that is over its limit.
  struct Overdue {
    int64_t noticed_ns;
    uint64_t noticed_position;
    bool is_dumped = false;
    bool is_still_open = true;
  };

  struct Culprit {
    uint64_t token = 0;
    int64_t excess_ns = 0;
    bool is_open = false;
    std::string story;
  };

  void Check(bool is_last);
  bool IsRipe(const Overdue& overdue) const;
  bool MayDump() const;
  void Dump(const Culprit& culprit);

  Recorder& recorder_;
  const ClockMap clock_;
  const Borrower borrow_;

  std::mutex mutex_;
  std::optional<OverrunWatch> watch_;  // While there are triggers.
  std::string output_;
  std::string checked_output_;
  std::optional<FileSeries> files_;
  size_t kept_files_ = 0;
  int64_t interval_ns_ = 0;

  std::map<uint64_t, Overdue> overdue_;  // By token.
  Culprit worst_;                        // It waits here while the dump before is being written.
  std::optional<int64_t> last_dump_ns_;
  std::atomic<uint64_t> dumps_{0};
  uint64_t passed_over_ = 0;
  uint64_t noted_passed_over_ = 0;
  bool has_warned_of_lag_ = false;
  std::atomic<bool> is_writing_{false};
  std::optional<OwnThread> writer_;
};

}  // namespace stint
