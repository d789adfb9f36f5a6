#include "instruction/check_output.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>

#include "base/error.h"
#include "base/os/file.h"
#include "base/os/output_path.h"
#include "base/os/uncancellable.h"
#include "record/warn.h"

namespace stint {
namespace {

// It holds stdio's lock, which unlike a mutex is free again in a forked child.
int WriteInOnePiece(int descriptor, std::string_view text) {
  flockfile(stderr);
  const int error = WriteToDescriptor(descriptor, text);
  funlockfile(stderr);
  return error;
}

}  // namespace

void CheckOutput::Write(std::string_view text) {
  const Uncancellable uncancellable;
  if (pattern_.empty() || !WriteToFile(text)) WriteInOnePiece(STDERR_FILENO, text);
}

// It opens the file each time, so there is no descriptor for a host to close or a child to inherit.
bool CheckOutput::WriteToFile(std::string_view text) {
  std::call_once(started_, [&] {
    absolute_pattern_ = AbsolutePattern(pattern_);
    const std::string first = ExpandOwnPattern(absolute_pattern_);
    std::error_code ignored;  // Opening the file reports whatever matters.
    if (std::filesystem::is_regular_file(std::filesystem::symlink_status(first, ignored))) {
      std::filesystem::resize_file(first, 0, ignored);
    }
  });
  const std::string path = ExpandOwnPattern(absolute_pattern_);
  const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  const int error = descriptor < 0 ? errno : WriteInOnePiece(descriptor, text);
  if (descriptor >= 0) close(descriptor);
  if (error != 0 && !has_warned_.exchange(true)) {
    Warn("the accuracy check goes to standard error: cannot write " + path + ": ",
         ErrnoText(error));
  }
  return error == 0;
}

}  // namespace stint
