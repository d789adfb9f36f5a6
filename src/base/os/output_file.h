#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "base/os/file.h"
#include "base/os/stream_io.h"

namespace stint {

// A file that grows as NAME.partial and becomes NAME only when it is whole. Errors throw Failure.
class OutputFile final : public ByteOutput {
 public:
  // If another process is writing this name, the process id is added to it. A partial file that a
  // dead process left is kept as NAME.partial.old. It is no more readable than a file that it
  // replaces.
  explicit OutputFile(const std::string& path, Access access = Access::kAnyone);

  void Write(std::string_view bytes) override;
  void WriteProvisionalEnd(std::string_view bytes) override;

  // What has been written past this size stays only until the next write.
  void Rewind(uint64_t size);

  void Commit();
  // Gives it its name while it is still being written, and takes that back.
  void Show() { Rename(file_->path(), path_); }
  void Hide() { Rename(path_, file_->path()); }
  void Discard();  // A dead process's partial file gets its name back.

  const std::string& path() const { return path_; }
  uint64_t size() const { return size_; }
  // Stays readable whatever becomes of the name.
  const std::shared_ptr<File>& file() const { return file_; }

 private:
  bool TryClaim(const std::string& path, Access access);
  static void Rename(const std::string& from, const std::string& to);
  void WriteAtEnd(std::string_view bytes);
  void CutAt(uint64_t size);

  std::string path_;
  bool found_partial_ = false;
  std::shared_ptr<File> file_;
  uint64_t size_ = 0;
  std::string provisional_end_;  // The latest, even if it has been overwritten.
  bool has_provisional_end_ = false;
};

// What becomes of a dead process's partial file.
enum class Leftover : uint8_t { kKeep, kRemove };
// Makes a new file of this name, and locks it. Null if a live process has, or may have, it. Throws
// Failure.
std::unique_ptr<File> ClaimPartial(const std::string& partial, Access access, Leftover leftover);

// Absolute, since the host may change directory, and past any link, which a rename would replace.
// Throws Failure if no file can have this name, or something other than a regular file is there.
std::string ResolveOutput(const std::string& path);

// Throws Failure if no file could be made at this path, unless that is "".
void CheckFolderOf(const std::string& path);

// Renames NAME.EXT to the first free one of NAME.1.EXT, NAME.2.EXT and so on. Returns that name, or
// "" if it could not.
std::string MoveAside(const std::string& path);

// "run.stint" with "7" is "run.7.stint".
std::string WithInfix(const std::string& path, std::string_view infix);

// The first of NAME.EXT, NAME.PID.EXT, NAME.PID-1.EXT and so on for which `is_free` holds. Throws
// Failure.
std::string FirstFreeName(const std::string& path, std::string_view pid,
                          const std::function<bool(const std::string&)>& is_free);

// "run.7.stint" without 7 is "run.stint".
std::string WithoutPid(const std::string& path, uint64_t pid);

}  // namespace stint
