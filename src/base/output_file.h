#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "base/file.h"
#include "base/stream_io.h"

namespace stint {

// A file that grows as NAME.partial and becomes NAME only when it is whole. Errors throw Failure.
class OutputFile final : public ByteOutput {
 public:
  // If another process is writing this name, the process id is added to it. A partial file that a
  // dead process left is kept as NAME.partial.old.
  explicit OutputFile(const std::string& path);

  void Write(std::string_view bytes) override;
  void WriteProvisionalEnd(std::string_view bytes) override;

  void Commit();
  void Discard();

  const std::string& path() const { return path_; }
  uint64_t size() const { return size_; }
  // Stays readable whatever becomes of the name.
  const std::shared_ptr<File>& file() const { return file_; }

 private:
  bool TryClaim(const std::string& path);
  void WriteAtEnd(std::string_view bytes);

  std::string path_;
  std::shared_ptr<File> file_;
  uint64_t size_ = 0;
  std::string provisional_end_;  // The latest, even if it has been overwritten.
  bool has_provisional_end_ = false;
};

// Renames NAME.EXT to the first free one of NAME.1.EXT, NAME.2.EXT and so on.
void MoveAside(const std::string& path);

// "run.stint" with "7" is "run.7.stint".
std::string WithInfix(const std::string& path, std::string_view infix);

}  // namespace stint
