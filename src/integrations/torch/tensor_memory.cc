// libtorch's own hook for memory belongs to its profiler, and serves one thread. So this stands in
// front of the allocator instead.

#include "integrations/torch/tensor_memory.h"

#include <c10/core/Allocator.h>
#include <pthread.h>
#include <stint/record_event.h>
#include <torch/csrc/api/include/torch/version.h>

#include <array>
#include <atomic>
#include <cstdio>
#include <limits>
#include <mutex>
#include <optional>
#include <unordered_map>

namespace stint::libtorch {
namespace {

constexpr std::string_view kPlace = "cpu";

// The blocks whose allocation was recorded. A deleter is told only the address.
class LiveBlocks {
 public:
  struct Block {
    size_t bytes;
    uint64_t recording;
  };

  // False for want of memory.
  bool Add(const void* address, Block block) noexcept {
    Shard& shard = ShardOf(address);
    const std::lock_guard lock(shard.mutex);
    try {
      shard.blocks.insert_or_assign(address, block);
      return true;
    } catch (const std::bad_alloc&) {
      return false;
    }
  }

  std::optional<Block> Take(const void* address) noexcept {
    Shard& shard = ShardOf(address);
    const std::lock_guard lock(shard.mutex);
    const auto node = shard.blocks.extract(address);
    return node.empty() ? std::nullopt : std::optional(node.mapped());
  }

  void LockAll() {
    for (Shard& shard : shards_) shard.mutex.lock();
  }
  void UnlockAll() {
    for (Shard& shard : shards_) shard.mutex.unlock();
  }

 private:
  struct alignas(64) Shard {
    std::mutex mutex;
    std::unordered_map<const void*, Block> blocks;
  };

  Shard& ShardOf(const void* address) {
    return shards_[detail::MixWords(reinterpret_cast<uintptr_t>(address), 0) % shards_.size()];
  }

  std::array<Shard, 16> shards_;
};

class RecordingAllocator final : public c10::Allocator {
 public:
  // It is never destroyed: tensors point at it, and may outlive main().
  static RecordingAllocator& Get() {
    static auto* const kAllocator = new RecordingAllocator;
    return *kAllocator;
  }

  LiveBlocks& live() { return live_; }

  void Follow(uint64_t recording) {
    recording_.store(recording, std::memory_order_relaxed);
    if (IsMemoryRecorderEnabled() && inner_ == nullptr) Install();
  }

#if TORCH_VERSION_MAJOR * 100 + TORCH_VERSION_MINOR >= 203
  c10::DataPtr allocate(size_t bytes) override { return Get().Allocate(bytes); }
  void copy_data(void* to, const void* from, size_t bytes) const override {
    inner_->copy_data(to, from, bytes);
  }
#else
  c10::DataPtr allocate(size_t bytes) const override { return Get().Allocate(bytes); }
#endif

  c10::DeleterFnPtr raw_deleter() const override { return &Free; }

 private:
  void Install() {
    inner_ = c10::GetAllocator(c10::DeviceType::CPU);
    inner_free_ = inner_->raw_deleter();
    if (inner_free_ == nullptr) {
      std::fputs("stint: no memory events for tensors: their allocator has no raw deleter\n",
                 stderr);
      return;
    }
    // libtorch publishes the pointer with a plain store, and running threads may pick it up.
    std::atomic_thread_fence(std::memory_order_release);
    // At the priority of the present one, so that whatever could replace that still can.
    for (int priority = 0; priority <= std::numeric_limits<uint8_t>::max(); ++priority) {
      c10::SetAllocator(c10::DeviceType::CPU, this, static_cast<uint8_t>(priority));
      if (c10::GetAllocator(c10::DeviceType::CPU) == this) return;
    }
  }

  c10::DataPtr Allocate(size_t bytes) {
    // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): only Install() leads libtorch here.
    c10::DataPtr data = inner_->allocate(bytes);
    const uint64_t recording = recording_.load(std::memory_order_relaxed);
    if (IsMemoryRecorderEnabled() && recording != 0 && data.get() != nullptr &&
        data.compare_exchange_deleter(inner_free_, &Free) &&
        live_.Add(data.get_context(), {bytes, recording})) {
      detail::WriteMemory(data.get_context(), kPlace, bytes, TracerMemEventType::Allocate);
    }
    return data;
  }

  // Through raw_deleter() this also gets blocks whose allocation was not recorded. A free is
  // written only to the recording that has its allocation, even between a schedule's steps, so that
  // the bytes in use add up.
  static void Free(void* address) {
    RecordingAllocator& self = Get();
    const std::optional<LiveBlocks::Block> block = self.live_.Take(address);
    if (block && block->recording == self.recording_.load(std::memory_order_relaxed)) {
      detail::WriteMemory(address, kPlace, block->bytes, TracerMemEventType::Free);
    }
    self.inner_free_(address);
  }

  c10::Allocator* inner_ = nullptr;
  c10::DeleterFnPtr inner_free_ = nullptr;
  std::atomic<uint64_t> recording_{0};  // Relaxed: at worst, a block that races a start is missed.
  LiveBlocks live_;
};

}  // namespace

void PrepareTensorMemory() {
  RecordingAllocator::Get();
  const auto unlock = [] { RecordingAllocator::Get().live().UnlockAll(); };
  pthread_atfork([] { RecordingAllocator::Get().live().LockAll(); }, unlock, unlock);
}

void FollowTensorMemory(uint64_t recording) noexcept {
  RecordingAllocator::Get().Follow(recording);
}

}  // namespace stint::libtorch
