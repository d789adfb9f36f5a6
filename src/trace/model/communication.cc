#include "trace/model/communication.h"

#include <cstdlib>
#include <string>

#include "base/text/text.h"
#include "trace/model/event.h"

namespace stint {
namespace {

// Both lists are written as SpacedWords() gives them. Without a space at its end, an entry also
// matches the start of a longer word.
constexpr std::array<std::string_view, 14> kCommunicationLibraries = {
    " nccl", " rccl", " msccl", " hccl", " oneccl", " nvshmem", " rocshmem", " gloo ", " mpi ",
    // DeepEP, also under its name in DeepSeek's published traces.
    " deep ep ", " dpsk ep internode ", " dpsk ep intranode ",
    // The all-reduce of vLLM and SGLang, and Transformer Engine's collectives.
    " cross device reduce ", " userbuffers "};
constexpr std::array<std::string_view, 10> kCollectives = {
    " allreduce",  " all reduce",    " allgather",      " all gather", " alltoall",
    " all to all", " reducescatter", " reduce scatter", " sendrecv",   " collective permute "};

// The function alone. A kernel's template arguments and a Python frame's file say nothing of what
// it does.
std::string_view FunctionIn(std::string_view name) {
  constexpr std::string_view kAfterFile = "): ";
  constexpr std::string_view kAnonymous = "(anonymous namespace)";
  if (const size_t file = name.find(kAfterFile); file != std::string_view::npos) {
    name.remove_prefix(file + kAfterFile.size());
  }
  size_t end = name.find_first_of("<(", 1);
  while (end != std::string_view::npos && StartsWith(name.substr(end), kAnonymous)) {
    end = name.find_first_of("<(", end + 1);
  }
  return name.substr(0, end);
}

bool IsAddedByUser(std::string_view name) {
  static const std::string kAdded = [] {
    const char* const value = secure_getenv(kCommunicationVariable);
    return value == nullptr ? "" : value;
  }();
  for (std::string_view rest = kAdded; !rest.empty();) {
    const size_t end = std::min(rest.find(','), rest.size());
    const std::string_view part = Trimmed(rest.substr(0, end));
    if (!part.empty() && name.find(part) != std::string_view::npos) return true;
    rest.remove_prefix(std::min(end + 1, rest.size()));
  }
  return false;
}

}  // namespace

CommunicationEvidence EvidenceOfCommunication(const Site& site) {
  using Evidence = CommunicationEvidence;
  if (site.type == TracerEventType::Communication || IsTorchCollective(site.name) ||
      IsAddedByUser(site.name)) {
    return Evidence::kStated;
  }
  // Inductor names a kernel that only computes after the nodes around it, collectives included.
  if (StartsWith(site.name, "triton_")) return Evidence::kNone;
  const std::string words = SpacedWords(FunctionIn(site.name));
  bool is_mentioned = false;
  for (const std::string_view library : kCommunicationLibraries) {
    if (StartsWith(words, library)) return Evidence::kNamed;
    is_mentioned |= words.find(library) != std::string::npos;
  }
  for (const std::string_view collective : kCollectives) {
    if (Trimmed(words) == Trimmed(collective)) return Evidence::kNamed;
    is_mentioned |= words.find(collective) != std::string::npos;
  }
  return is_mentioned ? Evidence::kMentioned : Evidence::kNone;
}

}  // namespace stint
