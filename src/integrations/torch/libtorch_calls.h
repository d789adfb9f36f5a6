// The few functions of libtorch that operators need, found by name so that one build of Stint
// serves every version. PyTorch does not promise these layouts, so trial.h tests them.
#pragma once

#include <array>
#include <cstdint>
#include <memory>

namespace stint::libtorch {

// at::RecordFunction, which is only passed back to libtorch.
struct Call;

// at::ObserverContext. libtorch owns it from the start callback on, and deletes it on any thread.
struct CallContext {
  virtual ~CallContext() = default;
};

// at::RecordScope.
enum CallKind : uint8_t {
  kFunction = 0,
  kBackwardFunction = 1,
  kTorchScriptFunction = 2,
  kUserScope = 7,
  kCallKinds = 10,
};

// A bit for each CallKind.
inline constexpr unsigned kBlockKinds = 1U << kUserScope | 1U << kTorchScriptFunction;
inline constexpr unsigned kBackwardKinds = 1U << kBackwardFunction;
inline constexpr unsigned kOperatorKinds = (1U << kCallKinds) - 1 - kBlockKinds - kBackwardKinds;

// at::RecordFunctionCallback.
struct CallbackSpec {
  using Start = std::unique_ptr<CallContext> (*)(const Call&);
  using End = void (*)(const Call&, CallContext*);

  CallbackSpec(Start own_start, End own_end, unsigned kinds) : start(own_start), end(own_end) {
    for (unsigned kind = 0; kind < kCallKinds; ++kind) flags[kind] = (kinds >> kind & 1) != 0;
  }

  Start start;
  End end;
  double sampling_probability = 1;
  // One for each kind, then requests for inputs and the like. A later version may have more.
  std::array<bool, 104> flags{};
};

struct LibtorchCalls {
  uint64_t (*add_callback)(CallbackSpec spec);
  void (*disable_callback)(uint64_t handle);
  void (*reenable_callback)(uint64_t handle);
  const char* (*name_of)(const Call& call);
  bool (*is_async)(const Call& call);
  bool (*run_trial_operator)();  // It takes no tensor, and has no effect.
};
inline constexpr const char* kTrialOperator = "aten::is_vulkan_available";

// Those of the libtorch that this process has loaded. Throws Failure if there is none, or it lacks
// one of them.
LibtorchCalls FindLibtorchCalls();

}  // namespace stint::libtorch
