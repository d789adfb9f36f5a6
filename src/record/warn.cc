#include "record/warn.h"

#include <unistd.h>

#include <exception>

#include "base/os/file.h"
#include "base/text/text.h"
#include "record/host_log.h"

namespace stint {

void Warn(std::string_view message, std::string_view cause) noexcept {
  try {
    LogLine(Severity::kWarning, "stint: " + Printable(message) + Printable(cause));
  } catch (const std::exception&) {
    WriteToDescriptor(STDERR_FILENO, "stint: out of memory, so the recording may be incomplete\n");
  }
}

}  // namespace stint
