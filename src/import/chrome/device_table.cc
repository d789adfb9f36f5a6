#include "import/chrome/device_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <string>

namespace stint {

uint32_t DeviceTable::DeviceOf(ThreadTable::Label id, ThreadTable::Label pid, std::string_view name,
                               bool does_work) {
  const auto [entry, is_new] = indexes_.try_emplace({id, pid}, devices_.size());
  if (is_new) {
    const Site& site = name.empty() ? trace_.SiteOf(threads_.TextOf(id)) : trace_.SiteOf(name);
    devices_.push_back({site.index, pid, false});
  }
  devices_[entry->second].does_work |= does_work;
  return entry->second;
}

uint64_t DeviceTable::Finish() {
  NameDevices();
  const std::vector<ThreadTable::Label> processes = threads_.ProcessOfEachThread();
  const auto is_elsewhere = [&](const ImportedCall& call) {
    return processes[call.thread] != processes[trace_.calls.front().thread];
  };
  if (std::none_of(trace_.calls.begin(), trace_.calls.end(), is_elsewhere)) return 0;
  SeparateIdsByRank(processes);
  return UnlinkAmbiguousOps(processes);
}

void DeviceTable::NameDevices() {
  std::map<uint32_t, size_t> uses;
  for (const Device& device : devices_) uses[device.name] += device.does_work ? 1 : 0;
  for (const Device& device : devices_) {
    const Site& name = trace_.sites[device.name];
    trace_.devices.push_back(
        uses[device.name] < 2
            ? &name
            : &trace_.SiteOf(fmt::format("{} (pid {})", name.name, threads_.TextOf(device.pid))));
  }
}

// Tools that merge ranks put a label before every pid, as in "[TP01] 51" and "[TP01] 0".
void DeviceTable::SeparateIdsByRank(const std::vector<ThreadTable::Label>& process_of_thread) {
  const auto label_of = [this](ThreadTable::Label pid) {
    const std::string text = threads_.TextOf(pid);
    return text.substr(0, text.find_last_not_of("0123456789") + 1);
  };
  constexpr uint64_t kIdsOfRank = 10'000'000'000;  // Tracers' ids have 32 bits.
  std::map<std::string, uint64_t> offsets;
  std::vector<uint64_t> of_thread(process_of_thread.size());
  for (size_t thread = 0; thread < of_thread.size(); ++thread) {
    const uint64_t next = offsets.size() * kIdsOfRank;
    of_thread[thread] = offsets.emplace(label_of(process_of_thread[thread]), next).first->second;
  }
  std::vector<uint64_t> of_device;
  for (const Device& device : devices_) {
    const auto found = offsets.find(label_of(device.pid));
    if (found == offsets.end()) return;
    of_device.push_back(found->second);
  }
  for (ImportedCall& call : trace_.calls) {
    if (call.site != 0 && call.id != 0) call.id += of_thread[call.thread];
  }
  for (ImportedOp& op : trace_.ops) {
    if (op.correlation != 0) op.correlation += of_device[DeviceIn(trace_.details.Read(op.details))];
  }
}

uint64_t DeviceTable::UnlinkAmbiguousOps(const std::vector<ThreadTable::Label>& process_of_thread) {
  std::vector<std::pair<uint64_t, int64_t>> uses;
  for (const ImportedCall& call : trace_.calls) {
    if (call.site != 0 && call.id != 0) uses.emplace_back(call.id, process_of_thread[call.thread]);
  }
  std::sort(uses.begin(), uses.end());
  uses.erase(std::unique(uses.begin(), uses.end()), uses.end());
  uint64_t count = 0;
  for (ImportedOp& op : trace_.ops) {
    const auto first = std::partition_point(
        uses.begin(), uses.end(), [&op](const auto& use) { return use.first < op.correlation; });
    if (uses.end() - first < 2 || first[1].first != op.correlation) continue;
    op.correlation = 0;
    ++count;
  }
  return count;
}

}  // namespace stint
