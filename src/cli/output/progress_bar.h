#pragma once

#include <cstdint>
#include <string>

namespace stint {

// Shows how far long work has got, on standard error if that is a terminal, and erases itself.
class ProgressBar {
 public:
  // A total of 0 is unknown.
  ProgressBar(std::string label, uint64_t total_bytes);
  ~ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  void Advance(uint64_t bytes);

 private:
  std::string Line() const;

  std::string label_;
  uint64_t total_bytes_;
  uint64_t done_bytes_ = 0;
  size_t width_;
  int64_t next_draw_ns_;
  bool is_drawn_ = false;
};

}  // namespace stint
