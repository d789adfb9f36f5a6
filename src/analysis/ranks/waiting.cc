#include "analysis/ranks/waiting.h"

#include <string>

#include "base/text/text.h"
#include "trace/model/communication.h"

namespace stint {

bool IsWaitingScope(const Site& site) {
  // Any call to a device's runtime may block until the device has caught up.
  if (site.type == TracerEventType::CudaRuntime || IsCommunication(site)) return true;
  const std::string words = SpacedWords(site.name);
  // A rank that waits for its own input holds the others up.
  if (site.type == TracerEventType::Dataloader ||
      HasAnyPart(words, {" data", " load", " batch", " input", " aten "})) {
    return false;
  }
  return HasAnyPart(words, {" barrier", " wait", " sync ", " synchroni", " recv ", " comm ",
                            " comms ", " communicat", " idle "});
}

}  // namespace stint
