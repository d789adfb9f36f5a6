#include <nvtx3/nvToolsExt.h>
#include <stint/scope_observer.h>

#include "cuda/backends.h"

namespace stint::cuda {
namespace {

// A domain has its own stack, so the host's own ranges need not nest with scopes.
nvtxDomainHandle_t Domain() {
  static auto* const kDomain = nvtxDomainCreateA("Stint");
  return kDomain;
}

nvtxEventAttributes_t NvtxAttributes(const char* name, TracerEventType type) {
  nvtxEventAttributes_t attributes{};
  attributes.version = NVTX_VERSION;
  attributes.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE;
  attributes.category = static_cast<uint32_t>(type) + 1;  // 0 means none.
  attributes.messageType = NVTX_MESSAGE_TYPE_ASCII;
  attributes.message.ascii = name;
  return attributes;
}

// What a push returns is ignored: a tool may give a negative number and still expect the pop.
class NvtxObserver final : public ScopeObserver {
 public:
  void Push(const char* name, TracerEventType type) noexcept override {
    const nvtxEventAttributes_t attributes = NvtxAttributes(name, type);
    nvtxDomainRangePushEx(Domain(), &attributes);
  }

  void Pop() noexcept override { nvtxDomainRangePop(Domain()); }

  uint64_t BeginRange(const char* name, TracerEventType type) noexcept override {
    const nvtxEventAttributes_t attributes = NvtxAttributes(name, type);
    return nvtxDomainRangeStartEx(Domain(), &attributes);
  }

  void EndRange(uint64_t range) noexcept override { nvtxDomainRangeEnd(Domain(), range); }

  void Mark(const char* name, TracerEventType type) noexcept override {
    const nvtxEventAttributes_t attributes = NvtxAttributes(name, type);
    nvtxDomainMarkEx(Domain(), &attributes);
  }
};

}  // namespace

void RegisterNvtxObserver() { RegisterScopeObserver(std::make_unique<NvtxObserver>()); }

}  // namespace stint::cuda
