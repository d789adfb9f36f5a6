#include "integrations/torch/libtorch_calls.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include "base/error.h"
#include "integrations/torch/loaded_object.h"

namespace stint::libtorch {

LibtorchCalls FindLibtorchCalls() {
  const std::optional<LoadedObject> object = FindLibtorch();
  // Never closed, since libtorch must outlive the callbacks in it.
  void* const library = object ? dlopen(object->path(), RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  if (library == nullptr) throw Failure(fmt::format("this process has no {}", kLibtorch));
  const auto find = [&](auto& function, const char* symbol) {
    function =
        reinterpret_cast<std::remove_reference_t<decltype(function)>>(dlsym(library, symbol));
    if (function == nullptr) throw Failure(fmt::format("{} has no {}", object->path(), symbol));
  };
  LibtorchCalls calls{};
  find(calls.add_callback, "_ZN2at17addGlobalCallbackENS_22RecordFunctionCallbackE");
  find(calls.disable_callback, "_ZN2at15disableCallbackEm");
  find(calls.reenable_callback, "_ZN2at16reenableCallbackEm");
  find(calls.name_of, "_ZNK2at14RecordFunction4nameEv");
  find(calls.is_async, "_ZNK2at14RecordFunction7isAsyncEv");
  find(calls.run_trial_operator, "_ZN2at4_ops19is_vulkan_available4callEv");
  return calls;
}

}  // namespace stint::libtorch
