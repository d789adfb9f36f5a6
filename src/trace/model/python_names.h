// The names of the scopes that Stint's hooks make in Python, and that its analyses look for.
#pragma once

#include <string_view>

namespace stint {

// PyTorch's own, around the wait for a batch and around an optimiser's step.
inline constexpr std::string_view kLoaderPrefix = "enumerate(DataLoader)#";
inline constexpr std::string_view kOptimiserStepPrefix = "Optimizer.step#";

// Around the making of one batch, in a loader's worker.
inline constexpr std::string_view kFetchName = "DataLoader.fetch";
// As in "checkpoint (torch.save)".
inline constexpr std::string_view kCheckpointPrefix = "checkpoint (";
// As in "gc generation 2".
inline constexpr std::string_view kCollectionPrefix = "gc generation ";

// A counter for each function that is no longer recorded. Its name follows.
inline constexpr std::string_view kDroppedFunctionPrefix = "dropped function ";

}  // namespace stint
