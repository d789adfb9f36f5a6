#include "import/json/text_window.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

namespace stint {
namespace {

// With counts of one byte, the compiler does 16 letters at once.
uint64_t CountNewlines(std::string_view text) {
  constexpr size_t kRun = 240;
  uint64_t total = 0;
  for (; text.size() >= kRun; text.remove_prefix(kRun)) {
    uint8_t count = 0;
    for (size_t i = 0; i < kRun; ++i) count += text[i] == '\n' ? 1 : 0;
    total += count;
  }
  return total + static_cast<uint64_t>(std::count(text.begin(), text.end(), '\n'));
}

}  // namespace

bool TextWindow::Refill(size_t size) {
  if (has_ended_) return false;
  if (begin_ != 1) {
    first_line_ = LineAt(begin_);
    dropped_ += begin_ - 1;
    std::memmove(&buffer_[1], &buffer_[begin_], end_ - begin_);
    end_ -= begin_ - 1;
    begin_ = 1;
  }
  constexpr size_t kLeastRead = size_t{64} << 10;
  const size_t limit = std::max(1 + size, end_ + kLeastRead);
  if (buffer_.size() < limit + padding_) buffer_.resize(limit + padding_);
  while (end_ <= size && !has_ended_) {
    const size_t count = input_.Read(&buffer_[end_], limit - end_);
    end_ += count;
    has_ended_ = count == 0;
  }
  return end_ > size;
}

TextWindow::Line TextWindow::LineAt(size_t position) const {
  const std::string_view before(&buffer_[1], position - 1);
  const uint64_t newlines = CountNewlines(before);
  if (newlines == 0) return first_line_;
  return {first_line_.number + newlines, dropped_ + before.rfind('\n') + 1};
}

std::string TextWindow::PlaceOf(size_t ahead) const {
  const Line line = LineAt(begin_ + ahead);
  const uint64_t byte = offset() + ahead + 1;
  return fmt::format("line {}, column {} (byte {})", line.number, byte - line.offset, byte);
}

}  // namespace stint
