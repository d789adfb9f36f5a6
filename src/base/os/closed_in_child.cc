#include "base/os/closed_in_child.h"

#include <array>

namespace stint {
namespace {

// More than Stint ever has open: two recordings' files, the dumps, and a socket with its clients.
std::array<std::atomic<File*>, 32> files_to_close{};

}  // namespace

ClosedInChild::ClosedInChild(File& file) noexcept : file_(&file) {
  for (std::atomic<File*>& slot : files_to_close) {
    if (File* none = nullptr; slot.compare_exchange_strong(none, file_)) {
      slot_ = &slot;
      return;
    }
  }
}

ClosedInChild::~ClosedInChild() {
  if (slot_ != nullptr) slot_->compare_exchange_strong(file_, nullptr);
}

void ClosedInChild::CloseAll() noexcept {
  for (std::atomic<File*>& slot : files_to_close) {
    if (File* const file = slot.exchange(nullptr)) file->Close();
  }
}

}  // namespace stint
