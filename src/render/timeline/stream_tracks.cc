#include "render/timeline/stream_tracks.h"

#include <fmt/core.h>

#include <algorithm>

namespace stint {
namespace {

constexpr size_t kMaxRows = 4096;
constexpr size_t kMaxRowsOfStream = 64;
constexpr size_t kRememberedOps = 128;

std::string RowName(const OpRecord& op, size_t index) {
  return index == 0 ? StreamName(op) : fmt::format("{} ({})", StreamName(op), index + 1);
}

}  // namespace

std::string StreamName(const OpRecord& op) {
  std::string name =
      op.stream == DeviceOp::kNoStream ? "all streams" : fmt::format("stream {}", op.stream);
  if (!IsWork(op.kind)) name += op.kind == DeviceOpKind::kSync ? ", waits" : ", timers";
  return name;
}

bool StreamTracks::Row::TryAdd(int64_t begin_ns, int64_t end_ns) {
  if (begin_ns < forgotten_until_ns) return false;
  auto next = taken.end();
  if (!taken.empty() && taken.back().second > begin_ns) {
    next = std::partition_point(taken.begin(), taken.end(),
                                [begin_ns](const auto& each) { return each.second <= begin_ns; });
    if (next->first < end_ns) return false;
  }
  taken.emplace(next, begin_ns, end_ns);
  if (taken.size() > kRememberedOps) {
    forgotten_until_ns = taken.front().second;
    taken.pop_front();
  }
  return true;
}

std::optional<StreamTracks::Track> StreamTracks::Place(const OpRecord& op) {
  const bool has_room = row_count_ < kMaxRows;
  auto device = devices_.find(op.device->name);
  const bool is_new_device = device == devices_.end();
  if (is_new_device && !has_room) return std::nullopt;
  if (is_new_device) device = devices_.emplace(op.device->name, devices_.size()).first;

  const std::tuple key(device->second, op.stream,
                       IsWork(op.kind) ? DeviceOpKind::kKernel : op.kind);
  if (!has_room && streams_.count(key) == 0) return std::nullopt;
  std::vector<Row>& rows = streams_[key];
  for (Row& row : rows) {
    if (row.TryAdd(op.begin_ns, op.end_ns)) return Track{device->second, row.number, false, {}};
  }
  if (!has_room || rows.size() == kMaxRowsOfStream) return std::nullopt;
  Row& row = rows.emplace_back();
  row.number = row_count_++;
  row.TryAdd(op.begin_ns, op.end_ns);
  return Track{device->second, row.number, is_new_device, RowName(op, rows.size() - 1)};
}

}  // namespace stint
