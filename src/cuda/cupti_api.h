#pragma once

#include <cupti.h>

#include <cstdint>
#include <string>

namespace stint::cuda {

inline constexpr uint32_t kCupti12_6 = 24;
inline constexpr uint32_t kCupti12_9 = 27;

// CUPTI_CB_DOMAIN_STATE, its id for a fatal error, and its data, which the oldest headers lack.
inline constexpr auto kStateDomain = static_cast<CUpti_CallbackDomain>(6);
inline constexpr CUpti_CallbackId kFatalError = 1;
struct CuptiNotice {
  CUptiResult result;
  const char* message;  // May be null.
};

// CUPTI, loaded at run time, so that a program starts without it. The library that is found
// decides the records' versions.
struct CuptiApi {
  // Returns why it cannot, or nothing. The library is never unloaded.
  std::string Load();
  // "cuptiSubscribe gave CUPTI_ERROR_UNKNOWN", or what is known to lie behind that.
  std::string Explain(const char* call, CUptiResult result) const;
  // Asking does not initialise it.
  bool IsCudaInitialised() const;

  uint32_t version = 0;
  decltype(&cuptiGetResultString) result_string = nullptr;
  decltype(&cuptiSubscribe) subscribe = nullptr;
  decltype(&cuptiUnsubscribe) unsubscribe = nullptr;
  decltype(&cuptiEnableCallback) enable_callback = nullptr;
  decltype(&cuptiEnableDomain) enable_domain = nullptr;
  decltype(&cuptiGetCallbackName) callback_name = nullptr;
  decltype(&cuptiGetGraphNodeId) graph_node_id = nullptr;
  decltype(&cuptiGetThreadIdType) thread_id_type = nullptr;
  decltype(&cuptiSetThreadIdType) set_thread_id_type = nullptr;
  decltype(&cuptiGetTimestamp) timestamp = nullptr;
  decltype(&cuptiActivityRegisterCallbacks) register_buffers = nullptr;
  decltype(&cuptiActivityEnable) enable = nullptr;
  decltype(&cuptiActivityDisable) disable = nullptr;
  decltype(&cuptiActivityFlushAll) flush_all = nullptr;
  decltype(&cuptiActivityGetNextRecord) next_record = nullptr;
  decltype(&cuptiActivityGetNumDroppedRecords) take_dropped = nullptr;
  decltype(&cuptiFinalize) finalize = nullptr;
  decltype(&cuCtxGetCurrent) current_context = nullptr;  // The driver's.
  // Older libraries lack these, which are then null.
  CUptiResult (*enable_runtime_call)(CUpti_CallbackId, uint8_t) = nullptr;
  CUptiResult (*enable_driver_call)(CUpti_CallbackId, uint8_t) = nullptr;
  CUptiResult (*enable_and_dump)(CUpti_ActivityKind) = nullptr;
  CUptiResult (*report_every_query)(uint8_t) = nullptr;
};

}  // namespace stint::cuda
