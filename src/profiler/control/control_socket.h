#pragma once

#include <sys/types.h>

#include <memory>
#include <string>

#include "base/os/closed_in_child.h"
#include "base/os/file.h"

namespace stint {

// The socket that this process listens on for `stint ctl`, in a folder that only its user may
// enter.
class ControlSocket {
 public:
  explicit ControlSocket(const std::string& folder);  // Throws Failure.
  ~ControlSocket();
  ControlSocket(const ControlSocket&) = delete;
  ControlSocket& operator=(const ControlSocket&) = delete;

  // Not once the host has closed its descriptor, or a cleaner has removed its name.
  bool IsReachable() const;
  // Null for another user. Throws Failure, also if nobody is waiting.
  std::unique_ptr<File> Accept() const;
  const File& file() const { return file_; }

 private:
  bool HasName() const;

  File file_;
  ClosedInChild closed_in_child_;
  ino_t inode_ = 0;  // Of its name.
};

}  // namespace stint
