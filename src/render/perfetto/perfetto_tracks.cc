#include "render/perfetto/perfetto_tracks.h"

#include <algorithm>

namespace stint::perfetto {
namespace {

// To Perfetto, process and thread 0 are the kernel's idle task. No Linux task has these ids.
constexpr uint32_t kStandInPid = (1U << 30) - 1;
constexpr uint32_t kFirstStandInTid = 1U << 30;

constexpr size_t kMaxKnownBytes = size_t{8} << 20;
constexpr size_t kMaxLanes = 64;

}  // namespace

Tracks::Tracks(Sequence& sequence, const RecordingInfo& info)
    : sequence_(sequence),
      own_pid_(info.pid != 0 ? info.pid : kStandInPid),
      program_(info.program) {}

void Tracks::AddProcess(const ProcessInfo& info) {
  has_other_processes_ = true;
  processes_[info.pid] = DescribeProcess(info.pid, info.name, "");
}

uint64_t Tracks::OfProcess(uint32_t pid) {
  if (pid == 0) pid = own_pid_;
  uint64_t& uuid = processes_[pid];
  if (uuid == 0) uuid = DescribeProcess(pid, pid == own_pid_ ? program_ : "", "");
  return uuid;
}

void Tracks::LabelProcesses(std::string_view label) {
  for (const auto& [pid, uuid] : processes_) DescribeProcess(pid, "", label);
}

uint64_t Tracks::DescribeProcess(uint32_t pid, std::string_view name, std::string_view label) {
  const uint64_t uuid = uint64_t{pid} << 2 | 1;
  std::string bytes;
  {
    protozero::pbf_writer descriptor(bytes);
    descriptor.add_uint64(track::kUuid, uuid);
    protozero::pbf_writer fields(descriptor, track::kProcess);
    fields.add_int32(process::kPid, static_cast<int32_t>(pid));
    if (!name.empty()) fields.add_string(process::kName, name.data(), name.size());
    if (!label.empty()) fields.add_string(process::kLabels, label.data(), label.size());
  }
  sequence_.PutMessage(packet::kTrackDescriptor, bytes);
  return uuid;
}

void Tracks::DescribeThread(const ThreadInfo& info) {
  OfProcess(info.pid);
  const auto stand_in = static_cast<uint32_t>(kFirstStandInTid + info.id % kFirstStandInTid);
  std::string bytes;
  {
    protozero::pbf_writer descriptor(bytes);
    descriptor.add_uint64(track::kUuid, OfThread(info));
    protozero::pbf_writer fields(descriptor, track::kThread);
    fields.add_int32(thread::kPid, static_cast<int32_t>(info.pid != 0 ? info.pid : own_pid_));
    fields.add_uint32(thread::kTid, info.os_id != 0 ? info.os_id : stand_in);
    if (!info.name.empty()) fields.add_string(thread::kName, info.name);
  }
  sequence_.PutMessage(packet::kTrackDescriptor, bytes);
}

uint64_t Tracks::Named(uint64_t parent, std::string_view name) {
  std::vector<Known>& known = Find(Use::kNamed, parent, name);
  if (known.empty()) known.push_back({Describe(parent, name), 0});
  return known.front().uuid;
}

uint64_t Tracks::Counter(uint64_t parent, std::string_view name, counter::Unit unit) {
  std::vector<Known>& known = Find(Use::kCounter, parent, name);
  if (known.empty()) known.push_back({Describe(parent, name, &unit), 0});
  return known.front().uuid;
}

uint64_t Tracks::Lane(uint64_t parent, std::string_view name, int64_t begin_ns, int64_t end_ns) {
  std::vector<Known>& lanes = Find(Use::kLanes, parent, name);
  for (Known& lane : lanes) {
    if (lane.end_ns > begin_ns) continue;
    lane.end_ns = end_ns;
    return lane.uuid;
  }
  if (lanes.size() == kMaxLanes) {
    lanes.erase(std::max_element(lanes.begin(), lanes.end(), [](const Known& a, const Known& b) {
      return a.end_ns < b.end_ns;
    }));
  } else {
    known_bytes_ += 2 * sizeof(Known);
  }
  return lanes.emplace_back(Known{Describe(parent, name), end_ns}).uuid;
}

std::vector<Tracks::Known>& Tracks::Find(Use use, uint64_t parent, std::string_view name) {
  if (const auto found = known_.find(std::tuple(use, parent, name)); found != known_.end()) {
    return found->second;
  }
  if (known_bytes_ > kMaxKnownBytes) {
    known_.clear();
    known_bytes_ = 0;
  }
  constexpr size_t kEntryBytes = 160;
  known_bytes_ += kEntryBytes + name.size();
  return known_[{use, parent, std::string(name)}];
}

uint64_t Tracks::Describe(uint64_t parent, std::string_view name, const counter::Unit* unit) {
  const uint64_t uuid = count_++ << 2 | 3;
  std::string bytes;
  {
    protozero::pbf_writer descriptor(bytes);
    descriptor.add_uint64(track::kUuid, uuid);
    descriptor.add_string(track::kName, name.data(), name.size());
    if (parent != kTopLevel) descriptor.add_uint64(track::kParentUuid, parent);
    if (unit != nullptr) {
      protozero::pbf_writer(descriptor, track::kCounter).add_uint32(counter::kUnit, *unit);
    }
  }
  sequence_.PutMessage(packet::kTrackDescriptor, bytes);
  return uuid;
}

}  // namespace stint::perfetto
