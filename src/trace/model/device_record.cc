#include "trace/model/device_record.h"

#include "base/arithmetic.h"

namespace stint {

std::string_view KindName(DeviceOpKind kind) {
  static constexpr std::array<std::string_view, kDeviceOpKindCount> kNames = {
      "kernel", "memcpy", "memset", "sync", "annotation"};
  return kNames.at(static_cast<size_t>(kind));
}

void OpTotals::Merge(const OpTotals& other) {
  durations.Merge(other.durations);
  sum_ns = SaturatingAdd(sum_ns, other.sum_ns);
  bytes = SaturatingAdd(bytes, other.bytes);
}

}  // namespace stint
