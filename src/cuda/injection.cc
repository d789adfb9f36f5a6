// The two functions that NVTX and CUDA's driver call in a program that `stint run` has started.

#include <dlfcn.h>
#include <stint/detail/compiler.h>

#include "cuda/cupti_tracer.h"
#include "cuda/nvtx_ranges.h"

namespace stint::cuda {
namespace {

using Attributes = const nvtxEventAttributes_t*;
using Domain = nvtxDomainHandle_t;

NvtxEvent EventOf(Attributes attributes) { return {nullptr, attributes, nullptr, nullptr}; }
NvtxEvent EventOf(const char* text) { return {nullptr, nullptr, text, nullptr}; }
NvtxEvent EventOf(const wchar_t* text) { return {nullptr, nullptr, nullptr, text}; }

template <auto kFunction, typename Form>
auto Plain(Form form) {
  return kFunction(EventOf(form));
}

template <auto kFunction>
auto InDomain(Domain domain, Attributes attributes) {
  return kFunction({domain, attributes, nullptr, nullptr});
}

template <typename Text>
nvtxStringHandle_t RegisterInDomain(Domain /*domain*/, Text text) {
  return RegisterString(EventOf(text));
}

template <typename Text>
void NameOsThread(uint32_t thread, Text name) {
  NameThread(thread, EventOf(name));
}

int PopPlain() { return PopRange(nullptr); }
void EndInDomain(Domain /*domain*/, nvtxRangeId_t range) { EndRange(range); }

// One module's calls. A program built with an older NVTX has a shorter table.
class Table {
 public:
  Table(const NvtxExportTableCallbacks& callbacks, NvtxCallbackModule module) {
    if (callbacks.GetModuleFunctionTable(module, &slots_, &size_) == 0) size_ = 0;
  }

  template <typename Function>
  void Set(unsigned id, Function* function) const {
    if (id < size_ && slots_[id] != nullptr) {
      *slots_[id] = reinterpret_cast<NvtxFunctionPointer>(function);
    }
  }

 private:
  NvtxFunctionTable slots_ = nullptr;
  unsigned size_ = 0;
};

void Attach(const NvtxExportTableCallbacks& callbacks) {
  const Table core(callbacks, NVTX_CB_MODULE_CORE);
  core.Set(NVTX_CBID_CORE_MarkEx, &Plain<&Mark, Attributes>);
  core.Set(NVTX_CBID_CORE_MarkA, &Plain<&Mark, const char*>);
  core.Set(NVTX_CBID_CORE_MarkW, &Plain<&Mark, const wchar_t*>);
  core.Set(NVTX_CBID_CORE_RangeStartEx, &Plain<&StartRange, Attributes>);
  core.Set(NVTX_CBID_CORE_RangeStartA, &Plain<&StartRange, const char*>);
  core.Set(NVTX_CBID_CORE_RangeStartW, &Plain<&StartRange, const wchar_t*>);
  core.Set(NVTX_CBID_CORE_RangeEnd, &EndRange);
  core.Set(NVTX_CBID_CORE_RangePushEx, &Plain<&PushRange, Attributes>);
  core.Set(NVTX_CBID_CORE_RangePushA, &Plain<&PushRange, const char*>);
  core.Set(NVTX_CBID_CORE_RangePushW, &Plain<&PushRange, const wchar_t*>);
  core.Set(NVTX_CBID_CORE_RangePop, &PopPlain);
  core.Set(NVTX_CBID_CORE_NameOsThreadA, &NameOsThread<const char*>);
  core.Set(NVTX_CBID_CORE_NameOsThreadW, &NameOsThread<const wchar_t*>);

  const Table domains(callbacks, NVTX_CB_MODULE_CORE2);
  domains.Set(NVTX_CBID_CORE2_DomainMarkEx, &InDomain<&Mark>);
  domains.Set(NVTX_CBID_CORE2_DomainRangeStartEx, &InDomain<&StartRange>);
  domains.Set(NVTX_CBID_CORE2_DomainRangeEnd, &EndInDomain);
  domains.Set(NVTX_CBID_CORE2_DomainRangePushEx, &InDomain<&PushRange>);
  domains.Set(NVTX_CBID_CORE2_DomainRangePop, &PopRange);
  domains.Set(NVTX_CBID_CORE2_DomainRegisterStringA, &RegisterInDomain<const char*>);
  domains.Set(NVTX_CBID_CORE2_DomainRegisterStringW, &RegisterInDomain<const wchar_t*>);
  domains.Set(NVTX_CBID_CORE2_DomainCreateA, &Plain<&DomainNamed, const char*>);
  domains.Set(NVTX_CBID_CORE2_DomainCreateW, &Plain<&DomainNamed, const wchar_t*>);
}

}  // namespace
}  // namespace stint::cuda

// NVTX calls it once for each executable or library that uses NVTX.
extern "C" STINT_EXPORT int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table) {
  const void* const callbacks = get_table(NVTX_ETID_CALLBACKS);
  if (callbacks == nullptr) return 0;
  stint::cuda::Attach(*static_cast<const NvtxExportTableCallbacks*>(callbacks));
  return 1;
}

// The driver calls it as CUDA starts. A program that has stint::cuda has its tracer already.
extern "C" STINT_EXPORT int InitializeInjection() {
  if (dlopen(STINT_CUDA_LIBRARY, RTLD_LAZY | RTLD_NOLOAD) == nullptr) {
    stint::cuda::RegisterCuptiTracer(/*is_cuda_starting=*/true);
  }
  return 1;
}
