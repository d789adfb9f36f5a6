#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace stint {

// The permissions of a new file, before the umask.
enum class Access : mode_t { kAnyone = 0666, kOwner = 0600 };

// An open file descriptor. Errors throw Failure, with the path and the cause.
class File {
 public:
  // Adds O_CLOEXEC to the flags.
  File(std::string path, int flags, Access access = Access::kAnyone);
  // Takes over the result of a call such as socket(), and throws with its errno if that failed.
  File(int descriptor, std::string name);
  ~File() { Close(); }
  File(const File&) = delete;
  File& operator=(const File&) = delete;

  const std::string& path() const { return path_; }
  uint64_t Size() const;  // 0 for a pipe.
  bool IsAt(const std::string& path) const;

  // Both return 0 at the end.
  size_t Read(char* buffer, size_t size) const;
  size_t ReadAt(uint64_t offset, char* buffer, size_t size) const;

  // A file size limit gives an error, not the signal that would end the host.
  void WriteAt(uint64_t offset, std::string_view bytes) const;
  void Truncate(uint64_t size) const;

  // Sets the disk's space aside, from an offset up to a size, so that writing cannot run out of it.
  void Allocate(uint64_t from, uint64_t size) const;
  // Gives a range's space back. The second does so only if the file has no name any more.
  void Release(uint64_t offset, uint64_t size) const noexcept;
  void ReleaseIfUnlinked(uint64_t offset, uint64_t size) const noexcept;

  // False if another process holds the lock. A file system without locks always grants it.
  bool TryLock() const;
  void Unlock() const;
  // Whether it is locked through another descriptor. Asking disturbs nobody.
  bool IsLocked() const;

  // Async-signal-safe.
  void Close();

  // A host may close descriptors that it does not own, and reuse their numbers.
  bool IsStillOurs() const;
  int Descriptor() const;
  // Calls `use`, which must do no harm if it is repeated. If the descriptor was closed before or
  // meanwhile, it opens and locks the file again, provided that it still has its name.
  void UseEvenIfClosed(const std::function<void()>& use);

 private:
  void Identify(std::string_view action);
  [[noreturn]] void Fail(std::string_view action, int error) const;

  std::string path_;
  std::atomic<int> descriptor_;
  dev_t device_ = 0;
  ino_t inode_ = 0;
};

// Visits nothing if the folder cannot be read. The names include "." and "..".
void ForEachNameIn(const std::string& folder, const std::function<void(const std::string&)>& visit);

// Writes to a standard stream, without SIGPIPE if its reader is gone. Returns 0 or an errno value.
int WriteToDescriptor(int descriptor, std::string_view bytes);

// The same for whatever `write` does.
void WithoutSigpipe(const std::function<void()>& write);

// What a file may allow others, if it replaces or is made from the one at this path. It allows all
// if there is none.
Access NoMoreThan(const std::string& path, Access access = Access::kAnyone);

// The columns of the terminal on this descriptor, or 0 if it is not one.
size_t TerminalWidth(int descriptor);

}  // namespace stint
