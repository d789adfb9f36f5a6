#include "cuda/activity_buffers.h"

#include <algorithm>
#include <cstdlib>
#include <new>

namespace stint::cuda {
namespace {

constexpr size_t kPageBytes = 4096;
constexpr size_t kSpareBytes = 2 * kPageBytes;
// Each thread that calls CUDA holds one, and so does each that waits for a kernel's end.
constexpr size_t kWantedBuffers = 32;

}  // namespace

void ActivityBuffers::Open(size_t budget_bytes, bool may_refuse) {
  const std::lock_guard lock(mutex_);
  may_refuse_ = may_refuse;
  buffer_bytes_ =
      std::clamp<size_t>(budget_bytes / kWantedBuffers / kPageBytes, 4, 256) * kPageBytes;
  unmade_ = std::max<size_t>(budget_bytes / buffer_bytes_, 1);
  free_.reserve(unmade_);
}

void ActivityBuffers::Close() {
  const std::lock_guard lock(mutex_);
  for (uint8_t* data : free_) std::free(data);
  free_.clear();
  unmade_ = 0;
  for (auto& [data, use] : loans_) use = Use::kOld;
}

ActivityBuffers::Buffer ActivityBuffers::Lend() noexcept {
  const std::lock_guard lock(mutex_);
  const bool is_spare = free_.empty() && unmade_ == 0;
  if (is_spare && may_refuse_) return {};
  Buffer buffer{nullptr, is_spare ? kSpareBytes : buffer_bytes_};
  if (free_.empty()) {
    buffer.data = static_cast<uint8_t*>(std::malloc(buffer.size));
    if (buffer.data == nullptr) return {};
    if (!is_spare) --unmade_;
  } else {
    buffer.data = free_.back();
    free_.pop_back();
  }
  try {
    loans_[buffer.data] = is_spare ? Use::kSpare : Use::kRecords;
    has_lent_ = true;
    return buffer;
  } catch (const std::bad_alloc&) {
    std::free(buffer.data);
    return {};
  }
}

ActivityBuffers::Use ActivityBuffers::UseOf(const uint8_t* data) {
  const std::lock_guard lock(mutex_);
  const auto loan = loans_.find(data);
  return loan == loans_.end() ? Use::kOld : loan->second;
}

void ActivityBuffers::TakeBack(uint8_t* data) noexcept {
  const std::lock_guard lock(mutex_);
  const auto loan = loans_.extract(data);
  if (loan) loan.mapped() == Use::kRecords ? free_.push_back(data) : std::free(data);
}

size_t ActivityBuffers::OutCount() {
  const std::lock_guard lock(mutex_);
  return std::count_if(loans_.begin(), loans_.end(),
                       [](const auto& loan) { return loan.second != Use::kOld; });
}

bool ActivityBuffers::HasLent() {
  const std::lock_guard lock(mutex_);
  return has_lent_;
}

}  // namespace stint::cuda
