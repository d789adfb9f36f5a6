// What PyTorch's profiler says of collectives.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "import/chrome/raw_event.h"
#include "import/replay/imported_trace.h"

namespace stint {

// From a kernel's arguments. Null if they name none.
std::shared_ptr<const Collective> CollectiveOfKernel(const JsonFields& args);

// Older versions put nothing on the kernel. There the scope around the launch, such as
// "nccl:all_reduce", has the name and, if shapes were recorded, the input.
class CollectiveScopes {
 public:
  // It ignores other scopes.
  void Add(const RawEvent& event, uint32_t thread, int64_t begin_ns, int64_t end_ns);
  // Fills in the trace's `collectives`. Call it before the trace's times are shifted.
  void Finish(ImportedTrace& trace);

 private:
  struct Entry {
    uint32_t thread;
    int64_t begin_ns;
    int64_t end_ns;
    std::shared_ptr<const Collective> collective;
  };

  std::vector<Entry> scopes_;
};

}  // namespace stint
