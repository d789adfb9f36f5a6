#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "base/os/file.h"
#include "trace/model/sink.h"

namespace stint {

// A .stint recording: the first `size` bytes of an open file, then `tail`, which holds any blocks
// that are not in the file. The file may be null.
class StoredRecording final : public Source {
 public:
  StoredRecording(std::shared_ptr<const File> file, uint64_t size, std::string tail)
      : file_(std::move(file)), size_(size), tail_(std::move(tail)) {}

  void Replay(Sink& sink) const override;

 private:
  std::shared_ptr<const File> file_;
  uint64_t size_;
  std::string tail_;
};

}  // namespace stint
