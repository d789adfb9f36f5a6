#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/text/text.h"
#include "trace/chunk/chunk_layout.h"

namespace stint {

// A key, a thread's name or a place: text of bounded size that needs no heap.
class Label {
 public:
  Label() = default;
  explicit Label(std::string_view text) {
    const std::string_view kept = CutToLimit(text, bytes_.size(), bytes_.data());
    if (kept.data() != bytes_.data()) kept.copy(bytes_.data(), kept.size());
    size_ = static_cast<uint8_t>(kept.size());
  }

  std::string_view view() const { return {bytes_.data(), size_}; }

 private:
  std::array<char, chunk::kMaxLabelBytes> bytes_{};
  uint8_t size_ = 0;
};

struct ThreadIdentity {
  uint64_t id = 0;  // 0 for no thread.
  uint32_t os_id = 0;
  Label name;
};

}  // namespace stint
