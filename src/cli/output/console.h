#pragma once

#include <string_view>

#include "base/os/stream_io.h"

namespace stint {

// Thrown when the reader of standard output has had enough, as `head` does. That is no error.
struct ReaderGone {};

// Thrown once `stint diff` has printed why its gate did not pass.
struct GateNotPassed {
  static constexpr int kFailed = 1;
  static constexpr int kInconclusive = 3;

  int exit_status;
};

class StandardOutput final : public ByteOutput {
 public:
  void Write(std::string_view bytes) override;
};

// One line on standard error, after the command's name.
void Complain(std::string_view message);

}  // namespace stint
