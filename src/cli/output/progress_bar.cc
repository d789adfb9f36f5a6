#include "cli/output/progress_bar.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "base/clock.h"
#include "base/os/file.h"
#include "base/text/text.h"
#include "base/text/units.h"

namespace stint {
namespace {

constexpr int64_t kFirstDrawNs = 300'000'000;  // Short work shows no bar.
constexpr int64_t kRedrawNs = 100'000'000;
constexpr std::string_view kEraseLine = "\r\x1b[K";

}  // namespace

ProgressBar::ProgressBar(std::string label, uint64_t total_bytes)
    : label_(std::move(label)),
      total_bytes_(total_bytes),
      width_(TerminalWidth(STDERR_FILENO)),
      next_draw_ns_(MonotonicNs() + kFirstDrawNs) {}

ProgressBar::~ProgressBar() {
  if (is_drawn_) WriteToDescriptor(STDERR_FILENO, kEraseLine);
}

void ProgressBar::Advance(uint64_t bytes) {
  done_bytes_ += bytes;
  if (width_ == 0 || MonotonicNs() < next_draw_ns_) return;
  next_draw_ns_ = MonotonicNs() + kRedrawNs;
  is_drawn_ = true;
  WriteToDescriptor(STDERR_FILENO, std::string(kEraseLine) + Abbreviate(Line(), width_ - 1));
}

std::string ProgressBar::Line() const {
  const std::string label = Abbreviate(Printable(label_), width_ / 3);
  if (total_bytes_ == 0) {
    return fmt::format("{} {}", label, FormatBytes(static_cast<int64_t>(done_bytes_)));
  }
  const uint64_t done = std::min(done_bytes_, total_bytes_);
  const size_t cells = width_ / 2;
  return fmt::format("{} [{:<{}}] {:3}%", label, std::string(cells * done / total_bytes_, '#'),
                     cells, 100 * done / total_bytes_);
}

}  // namespace stint
