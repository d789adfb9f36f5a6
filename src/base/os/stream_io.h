// Where bytes go to and come from.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace stint {

class ByteOutput {
 public:
  virtual ~ByteOutput() = default;

  // Both throw Failure.
  virtual void Write(std::string_view bytes) = 0;
  // Writes an ending that the next write replaces, so that the output is valid in the meantime.
  virtual void WriteProvisionalEnd(std::string_view /*bytes*/) {}
};

// A series of files.
class PartedOutput : public ByteOutput {
 public:
  // What is written from here on goes to the next file. Throws Failure.
  virtual void NextPart() = 0;
};

class StringOutput final : public ByteOutput {
 public:
  void Write(std::string_view bytes) override { text_ += bytes; }
  std::string& text() { return text_; }

 private:
  std::string text_;
};

class ByteInput {
 public:
  virtual ~ByteInput() = default;

  // Returns 0 at the end. Throws Failure.
  virtual size_t Read(char* buffer, size_t size) = 0;
  // At the end: whether its encoding shows that more should have come.
  virtual bool IsCutShort() const { return false; }
};

// It borrows the bytes.
class StringInput final : public ByteInput {
 public:
  explicit StringInput(std::string_view bytes) : rest_(bytes) {}

  size_t Read(char* buffer, size_t size) override {
    const size_t count = rest_.copy(buffer, size);
    rest_.remove_prefix(count);
    return count;
  }

 private:
  std::string_view rest_;
};

}  // namespace stint
