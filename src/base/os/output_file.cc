#include "base/os/output_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <utility>

#include "base/error.h"
#include "base/text/text.h"

namespace stint {

namespace fs = std::filesystem;

namespace {

bool FileSystemHasLocks(const File& file) {
  struct flock range {};
  range.l_type = F_RDLCK;
  return fcntl(file.Descriptor(), F_OFD_GETLK, &range) == 0;
}

}  // namespace

std::string ResolveOutput(const std::string& path) {
  if (path.find('\0') != std::string::npos) {
    throw Failure(fmt::format("cannot write {}: its name has a zero byte", Printable(path)));
  }
  std::error_code error;
  if (fs::exists(path, error) && !fs::is_regular_file(path, error)) {
    throw Failure(fmt::format("cannot write {}: it is not a regular file", path));
  }
  fs::path resolved = fs::absolute(path, error);
  if (!error && fs::is_symlink(resolved, error)) resolved = fs::weakly_canonical(resolved, error);
  if (resolved.empty()) throw Failure(fmt::format("cannot write {}: {}", path, error.message()));
  return resolved.string();
}

void CheckFolderOf(const std::string& path) {
  if (path.empty()) return;
  const fs::path folder = fs::path(ResolveOutput(path)).parent_path() / "";
  if (faccessat(AT_FDCWD, folder.c_str(), W_OK | X_OK, AT_EACCESS) != 0) {
    throw Failure(fmt::format("cannot create {}: {}", path, ErrnoText(errno)));
  }
}

std::string WithInfix(const std::string& path, std::string_view infix) {
  fs::path changed(path);
  return changed.replace_extension(fmt::format("{}{}", infix, changed.extension().string()));
}

std::string FirstFreeName(const std::string& path, std::string_view pid,
                          const std::function<bool(const std::string&)>& is_free) {
  if (is_free(path)) return path;
  // Processes on other hosts or in other containers may have the same id, and an exec keeps it.
  constexpr int kMaxNamesakes = 100'000;
  for (int namesake = 0; namesake < kMaxNamesakes; ++namesake) {
    std::string name = WithInfix(path, namesake == 0 ? pid : fmt::format("{}-{}", pid, namesake));
    if (is_free(name)) return name;
  }
  throw Failure(fmt::format("cannot write {}: it is in use", path));
}

std::string WithoutPid(const std::string& path, uint64_t pid) {
  const std::string digits = std::to_string(pid);
  std::string name = fs::path(path).filename();
  const size_t at = name.rfind(digits);
  if (at == std::string::npos) return path;
  const size_t dot = at != 0 && name[at - 1] == '.' ? 1 : 0;
  return fs::path(path).replace_filename(name.erase(at - dot, digits.size() + dot));
}

OutputFile::OutputFile(const std::string& path, Access access) {
  const std::string wanted = ResolveOutput(path);
  access = NoMoreThan(wanted, access);
  FirstFreeName(wanted, std::to_string(getpid()), [&](const std::string& name) {
    std::error_code error;
    return (name == wanted || !fs::exists(name, error)) && TryClaim(name, access);
  });
}

std::unique_ptr<File> ClaimPartial(const std::string& partial, Access access, Leftover leftover) {
  for (int attempt = 0; attempt < 4; ++attempt) {
    // Anyone might have a file open that was there before, so only a new one is used.
    std::error_code error;
    const bool is_new = !fs::exists(fs::symlink_status(partial, error));
    std::unique_ptr<File> file;
    try {
      file = std::make_unique<File>(partial, O_RDWR | O_CREAT | O_NOFOLLOW | (is_new ? O_EXCL : 0),
                                    access);
    } catch (const Failure&) {
      if (is_new && fs::exists(partial, error)) continue;  // Another process has just made it.
      throw;
    }
    if (!file->TryLock()) return nullptr;
    if (!file->IsAt(partial)) continue;  // Its writer renamed it between our open and our lock.
    if (is_new) return file;
    if (!FileSystemHasLocks(*file)) return nullptr;  // Nothing shows that its writer is dead.
    const bool keeps = leftover == Leftover::kKeep && file->Size() != 0;
    if ((keeps ? std::rename(partial.c_str(), (partial + ".old").c_str())
               : unlink(partial.c_str())) != 0)
      break;
  }
  return nullptr;
}

bool OutputFile::TryClaim(const std::string& path, Access access) {
  path_ = path;
  std::error_code error;
  found_partial_ = fs::file_size(path + ".partial", error) != 0 && !error;
  file_ = ClaimPartial(path + ".partial", access, Leftover::kKeep);
  return file_ != nullptr;
}

void OutputFile::Write(std::string_view bytes) {
  WriteAtEnd(bytes);
  size_ += bytes.size();
  if (std::exchange(has_provisional_end_, false)) CutAt(size_);
}

void OutputFile::WriteProvisionalEnd(std::string_view bytes) {
  WriteAtEnd(bytes);
  provisional_end_ = bytes;
  has_provisional_end_ = true;
  CutAt(size_ + bytes.size());
}

void OutputFile::Rewind(uint64_t size) {
  size_ = size;
  has_provisional_end_ = true;
}

void OutputFile::WriteAtEnd(std::string_view bytes) {
  try {
    file_->UseEvenIfClosed([&] { file_->WriteAt(size_, bytes); });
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

void OutputFile::CutAt(uint64_t size) {
  file_->UseEvenIfClosed([&] { file_->Truncate(size); });
}

void OutputFile::Rename(const std::string& from, const std::string& to) {
  if (std::rename(from.c_str(), to.c_str()) != 0)
    throw Failure(fmt::format("cannot rename {} to {}: {}", from, to, ErrnoText(errno)));
}

void OutputFile::Commit() {
  CutAt(size_);
  Show();
  file_->Unlock();
}

std::string MoveAside(const std::string& path) {
  for (int number = 1;; ++number) {
    std::string aside = WithInfix(path, std::to_string(number));
    if (access(aside.c_str(), F_OK) == 0) continue;
    // It fails if its user has taken the file away.
    return std::rename(path.c_str(), aside.c_str()) == 0 ? aside : "";
  }
}

void OutputFile::Discard() {
  const std::string& partial = file_->path();
  if (!file_->IsAt(partial)) return;
  if (!found_partial_ || std::rename((partial + ".old").c_str(), partial.c_str()) != 0)
    unlink(partial.c_str());
}

}  // namespace stint
