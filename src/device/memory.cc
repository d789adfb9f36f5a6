// The registry of device memories, and the host's own.

#include "device/memory.h"

#include <fmt/core.h>

#include <cstring>
#include <new>

#include "device/backend_registry.h"

namespace stint {
namespace {

class HostMemory final : public DeviceMemory {
 public:
  int DeviceCount() noexcept override { return 1; }

  void* Allocate(int /*device*/, size_t bytes) override {
    void* const data = operator new(bytes, kAlignment, std::nothrow);
    if (data == nullptr) {
      throw Error(ErrorCode::kDeviceFailure, fmt::format("the host has no {} bytes free", bytes));
    }
    return std::memset(data, 0, bytes);
  }
  void Free(int /*device*/, void* data) noexcept override { operator delete(data, kAlignment); }

  void CopyToHost(void* to, const void* from, size_t bytes,
                  const DeviceContext& /*context*/) override {
    std::memmove(to, from, bytes);
  }
  void CopyFromHost(void* to, const void* from, size_t bytes,
                    const DeviceContext& /*context*/) override {
    std::memmove(to, from, bytes);
  }
  void Synchronize(const DeviceContext& /*context*/) override {}

 private:
  static constexpr std::align_val_t kAlignment{64};  // Enough for any vector load.
};

struct Memories {
  static Memories& Get() {
    static auto* const kMemories = new Memories;
    return *kMemories;
  }

  DeviceMemory* Find(const std::string& type) {
    if (type == kCpu) return &host;
    const std::unique_ptr<DeviceMemory>* const memory = devices.Find(type);
    return memory == nullptr ? nullptr : memory->get();
  }

  HostMemory host;
  BackendRegistry<std::string, std::unique_ptr<DeviceMemory>> devices;
};

}  // namespace

void RegisterDeviceMemory(const std::string& device_type, std::unique_ptr<DeviceMemory> memory) {
  const std::string what = fmt::format("memory for device type \"{}\"", device_type);
  if (!memory) throw Error(ErrorCode::kInvalidArgument, "cannot register a null " + what);
  if (device_type == kCpu)
    throw Error(ErrorCode::kAlreadyExists, "cannot register a second " + what);
  Memories::Get().devices.Add(device_type, std::move(memory), what);
}

int DeviceCount(const std::string& device_type) {
  DeviceMemory* const memory = Memories::Get().Find(device_type);
  return memory == nullptr ? 0 : memory->DeviceCount();
}

DeviceMemory& MemoryOf(const Place& place) {
  if (DeviceMemory* const memory = Memories::Get().Find(place.type)) return *memory;
  throw Error(ErrorCode::kUnavailable,
              fmt::format("no memory for device type \"{}\" is registered{}", place.type,
                          place.type == kCuda ? ": link stint::cuda" : ""));
}

}  // namespace stint
