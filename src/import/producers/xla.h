// XLA's profiler, which JAX and TensorFlow use, writes no categories. The names of its processes
// and threads, which come before its events, say what an event is.
#pragma once

#include <string_view>

#include "import/producers/categories.h"

namespace stint {

// The "0" of "/device:GPU:0", or the "TPU:0" of "/device:TPU:0". Empty for any other process.
std::string_view XlaDeviceIn(std::string_view process);
bool IsXlaProcess(std::string_view process);

// For an event of such a process.
Category XlaCategoryOf(const RawEvent& event, std::string_view process, std::string_view thread);

}  // namespace stint
