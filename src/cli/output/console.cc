#include "cli/output/console.h"

#include <unistd.h>

#include <cerrno>

#include "base/error.h"
#include "base/os/file.h"
#include "base/text/text.h"

namespace stint {

void StandardOutput::Write(std::string_view bytes) {
  const int error = WriteToDescriptor(STDOUT_FILENO, bytes);
  if (error == EPIPE) throw ReaderGone{};
  if (error != 0) throw Failure("cannot write to standard output: " + ErrnoText(error));
}

void Complain(std::string_view message) {
  WriteToDescriptor(STDERR_FILENO, "stint: " + Printable(message) + "\n");
}

}  // namespace stint
