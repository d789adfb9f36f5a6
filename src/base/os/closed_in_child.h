#pragma once

#include <atomic>

#include "base/os/file.h"

namespace stint {

// While one lives, the child of a fork closes the file. It would otherwise hold its parent's lock,
// or its socket.
class ClosedInChild {
 public:
  explicit ClosedInChild(File& file) noexcept;
  ~ClosedInChild();
  ClosedInChild(const ClosedInChild&) = delete;
  ClosedInChild& operator=(const ClosedInChild&) = delete;

  // For the child. Async-signal-safe.
  static void CloseAll() noexcept;

 private:
  File* file_;
  std::atomic<File*>* slot_ = nullptr;
};

}  // namespace stint
