#include "record/warn.h"

#include <glog/logging.h>

#include "base/text/text.h"

namespace stint {

void Warn(std::string_view message, std::string_view cause) noexcept {
  try {
    LOG(WARNING) << "stint: " << Printable(message) << Printable(cause);
  } catch (const std::exception&) {
    // Out of memory: the host matters more than the warning.
  }
}

}  // namespace stint
