// What Stint makes of each function of CUDA's runtime and driver.
#pragma once

#include <cstdint>
#include <string_view>

#include "cuda/cupti_api.h"

namespace stint::cuda {

enum class CallRole : uint8_t {
  kIdle,      // It does no work, and is not recorded.
  kOrdinary,  // It keeps no id, so that it cannot push launches out of the join's memory.
  kLaunch,    // Work on a device may carry its id.
  kWait,      // So may a record of a wait.
};

struct CudaCall {
  std::string_view name;  // Without CUPTI's suffixes, as in cudaLaunchKernel.
  CallRole role;
};

CudaCall DescribeCall(const CuptiApi& api, CUpti_CallbackDomain domain, CUpti_CallbackId id);

// Tells CUPTI to make no record of idle calls, if it is 12.5 or later. Enabling the kinds of record
// for calls undoes this.
void MuteIdleCalls(const CuptiApi& api);

}  // namespace stint::cuda
