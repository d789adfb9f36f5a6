// The one rule for what is communication between ranks, for live and imported events alike.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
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

// Why a scope or a kernel is taken for communication, from the strongest reason to none.
enum class CommunicationEvidence : uint8_t {
  kStated,     // By the trace, with the type Communication, or by the user.
  kNamed,      // The name begins with a library's, or is only a collective's: "MPI_Bcast".
  kMentioned,  // The name has such a word in it, as "prepare_allreduce_buckets" has too.
  kNone,
};

CommunicationEvidence EvidenceOfCommunication(const Site& site);

inline bool IsCommunication(const Site& site) {
  return EvidenceOfCommunication(site) != CommunicationEvidence::kNone;
}

}  // namespace stint
