#include "record/states/sample_buffer.h"

#include <linux/perf_event.h>
#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <ctime>

#include "record/states/proc_file.h"
#include "trace/model/state_records.h"

namespace stint {
namespace {

constexpr size_t kSampleRingBytes = size_t{64} << 10;
constexpr size_t kMaxWholeStacks = 2048;

size_t MappedSampleBytes() { return static_cast<size_t>(getpagesize()) + kSampleRingBytes; }

// The mapping keeps the event alive, so no descriptor is held. A child does not inherit it.
perf_event_mmap_page* OpenSampleRing(uint32_t os_id, int64_t period_ns, int& error) {
  perf_event_attr event{};
  event.size = sizeof event;
  event.type = PERF_TYPE_SOFTWARE;
  event.config = PERF_COUNT_SW_TASK_CLOCK;
  event.sample_period = static_cast<uint64_t>(period_ns);
  event.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN;
  event.exclude_kernel = event.exclude_hv = event.exclude_callchain_kernel = 1;
  event.use_clockid = 1;
  event.clockid = CLOCK_MONOTONIC;
  event.sample_max_stack = kMaxSampleFrames;
  const ProcFile file(
      static_cast<int>(syscall(SYS_perf_event_open, &event, os_id, -1, -1, PERF_FLAG_FD_CLOEXEC)));
  const intptr_t address = file.descriptor() < 0 ? -1
                                                 : syscall(SYS_mmap, nullptr, MappedSampleBytes(),
                                                           PROT_READ | PROT_WRITE, MAP_SHARED,
                                                           file.descriptor(), size_t{0});
  error = address == -1 && errno != ESRCH ? errno : 0;  // A thread may exit at any time.
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return address == -1 ? nullptr : reinterpret_cast<perf_event_mmap_page*>(address);
}

void CloseSampleRing(perf_event_mmap_page* ring) {
  if (ring != nullptr) syscall(SYS_munmap, ring, MappedSampleBytes());
}

// Acquire pairs with the kernel's store, which comes after the records.
uint64_t HeadOf(const perf_event_mmap_page& ring) {
  return __atomic_load_n(&ring.data_head, __ATOMIC_ACQUIRE);
}

}  // namespace

SampleBuffer::~SampleBuffer() { CloseSampleRing(ring_.load()); }

int SampleBuffer::Follow(uint32_t os_id, int64_t period_ns,
                         const std::shared_ptr<const CodeModules>& modules) {
  std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return 0;
  modules_ = modules;
  if (os_id == os_id_) {
    perf_event_mmap_page* const ring = ring_.load();
    if (ring != nullptr && HeadOf(*ring) - ring->data_tail > kSampleRingBytes / 4) Collect(*ring);
    return 0;
  }
  perf_event_mmap_page* const earlier = ring_.exchange(nullptr);
  collected_.clear();
  os_id_ = os_id;
  lock.unlock();  // The kernel may take many milliseconds.
  CloseSampleRing(earlier);
  int error = 0;
  if (os_id != 0) ring_.store(OpenSampleRing(os_id, period_ns, error));
  return error;
}

SampleBuffer::Taken SampleBuffer::Take() {
  const std::lock_guard lock(mutex_);
  if (perf_event_mmap_page* const ring = ring_.load()) Collect(*ring);
  Taken taken{{}, std::exchange(dropped_, 0), nullptr};
  if (collected_.empty()) return taken;
  for (const auto& [key, tallied] : std::exchange(collected_, {}))
    taken.stacks.push_back({tallied.time_ns, tallied.count, key.second});
  std::sort(taken.stacks.begin(), taken.stacks.end(),
            [](const Stack& a, const Stack& b) { return a.time_ns < b.time_ns; });
  taken.modules = modules_;
  return taken;
}

void SampleBuffer::Collect(perf_event_mmap_page& ring) {
  const auto* const words =
      reinterpret_cast<const uint64_t*>(reinterpret_cast<const char*>(&ring) + getpagesize());
  for (const uint64_t head = HeadOf(ring); ring.data_tail < head;) {
    const auto word = [&](uint64_t index) {
      return words[(ring.data_tail / 8 + index) % (kSampleRingBytes / 8)];
    };
    const auto type = static_cast<uint32_t>(word(0));
    const uint64_t size = word(0) >> 48;
    if (type == PERF_RECORD_LOST) dropped_ += word(2);
    if (type == PERF_RECORD_SAMPLE) {
      std::vector<uint64_t> addresses;
      for (uint64_t index = 0; index < word(2) && addresses.size() < kMaxSampleFrames; ++index) {
        // A caller's address is that of the instruction after its call, which may be another's.
        if (const uint64_t address = word(3 + index); address < PERF_CONTEXT_MAX)
          addresses.push_back(addresses.empty() ? address : address - 1);
      }
      Add(static_cast<int64_t>(word(1)), std::move(addresses));
    }
    // Release: the kernel may overwrite the record once it has been read.
    __atomic_store_n(&ring.data_tail, ring.data_tail + size, __ATOMIC_RELEASE);
  }
}

// A thread takes its samples at any edge that comes a period after it last did. So those that come
// later than that are all in the same scope, and equal stacks can be counted together.
void SampleBuffer::Add(int64_t time_ns, std::vector<uint64_t> addresses) {
  if (collected_.empty()) first_ns_ = time_ns;
  std::pair key(time_ns - first_ns_ < 2 * kReadingPeriodNs ? time_ns : 0, std::move(addresses));
  if (collected_.size() >= kMaxWholeStacks && collected_.count(key) == 0) {
    key.second = key.second.empty() ? key.second : std::vector{key.second.front()};
    if (collected_.size() >= 4 * kMaxWholeStacks && collected_.count(key) == 0) {
      ++dropped_;
      return;
    }
  }
  Tallied& tallied = collected_[std::move(key)];
  tallied = {time_ns, tallied.count + 1};
}

}  // namespace stint
