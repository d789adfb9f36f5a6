// The layers between a file's bytes and its content.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/os/stream_io.h"

namespace stint {

inline constexpr size_t kReadAheadBytes = 16;

// Lets a reader look ahead, even in a pipe.
class PeekableInput final : public ByteInput {
 public:
  explicit PeekableInput(ByteInput& borrowed) : input_(&borrowed) {}
  explicit PeekableInput(std::unique_ptr<ByteInput> input)
      : input_(input.get()), owned_(std::move(input)) {}

  size_t Read(char* buffer, size_t size) override;
  bool IsCutShort() const override { return input_->IsCutShort(); }

  // The next `size` bytes or more, or all if there are fewer. They are still read afterwards.
  // A zero byte follows them, and kReadAheadBytes from there may be read.
  std::string_view Peek(size_t size);
  void Skip(size_t peeked_size) { peeked_.remove_prefix(peeked_size); }

 private:
  ByteInput* input_;
  std::unique_ptr<ByteInput> owned_;
  std::string buffer_;
  std::string_view peeked_;  // What is unread of the buffer.
};

// Undoes gzip or zstd, and returns any other input as it is. Reading throws Failure, which starts
// with `name`, if the data is damaged.
std::unique_ptr<PeekableInput> Decompressed(std::unique_ptr<PeekableInput> input,
                                            const std::string& name);

}  // namespace stint
