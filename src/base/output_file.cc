#include "base/output_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <utility>

#include "base/error.h"

namespace stint {
namespace {

namespace fs = std::filesystem;

// Absolute, since the host may change directory, and past any link, which a rename would replace.
std::string Resolve(const std::string& path) {
  std::error_code error;
  fs::path resolved = fs::absolute(path, error);
  if (!error && fs::is_symlink(resolved, error)) resolved = fs::weakly_canonical(resolved, error);
  if (fs::exists(resolved, error) && !fs::is_regular_file(resolved, error)) {
    throw Failure(fmt::format("cannot write {}: it is not a regular file", path));
  }
  return resolved.empty() ? path : resolved.string();
}

}  // namespace

std::string WithInfix(const std::string& path, std::string_view infix) {
  fs::path changed(path);
  return changed.replace_extension(fmt::format("{}{}", infix, changed.extension().string()));
}

OutputFile::OutputFile(const std::string& path) {
  const std::string wanted = Resolve(path);
  if (TryClaim(wanted) || TryClaim(WithInfix(wanted, std::to_string(getpid())))) return;
  throw Failure(fmt::format("cannot write {}: it is in use", wanted));
}

bool OutputFile::TryClaim(const std::string& path) {
  const std::string partial = path + ".partial";
  for (int attempt = 0; attempt < 4; ++attempt) {
    auto file = std::make_shared<File>(partial, O_RDWR | O_CREAT | O_NOFOLLOW);
    if (!file->TryLock()) return false;
    if (!file->IsAt(partial)) continue;  // Its writer renamed it between our open and our lock.
    if (file->Size() == 0) {
      path_ = path;
      file_ = std::move(file);
      return true;
    }
    if (std::rename(partial.c_str(), (partial + ".old").c_str()) != 0) return false;
  }
  return false;
}

void OutputFile::Write(std::string_view bytes) {
  WriteAtEnd(bytes);
  size_ += bytes.size();
  if (std::exchange(has_provisional_end_, false)) file_->Truncate(size_);
}

void OutputFile::WriteProvisionalEnd(std::string_view bytes) {
  WriteAtEnd(bytes);
  provisional_end_ = bytes;
  has_provisional_end_ = true;
  file_->Truncate(size_ + bytes.size());
}

void OutputFile::WriteAtEnd(std::string_view bytes) {
  try {
    file_->WriteAt(size_, bytes);
  } catch (const Failure&) {
    try {
      // Leave a file that opens: no half-written piece, and the ending, whose space it has had.
      file_->WriteAt(size_, provisional_end_);
      file_->Truncate(size_ + provisional_end_.size());
    } catch (const Failure&) {
      // The first error names the cause.
    }
    throw;
  }
}

void OutputFile::Commit() {
  file_->Truncate(size_);
  if (std::rename(file_->path().c_str(), path_.c_str()) != 0) {
    throw Failure(
        fmt::format("cannot rename {} to {}: {}", file_->path(), path_, ErrnoText(errno)));
  }
  file_->Unlock();
}

void MoveAside(const std::string& path) {
  for (int number = 1;; ++number) {
    const std::string aside = WithInfix(path, std::to_string(number));
    if (access(aside.c_str(), F_OK) == 0) continue;
    std::rename(path.c_str(), aside.c_str());  // It fails if its user has taken the file away.
    return;
  }
}

void OutputFile::Discard() {
  if (file_->IsAt(file_->path())) unlink(file_->path().c_str());
}

}  // namespace stint
