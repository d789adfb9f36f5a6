#include "cuda/cupti_calls.h"

#include <algorithm>
#include <cstring>

namespace stint::cuda {
namespace {

// CUDA 13 has some 500 ids for the runtime, and 850 for the driver.
constexpr CUpti_CallbackId kIdLimit = 1536;

// Calls that only read or set the host's state, and those that timers make to use their events.
// Other getters may load a module or take milliseconds, so they are shown.
bool IsIdle(std::string_view name) {
  name.remove_prefix(std::min<size_t>(name.size(), name.substr(0, 4) == "cuda" ? 4 : 2));
  for (const char* whole : {"GetDevice", "SetDevice", "GetDeviceCount", "DeviceGet"}) {
    if (name == whole) return true;
  }
  for (const std::string_view start : {"GetLastError",
                                       "PeekAtLastError",
                                       "GetError",
                                       "GetProcAddress",
                                       "GetDriverEntryPoint",
                                       "CtxGet",
                                       "CtxSetCurrent",
                                       "CtxPushCurrent",
                                       "CtxPopCurrent",
                                       "DeviceGetAttribute",
                                       "DeviceGetCount",
                                       "DevicePrimaryCtxGetState",
                                       "FuncGetAttribute",
                                       "KernelGetAttribute",
                                       "PointerGetAttribute",
                                       "Occupancy",
                                       "PushCallConfiguration",
                                       "PopCallConfiguration",
                                       "StreamGet",
                                       "StreamIsCapturing",
                                       "StreamQuery",
                                       "ThreadExchangeStreamCaptureMode",
                                       "EventCreate",
                                       "EventDestroy",
                                       "EventRecord",
                                       "EventQuery",
                                       "EventElapsedTime"}) {
    if (name.substr(0, start.size()) == start) return true;
  }
  return false;
}

CallRole RoleOf(std::string_view name) {
  if (IsIdle(name)) return CallRole::kIdle;
  if (name.find("Synchronize") != std::string_view::npos) return CallRole::kWait;
  for (const char* verb :
       {"Launch", "Memcpy", "Memset", "WaitEvent", "Prefetch", "GraphUpload", "Decompress"}) {
    if (name.find(verb) != std::string_view::npos) return CallRole::kLaunch;
  }
  return CallRole::kOrdinary;
}

}  // namespace

CudaCall DescribeCall(const CuptiApi& api, CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  const char* full_name = nullptr;  // Such as cudaLaunchKernel_ptsz_v7000.
  if (api.callback_name(domain, id, &full_name) != CUPTI_SUCCESS || full_name == nullptr) {
    return {domain == CUPTI_CB_DOMAIN_RUNTIME_API ? "(runtime call)" : "(driver call)",
            CallRole::kLaunch};
  }
  std::string_view name(full_name + std::strspn(full_name, "_"));
  name = name.substr(0, name.find('_'));
  return {name, RoleOf(name)};
}

void MuteIdleCalls(const CuptiApi& api) {
  for (const auto& [domain, enable] :
       {std::pair(CUPTI_CB_DOMAIN_RUNTIME_API, api.enable_runtime_call),
        {CUPTI_CB_DOMAIN_DRIVER_API, api.enable_driver_call}}) {
    for (CUpti_CallbackId id = 1; enable != nullptr && id < kIdLimit; ++id) {
      if (DescribeCall(api, domain, id).role == CallRole::kIdle) enable(id, 0);
    }
  }
}

}  // namespace stint::cuda
