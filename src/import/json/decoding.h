// The layers between a file's bytes and its text.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/os/stream_io.h"

namespace stint {

// Lets a reader look at the first bytes of a pipe.
class PeekableInput final : public ByteInput {
 public:
  explicit PeekableInput(std::unique_ptr<ByteInput> input) : input_(std::move(input)) {}

  size_t Read(char* buffer, size_t size) override;
  bool IsCutShort() const override { return input_->IsCutShort(); }

  // The next `size` bytes or more, or all if there are fewer. They are still read afterwards.
  std::string_view Peek(size_t size);
  void Skip(size_t peeked_size) { taken_ += peeked_size; }

 private:
  std::unique_ptr<ByteInput> input_;
  std::string peeked_;
  size_t taken_ = 0;
};

// Each returns its input if that is not so encoded. Reading throws Failure, which starts with
// `name`, if the encoding is broken.
std::unique_ptr<PeekableInput> Gunzipped(std::unique_ptr<PeekableInput> input,
                                         const std::string& name);
// From UTF-16 of either order, and without a byte-order mark.
std::unique_ptr<PeekableInput> AsUtf8(std::unique_ptr<PeekableInput> input,
                                      const std::string& name);

}  // namespace stint
