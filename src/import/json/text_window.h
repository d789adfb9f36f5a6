#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/os/stream_io.h"

namespace stint {

// The part of a long text that is being read. One byte before it, and `padding` after it, may be
// read, and written if they are put back.
class TextWindow {
 public:
  TextWindow(ByteInput& input, size_t padding)
      : input_(input), padding_(padding), buffer_(1 + padding) {}

  char* data() { return buffer_.data() + begin_; }
  std::string_view view() const { return {buffer_.data() + begin_, end_ - begin_}; }
  uint64_t offset() const { return dropped_ + begin_ - 1; }

  // Reads until it holds `size` bytes. False if the text ends first.
  bool Fill(size_t size) { return end_ - begin_ >= size || Refill(size); }
  void Consume(size_t size) { begin_ += size; }

  // "line 3, column 14 (byte 90)", for the byte that is `ahead` in the view.
  std::string PlaceOf(size_t ahead) const;

 private:
  struct Line {
    uint64_t number = 1;
    uint64_t offset = 0;
  };

  bool Refill(size_t size);
  Line LineAt(size_t position) const;

  ByteInput& input_;
  size_t padding_;
  std::vector<char> buffer_;
  size_t begin_ = 1;
  size_t end_ = 1;
  bool has_ended_ = false;
  uint64_t dropped_ = 0;
  Line first_line_;  // That of buffer_[1].
};

}  // namespace stint
