#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "trace/model/record.h"

namespace stint {

// A summary's steps, and what its devices' time went to. Past its bound, steps are counted as left
// out, and time goes to no place.
class StepsAndDeviceTimes {
 public:
  explicit StepsAndDeviceTimes(size_t max_bytes) : max_bytes_(max_bytes) {}

  // Those of each recording, and in it of each process, in turn.
  const std::vector<StepStats>& steps() const { return steps_; }
  // The costliest first.
  std::vector<const DeviceTime*> TimesOf(RunPart part) const;

  void Add(const Record& record);  // It ignores other kinds.
  void ForEachRecord(const std::function<void(const Record&)>& visit) const;

 private:
  using Key = std::tuple<RunPart, std::string, int64_t, DeviceUse, std::string, std::string>;

  void AddTime(DeviceTime time);

  size_t max_bytes_;
  size_t time_bytes_ = 0;
  std::vector<StepStats> steps_;
  std::map<Key, DeviceTime> times_;
};

}  // namespace stint
