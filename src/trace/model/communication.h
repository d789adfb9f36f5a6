// The one rule for what is communication between ranks, for live and imported events alike.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace stint {

struct Site;

// Holds more parts of names that mean communication, separated by commas. It is read once.
inline constexpr const char* kCommunicationVariable = "STINT_COMMUNICATION";

// Whether PyTorch gives this name to a collective. Such a scope gets the type Communication. It is
// inline because the PyTorch integration does not link the core.
inline bool IsTorchCollective(std::string_view name) {
  constexpr std::array<std::string_view, 8> kPrefixes = {
      "c10d::", "_c10d_functional::", "gloo:", "nccl:", "xccl:", "mpi:",
      "ucc:",   "record_param_comms"};
  return std::any_of(kPrefixes.begin(), kPrefixes.end(), [name](std::string_view prefix) {
    return name.substr(0, prefix.size()) == prefix;
  });
}

// For a scope or a kernel. The trace's own evidence comes first, which is the type Communication.
// Then the name is looked up in a table of libraries and collectives, and in the user's additions.
bool IsCommunication(const Site& site);

}  // namespace stint
