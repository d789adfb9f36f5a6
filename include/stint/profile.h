// The result of a recording, from Stop(), Snapshot() or a file.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "stint/detail/compiler.h"
#include "stint/detail/internals.h"
#include "stint/device_op.h"
#include "stint/metric_data.h"
#include "stint/report_options.h"
#include "stint/span.h"
#include "stint/status.h"

namespace stint {
namespace detail {
class ProfileData;
}

// What a recording holds. It never changes, copies are cheap and share their data, and any number
// of threads may read one. Pointers to spans are valid while a copy lives. Failures are
// reported by status. One that was moved from can only be assigned to or destroyed.
class STINT_EXPORT Profile {
 public:
  // Opens a .stint file or a ring file. Of a damaged one it gives what is whole, as incomplete().
  static Profile Load(const std::string& path);

  // An error if there was nothing to stop or to load, and the profile is empty; or if the output
  // could not be written, and the profile has what there is.
  const Status& status() const;

  // Every span, by begin time, at about 200 bytes each. There are none where only statistics were
  // kept: in summary mode, and in trace mode with a .json or .txt output.
  const std::vector<Span>& Spans() const;
  std::vector<const Span*> Spans(std::string_view name) const;

  // Statistics for each name, largest total first. With --stint_by, a name has one for each value.
  std::vector<ScopeStats> Scopes() const;
  // Of all the name's calls, whatever their values.
  // A name that never finished has no calls. Its mean, percentiles and maximum are then INT64_MAX,
  // so that they fail any limit.
  ScopeStats Scope(std::string_view name) const;
  // Of its calls' durations, within 1%, for a `p` from 0 to 1. Nothing if it has no finished call.
  std::optional<int64_t> PercentileNs(std::string_view name, double p) const;

  // The same for device work. Its spans are there whenever Spans() are.
  const std::vector<DeviceSpan>& DeviceSpans() const;
  std::vector<DeviceOpStats> DeviceOps() const;
  std::vector<DeviceStats> Devices() const;
  bool traced_devices() const;  // Whether it was made with --stint_gpu.

  // As they stood when the recording ended, and so with what came before it began.
  std::map<std::string, int64_t> Counters() const;
  std::vector<MetricData> Metrics() const;

  // Calls + unfinished + dropped is the number of scopes and instants that the program produced,
  // leaving aside the runtime calls that a device tracer adds.
  uint64_t unfinished() const;
  uint64_t dropped() const;
  bool incomplete() const;  // Whether anything was lost, other than by a ring overwriting it.

  // As `stint report` prints it.
  std::string Report(const ReportOptions& options = {}) const;

  // Writes a .stint file, a Chrome trace (.json) or a report (.txt).
  Status Save(const std::string& path) const;

 private:
  friend struct detail::Internals;

  explicit Profile(std::shared_ptr<const detail::ProfileData> data);

  std::shared_ptr<const detail::ProfileData> data_;
};

}  // namespace stint
