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
#include "profiler/session/recording_queue.h"
#include "record/read/overrun_watch.h"
#include "stint/options.h"

namespace stint {

// Saves the log's latest events when a scope takes too long, whatever the mode. Thread-safe.
class Triggers {
 public:
  struct Counts {
    uint64_t dumps = 0;
    uint64_t passed_over = 0;  // Scopes that ended over their limit, and got no dump.
  };

  // `flush` brings tracers and counters up to date, before a dump.
  Triggers(Log& log, RecordingQueue& recordings, std::function<void()> flush);

  // From the trigger and dump options, which must be set.
  void Configure(const Options& options);
  // For the collector. It returns how soon it wants to be called again.
  int64_t Poll();
  // Once the log is closed. It waits for the last dump.
  void Finish();
  Counts counts() const { return {dumps_, passed_over_}; }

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
    uint64_t others = 0;  // How many ran over since the dump before, and got none.
  };

  void Check(bool is_last);
  void Note(const Overrun& overrun);
  Culprit Scan(LogCursor& cursor, bool is_last);
  bool IsRipe(const Overdue& overdue) const;
  int64_t NowNs() const { return log_.recorder().workspace().clock.nanoseconds()(); }
  void Dump(const Culprit& culprit);

  Log& log_;
  RecordingQueue& recordings_;
  const std::function<void()> flush_;

  std::mutex mutex_;  // For the next five. It is never held while the log is read.
  std::string list_;
  std::string output_;
  bool is_output_checked_ = false;
  std::optional<FileSeries> files_;
  size_t kept_files_ = 0;

  // The read mutex guards these.
  std::optional<OverrunWatch> watch_;    // While there are triggers.
  std::map<uint64_t, Overdue> overdue_;  // By token.
  Culprit worst_;                        // It waits here while the dump before is being written.
  std::optional<int64_t> last_dump_ns_;
  uint64_t noted_passed_over_ = 0;
  bool is_last_scan_ = false;
  bool has_warned_of_lag_ = false;

  std::atomic<bool> is_watching_{false};
  std::atomic<bool> is_writing_{false};
  std::atomic<int64_t> interval_ns_{0};
  std::atomic<uint64_t> dumps_{0};
  std::atomic<uint64_t> passed_over_{0};
  std::optional<OwnThread> writer_;  // The collector's.
};

}  // namespace stint
