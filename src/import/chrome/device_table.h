#pragma once

#include <cstdint>
#include <map>
#include <string_view>
#include <utility>
#include <vector>

#include "import/chrome/thread_table.h"
#include "import/replay/imported_trace.h"

namespace stint {

// Keeps apart the devices and launches of several hosts or ranks in one file, each of which counts
// its devices and its correlation ids from the start.
class DeviceTable {
 public:
  DeviceTable(ImportedTrace& trace, const ThreadTable& threads)
      : trace_(trace), threads_(threads) {}

  // An index in the trace's devices. Without a name, its id is its name.
  uint32_t DeviceOf(ThreadTable::Label id, ThreadTable::Label pid, std::string_view name,
                    bool does_work);

  // Names the devices, and takes the correlation from each operation whose launch may be that of
  // several processes. Returns how many those are.
  uint64_t Finish();

 private:
  struct Device {
    uint32_t name;  // A site.
    ThreadTable::Label pid;
    bool does_work;
  };

  void NameDevices();
  void SeparateIdsByRank(const std::vector<ThreadTable::Label>& process_of_thread);
  uint64_t UnlinkAmbiguousOps(const std::vector<ThreadTable::Label>& process_of_thread);

  ImportedTrace& trace_;
  const ThreadTable& threads_;
  std::map<std::pair<ThreadTable::Label, ThreadTable::Label>, uint32_t> indexes_;
  std::vector<Device> devices_;
};

}  // namespace stint
