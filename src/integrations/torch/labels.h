// What PyTorch's names say about the kind of work.
#pragma once

#include <stint/event_types.h>

#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

#include "trace/model/communication.h"
#include "trace/model/python_names.h"

namespace stint::libtorch {

inline constexpr std::string_view kStepName = "ProfilerStep";

inline bool HasPrefix(std::string_view name, std::string_view prefix) {
  return name.size() >= prefix.size() && std::string_view(name.data(), prefix.size()) == prefix;
}

inline bool IsAten(std::string_view name) { return HasPrefix(name, "aten::"); }

inline TracerEventType TypeOfOperator(std::string_view name) {
  if (IsAten(name)) return TracerEventType::Operator;
  if (HasPrefix(name, "autograd::engine::")) return TracerEventType::Backward;
  return IsTorchCollective(name) ? TracerEventType::Communication : TracerEventType::Operator;
}

// The 7 of "ProfilerStep#7".
inline std::optional<int64_t> StepNumberIn(std::string_view name) {
  if (!HasPrefix(name, "ProfilerStep#")) return std::nullopt;
  int64_t number = 0;
  const char* const end = name.data() + name.size();
  const auto [rest, error] = std::from_chars(name.data() + kStepName.size() + 1, end, number);
  return error == std::errc() && rest == end ? std::optional(number) : std::nullopt;
}

// For a `record_function` block, whether PyTorch's own or the script's.
inline TracerEventType TypeOfBlock(std::string_view name) {
  if (name == kStepName || StepNumberIn(name)) return TracerEventType::ProfileStep;
  if (HasPrefix(name, kOptimiserStepPrefix) || HasPrefix(name, "Optimizer.zero_grad#")) {
    return TracerEventType::Optimization;
  }
  if (HasPrefix(name, kLoaderPrefix) || HasPrefix(name, "enumerate(DataPipe)#")) {
    return TracerEventType::Dataloader;
  }
  if (IsTorchCollective(name)) return TracerEventType::Communication;
  if (name.find(" (dynamo_timed)") != std::string_view::npos) return TracerEventType::Compile;
  const std::string_view method = name.substr(name.rfind('.') + 1);
  if (method == "forward") return TracerEventType::Forward;
  return method == "backward" ? TracerEventType::Backward : TracerEventType::UserDefined;
}

}  // namespace stint::libtorch
