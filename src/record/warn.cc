#include "record/warn.h"

#include <exception>

#include "base/text/text.h"
#include "record/host_log.h"

namespace stint {

void Warn(std::string_view message, std::string_view cause) noexcept {
  try {
    LogLine(Severity::kWarning, "stint: " + Printable(message) + Printable(cause));
  } catch (const std::exception&) {
    // Out of memory: the host matters more than the warning.
  }
}

}  // namespace stint
