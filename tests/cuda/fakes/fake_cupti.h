// Stands in for the parts of CUPTI that need a GPU. Records go through the real iterator, in the
// toolkit's newest layouts, and calls get their real names. It aborts where the real one would hang
// or crash: if it is flushed in a child forked after it began to collect, or used after its exit.
//
// With FAKE_CUDA=cold in the environment, CUDA starts only at StartCuda(). With FAKE_CUDA=early it
// starts, and is called, while this library is loaded. Otherwise it has always been running.
#pragma once

#include <cupti.h>

#include <cstdint>
#include <functional>
#include <string>

namespace stint::test {

struct FakeCuptiSettings {
  bool is_held_by_another_tool = false;
  bool has_running_work = false;  // Only a forced flush returns a buffer then.
  size_t held_buffers = 0;        // How many full ones wait before the oldest is returned.
  bool only_writes = false;       // Records go to a buffer of its own, which nobody reads.
  bool keeps_buffers = false;     // Not even a forced flush returns one.
  bool can_mute_calls = true;     // As from 12.5 on.
  CUptiResult flush_result = CUPTI_SUCCESS;
  CUptiResult enable_result = CUPTI_SUCCESS;
  std::function<void()> before_flush = nullptr;
};

struct FakeCuptiState {
  bool is_subscribed = false;
  size_t enabled_kinds = 0;
  int finalizations = 0;
  int calls_without_subscription = 0;
  uint64_t refusals = 0;  // Of a buffer.
  size_t peak_buffer_bytes = 0;
  uint64_t records = 0;  // That were written to a buffer.
};

struct ScriptedKernel {
  const char* name;
  uint64_t start;
  uint64_t end;
  uint32_t correlation = 0;
  uint32_t stream = 7;
  uint64_t graph_node = 0;
  uint32_t device = 0;
};

namespace fake_cupti {

// Points Stint at this library. Call it before the first recording.
// Its clock is the given one, or else CLOCK_REALTIME, as the real one's is.
void Install(int64_t (*clock)() = nullptr, uint32_t version = CUPTI_API_VERSION);
// It also stands in for the driver's cuDriverGetVersion. 0 makes that fail, as the stub driver's
// does.
void SetDriverVersion(int version);
void Set(const FakeCuptiSettings& settings);
FakeCuptiState State();
uint64_t Now();

// A record of a kind that is not enabled is ignored.
void Emit(const void* record, size_t size);
template <typename Record>
void Emit(const Record& record) {
  Emit(&record, sizeof record);
}

// Thread 0 is the calling one.
void Call(CUpti_CallbackId id, uint64_t start, uint64_t end, uint32_t correlation,
          uint32_t thread = 0, CUpti_ActivityKind kind = CUPTI_ACTIVITY_KIND_RUNTIME);
inline void Launch(uint64_t start, uint64_t end, uint32_t correlation, uint32_t thread = 0) {
  Call(CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000, start, end, correlation, thread);
}
// Its grid is 1 x 2 x 3 and its block 4 x 5 x 6, with 32 registers and 1024 + 512 shared bytes.
void Kernel(const ScriptedKernel& kernel);
void Copy(CUpti_ActivityMemcpyKind kind, uint64_t bytes, uint64_t start, uint64_t end,
          uint32_t correlation, uint32_t stream = 7);
void Sync(uint64_t start, uint64_t end, uint32_t correlation,
          CUpti_ActivitySynchronizationType type =
              CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_CONTEXT_SYNCHRONIZE);
// Its record has no end, and holds up its buffer, until FinishKernels().
void BeginKernel(const ScriptedKernel& kernel);
void FinishKernels();
// A launch and its kernel, at the present time.
void LaunchNow(const char* name, uint64_t duration_ns,
               CUpti_ActivityKind api = CUPTI_ACTIVITY_KIND_RUNTIME);

void CreateGraphNode(uint64_t node);
void CloneGraphNode(uint64_t copy, uint64_t original);
void ReturnFromACudaCall(CUpti_CallbackDomain domain = CUPTI_CB_DOMAIN_RUNTIME_API);

// What cuInit does: it calls the injection library, if one is named, and then the subscriber.
void StartCuda();
// Adds the exit handler in which CUDA shuts down, as its first real use does.
void ShutDownAtExit();
// A call that destroys the context. Records that CUPTI still holds afterwards are taken to be lost.
void DestroyContext(CUpti_CallbackDomain domain, CUpti_CallbackId id);
// It tells the subscriber, and finalises itself.
void FailFatally(CUptiResult result, const char* message);

}  // namespace fake_cupti
}  // namespace stint::test
