// The one rule for which part of a training step a scope is, for live and imported events alike.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/text/text.h"
#include "trace/model/event.h"

namespace stint {

enum class StepPart : uint8_t { kNone, kLoader, kForward, kBackward, kOptimizer };

// By its type or, for an annotation or a Python function, by its name.
StepPart PartOfStep(const Site& site);

// PyTorch runs these on a thread of its own, while the thread that called backward() waits.
inline constexpr std::string_view kAutogradNode = "autograd::engine::evaluate_function";
inline bool IsAutogradNode(const Site& site) { return StartsWith(site.name, kAutogradNode); }

}  // namespace stint
