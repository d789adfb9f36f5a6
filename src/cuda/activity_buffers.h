#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <vector>

namespace stint::cuda {

// The buffers that CUPTI writes its records to. Thread-safe.
class ActivityBuffers {
 public:
  struct Buffer {
    uint8_t* data = nullptr;
    size_t size = 0;
  };
  enum class Use : uint8_t {
    kRecords,
    kSpare,  // It is past the budget, and its records are dropped.
    kOld,    // An earlier recording lent it, or another tool did.
  };

  // CUPTI before 12.9 can crash if it is refused a buffer, so it gets a small spare instead.
  void Open(size_t budget_bytes, bool may_refuse);
  void Close();

  Buffer Lend() noexcept;
  Use UseOf(const uint8_t* data);
  void TakeBack(uint8_t* data) noexcept;

  // How many that were lent since Open() have not come back.
  size_t OutCount();
  bool HasLent();  // Ever.

 private:
  std::mutex mutex_;
  bool may_refuse_ = false;
  size_t buffer_bytes_ = 0;
  size_t unmade_ = 0;
  bool has_lent_ = false;
  std::vector<uint8_t*> free_;
  std::map<const uint8_t*, Use> loans_;
};

}  // namespace stint::cuda
