#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "base/os/file.h"
#include "import/json/decoding.h"

namespace stint {

// A file or a pipe, with any gzip or zstd undone, and known by its content. Throws Failure.
class OpenedInput {
 public:
  enum Kind : uint8_t { kStintFile, kRingFile, kChromeTrace, kDatabase };

  OpenedInput(const std::string& path, bool shows_progress);

  static std::string NameOf(const std::string& path) {
    return path == "-" ? "standard input" : path;
  }

  const std::string& name() const { return name_; }
  Kind kind() const { return kind_; }
  PeekableInput& bytes() { return *bytes_; }
  // Null for a pipe, or for a file that had to be decompressed.
  const File* plain_file() const { return is_plain_ ? &file_ : nullptr; }

 private:
  std::string name_;
  File file_;
  std::unique_ptr<PeekableInput> bytes_;
  Kind kind_ = kStintFile;
  bool is_plain_ = false;
};

}  // namespace stint
