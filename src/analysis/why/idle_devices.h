#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "analysis/summary/summary.h"
#include "analysis/why/finding.h"

namespace stint {

// The summary of a recording's events, or an empty one if it traced no devices.
Summary SummarizeDevices(const Source& source);

// Explains the devices and the slow steps of one recording or many. It keeps only the few that lost
// most, since a job's devices mostly tell one story.
class IdleDevices {
 public:
  explicit IdleDevices(bool names_recordings) : names_recordings_(names_recordings) {}

  // Each recording in turn.
  void Add(const Summary& summary, const std::string& name);
  Diagnosis Take();

  // Whether a look at slow calls would add nothing: there are no events, or else steps have said
  // what matters. The slow calls of a training loop are mostly its warm-up and its waits.
  bool is_whole_story() const {
    return device_count_ != 0 && (lacks_events_ || (has_steps_ && !has_requests_));
  }
  // Whether Stint itself recorded them all, call by call.
  bool has_own_events() const { return !lacks_events_ && !has_imports_; }
  // Slow calls that cost less than this are nothing beside the devices' time.
  int64_t least_tail_ns() const { return has_requests_ ? 0 : longest_ns_ / 50; }

 private:
  struct Device {
    int64_t lost_ns;
    Explanation explanation;
    std::string warm_up;
  };

  bool names_recordings_;
  size_t recording_count_ = 0;
  size_t device_count_ = 0;
  int64_t longest_ns_ = 0;
  bool lacks_events_ = false;
  bool has_imports_ = false;
  bool has_steps_ = false;
  bool has_requests_ = false;
  bool is_incomplete_ = false;
  std::vector<Device> devices_;
  std::vector<Explanation> slow_steps_;
};

}  // namespace stint
