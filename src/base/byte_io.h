// Variable-length integers (LEB128) and strings, to and from memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace stint {

inline constexpr size_t kMaxVarintBytes = 10;

inline uint64_t ZigZag(int64_t value) {
  return static_cast<uint64_t>(value) << 1 ^ static_cast<uint64_t>(value >> 63);
}

inline char* PutVarint(char* out, uint64_t value) {
  for (; value >= 0x80; value >>= 7) *out++ = static_cast<char>(value | 0x80);
  *out++ = static_cast<char>(value);
  return out;
}

// A growing buffer that, unlike std::string, appends with one comparison and no call.
class ByteWriter {
 public:
  // Returns room for `size` bytes. Pass the end of what was written to Commit().
  char* Reserve(size_t size) {
    if (__builtin_expect(size_ + size > storage_.size(), 0)) Grow(size);
    return storage_.data() + size_;
  }
  void Commit(const char* end) { size_ = static_cast<size_t>(end - storage_.data()); }

  void Varint(uint64_t value) { Commit(PutVarint(Reserve(kMaxVarintBytes), value)); }
  void Signed(int64_t value) { Varint(ZigZag(value)); }
  void Append(std::string_view bytes) { size_ += bytes.copy(Reserve(bytes.size()), bytes.size()); }
  void String(std::string_view text) {
    Varint(text.size());
    Append(text);
  }

  size_t size() const { return size_; }
  std::string_view view() const { return {storage_.data(), size_}; }
  void Clear() { size_ = 0; }

 private:
  __attribute__((noinline)) void Grow(size_t size) { storage_.resize((size_ + size) * 3 / 2); }

  std::vector<char> storage_;
  size_t size_ = 0;
};

// The bytes do not hold what their format promises.
class MalformedData : public Failure {
 public:
  using Failure::Failure;
};

// Throws MalformedData rather than read past the end.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes)
      : next_(bytes.data()), end_(bytes.data() + bytes.size()) {}

  bool empty() const { return next_ == end_; }
  std::string_view Rest() { return Bytes(static_cast<size_t>(end_ - next_)); }

  uint64_t Varint() {
    uint64_t value = 0;
    for (unsigned shift = 0; next_ != end_ && shift < 64; shift += 7) {
      const auto byte = static_cast<uint8_t>(*next_++);
      value |= uint64_t{byte & 0x7FU} << shift;
      if (__builtin_expect(byte < 0x80, 1)) return value;
    }
    Fail("a number runs past its end");
  }

  uint64_t VarintBelow(uint64_t limit) {
    const uint64_t value = Varint();
    if (value >= limit) Fail("a number is out of range");
    return value;
  }

  int64_t NonNegative() { return static_cast<int64_t>(VarintBelow(uint64_t{1} << 63)); }

  int64_t Signed() {
    const uint64_t value = Varint();
    return static_cast<int64_t>(value >> 1 ^ (0 - (value & 1)));
  }

  std::string_view Bytes(uint64_t size) {
    if (size > static_cast<size_t>(end_ - next_)) Fail("a string runs past its end");
    next_ += size;
    return {next_ - size, size};
  }

  std::string_view String() { return Bytes(Varint()); }

  template <typename T>
  T Fixed() {
    T value;
    std::memcpy(&value, Bytes(sizeof value).data(), sizeof value);
    return value;
  }

 private:
  [[noreturn]] __attribute__((noinline)) static void Fail(const char* why) {
    throw MalformedData(why);
  }

  const char* next_;
  const char* end_;
};

}  // namespace stint
