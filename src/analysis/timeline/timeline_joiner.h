#pragma once

#include <cstdint>
#include <string>

#include "analysis/ranks/clock_shift.h"
#include "trace/model/site_table.h"
#include "trace/model/stream.h"

namespace stint {

// Feeds several recordings to a sink as one, in which no id and no name of a device, a counter or
// a place is shared between them. Each becomes one or more processes.
class TimelineJoiner {
 public:
  static constexpr uint32_t kOwnPid = 1;  // For `info`: the process that counters' tracks are in.
  static constexpr std::string_view kOwnProgram = "job";

  TimelineJoiner(Sink& sink, const RecordingInfo& info);

  // The source must have events. Its names are put after "LABEL/".
  void Add(const Source& source, const std::string& label, const ClockShift& shift);
  void Finish(uint64_t lost_sources);

 private:
  class Relay;

  Stream stream_;
  int64_t start_ns_;
  SiteTable sites_;
  Tally tally_;
  uint32_t last_pid_ = kOwnPid;
  uint64_t last_thread_id_ = 0;
  uint32_t last_os_id_ = 0;
  uint64_t last_id_page_ = 0;
};

inline bool IsMerge(const RecordingInfo& info) {
  return info.pid == TimelineJoiner::kOwnPid && info.program == TimelineJoiner::kOwnProgram &&
         !info.rank && info.process_key == 0;
}

}  // namespace stint
