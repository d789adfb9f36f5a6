#pragma once

#include <stint/device_tracer.h>

#include <array>
#include <deque>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "cuda/cupti_api.h"
#include "cuda/cupti_calls.h"
#include "cuda/cupti_clock.h"

namespace stint::cuda {

// Turns CUPTI's activity buffers into one recording's device records. Not thread-safe.
//
// It reads each record as its CUDA 12.0 struct. Later versions only add fields at the end, and
// CUPTI's own iterator knows their sizes.
class CuptiDecoder {
 public:
  CuptiDecoder(const CuptiApi& api, DeviceTraceWriter& writer);

  // An old buffer was lent before this recording, and CUPTI may have gone on filling it. What it
  // holds from earlier is left out.
  void Decode(uint8_t* buffer, size_t size, bool is_old);
  // Counts the records as dropped.
  void Discard(uint8_t* buffer, size_t size);

 private:
  struct KnownCall {
    DeviceName name;
    CallRole role;
  };
  struct KnownKernel {
    std::string mangled;
    DeviceName name{};
  };
  using Kernels = std::unordered_map<const char*, KnownKernel>;

  template <typename Visitor>
  void ForEachRecord(uint8_t* buffer, size_t size, Visitor visit);
  void DecodeRecord(const CUpti_Activity& record);
  void DecodeCall(const CUpti_ActivityAPI& call);
  void HandOver();
  void DecodeKernel(const CUpti_ActivityKernel9& kernel);
  void DecodeSync(const CUpti_ActivitySynchronization& sync);
  // Null if it is left out.
  template <typename Record>
  TracedOp* AddWork(const Record& record, DeviceOpKind kind, DeviceName name);
  bool IsUsable(uint64_t start, uint64_t end);

  KnownCall KnowCall(const CUpti_ActivityAPI& call);
  DeviceName KernelName(const char* mangled);
  DeviceName CopyName(uint8_t kind);
  DeviceName DeviceOf(uint32_t context, uint32_t device);
  // For a literal.
  DeviceName Fixed(const char* name);

  const CuptiApi& api_;
  DeviceTraceWriter& writer_;
  CuptiClock clock_;
  const int64_t started_ns_;
  bool is_old_ = false;  // Of the buffer that is being read.
  // A query of an event or a stream leaves the same record as a wait for it. So a record counts
  // only once a waiting call with its id is seen, which may come before or after it.
  std::deque<TracedCall> waiting_calls_;
  std::deque<TracedOp> possible_waits_;
  std::vector<TracedCall> new_calls_;
  std::vector<TracedOp> new_ops_;
  std::array<std::vector<std::optional<KnownCall>>, 2> calls_;  // The driver's and the runtime's.
  Kernels kernels_;
  std::array<const Kernels::value_type*, 256> recent_kernels_{};  // By a hash of the address.
  size_t kernel_bytes_ = 0;
  std::unordered_map<const char*, DeviceName> fixed_names_;
  std::unordered_map<uint32_t, DeviceName> devices_by_context_;
  std::optional<std::pair<uint64_t, DeviceName>> last_device_;
};

}  // namespace stint::cuda
