#include "analysis/ranks/waiting.h"

#include <algorithm>
#include <initializer_list>
#include <string>

#include "base/text/text.h"

namespace stint {
namespace {

// "waitAll_2" is " wait all ".
std::string SpacedWords(std::string_view name) {
  std::string words = " ";
  bool follows_small = false;
  for (const char letter : name) {
    const bool is_small = letter >= 'a' && letter <= 'z';
    const bool is_capital = letter >= 'A' && letter <= 'Z';
    if (!is_small && words.back() != ' ' && (follows_small || !is_capital)) words += ' ';
    if (is_small || is_capital) words += letter;
    follows_small = is_small;
  }
  return AsciiLower(words) + ' ';
}

bool HasAnyPart(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::any_of(parts.begin(), parts.end(), [text](std::string_view part) {
    return text.find(part) != std::string_view::npos;
  });
}

bool HasCollective(std::string_view words) {
  return HasAnyPart(words, {" nccl", " rccl", " gloo ", " mpi ", " allreduce", " all reduce",
                            " allgather", " all gather", " alltoall", " all to all",
                            " reducescatter", " reduce scatter", " sendrecv"});
}

}  // namespace

bool NamesCollective(std::string_view name) {
  constexpr size_t kTellingBytes = 200;  // The rest of a kernel's name is its arguments.
  return HasCollective(SpacedWords(name.substr(0, kTellingBytes)));
}

bool IsWaitingScope(const Site& site) {
  // Any call to a device's runtime may block until the device has caught up.
  if (site.type == TracerEventType::Communication || site.type == TracerEventType::CudaRuntime) {
    return true;
  }
  const std::string words = SpacedWords(site.name);
  if (HasCollective(words) || site.name.substr(0, 6) == "c10d::") return true;
  // A rank that waits for its own input holds the others up.
  if (site.type == TracerEventType::Dataloader ||
      HasAnyPart(words, {" data", " load", " batch", " input", " aten "})) {
    return false;
  }
  return HasAnyPart(
      words, {" barrier", " wait", " sync ", " synchroni", " recv ", " bcast ", " broadcast ",
              " collective", " comm ", " comms ", " communicat", " idle "});
}

}  // namespace stint
