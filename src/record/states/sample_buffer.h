#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "record/states/modules.h"

struct perf_event_mmap_page;

namespace stint {

// One thread's samples, on their way from the kernel to its lane. The thread takes them at the
// edges of its scopes, and the watcher makes room while it comes to none.
class SampleBuffer {
 public:
  struct Stack {
    int64_t time_ns;  // Of the latest, on CLOCK_MONOTONIC.
    int64_t count;
    std::vector<uint64_t> addresses;  // Innermost first.
  };
  struct Taken {
    std::vector<Stack> stacks;  // Oldest first.
    uint64_t dropped = 0;
    std::shared_ptr<const CodeModules> modules;
  };

  SampleBuffer() = default;
  ~SampleBuffer();
  SampleBuffer(const SampleBuffer&) = delete;
  SampleBuffer& operator=(const SampleBuffer&) = delete;

  // For the watcher, which never waits for the thread. It starts sampling this thread, or none for
  // 0, unless it is doing so. Returns 0, or the errno value with which the kernel has just refused.
  int Follow(uint32_t os_id, int64_t period_ns, const std::shared_ptr<const CodeModules>& modules);

  // For the thread. Throws std::bad_alloc.
  Taken Take();

 private:
  struct Tallied {
    int64_t time_ns = 0;
    int64_t count = 0;
  };

  void Collect(perf_event_mmap_page& ring);
  void Add(int64_t time_ns, std::vector<uint64_t> addresses);

  std::mutex mutex_;
  uint32_t os_id_ = 0;
  // The watcher may set it without the lock, but clears it only with that.
  std::atomic<perf_event_mmap_page*> ring_{nullptr};
  std::shared_ptr<const CodeModules> modules_;
  // By time and addresses. The time is 0 for those that came after the thread's last edge.
  std::map<std::pair<int64_t, std::vector<uint64_t>>, Tallied> collected_;
  int64_t first_ns_ = 0;  // Of those.
  uint64_t dropped_ = 0;
};

}  // namespace stint
