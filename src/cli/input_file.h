#pragma once

#include <string>
#include <utility>

#include "trace/sink.h"

namespace stint {

// A recording named on the command line, where "-" is standard input. Reading it shows progress,
// and warns on standard error if it is incomplete.
class InputFile final : public Source {
 public:
  explicit InputFile(std::string path) : path_(std::move(path)) {}

  void Replay(Sink& sink) const override;

 private:
  std::string path_;
};

}  // namespace stint
