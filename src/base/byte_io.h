// Variable-length integers and strings, to and from memory.
//
// A varint of n bytes, n up to 8, is the little-endian number (2 * value + 1) << (n - 1). A larger
// value is a zero byte and then 8 more. With the length in the first byte, decoding needs no loop.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "stint/detail/compiler.h"

namespace stint {

inline constexpr size_t kMaxVarintBytes = 9;

inline uint64_t ZigZag(int64_t value) {
  return static_cast<uint64_t>(value) << 1 ^ static_cast<uint64_t>(value >> 63);
}

// The one byte of a value below 128.
constexpr char SmallVarint(uint64_t value) { return static_cast<char>(2 * value + 1); }

// It may write to all of the next kMaxVarintBytes.
STINT_FOLDED char* PutVarint(char* out, uint64_t value) {
  if (__builtin_expect(value < 0x80, 1)) {
    *out = SmallVarint(value);
    return out + 1;
  }
  if (__builtin_expect(value >> 56 != 0, 0)) {
    *out = 0;
    std::memcpy(out + 1, &value, sizeof value);
    return out + kMaxVarintBytes;
  }
  // The highest bit's place, divided by 7.
  const unsigned extra_bytes = static_cast<unsigned>(63 - __builtin_clzll(value)) * 37 >> 8;
  const uint64_t word = (2 * value + 1) << extra_bytes;
  std::memcpy(out, &word, sizeof word);
  return out + extra_bytes + 1;
}

// It may read all of the next kMaxVarintBytes.
inline uint64_t TakeVarint(const char*& in) {
  // A branch that is predicted lets the next read start before this one is done.
  if (const auto byte = static_cast<uint8_t>(*in); __builtin_expect(byte % 2 == 1, 1)) {
    ++in;
    return byte / 2;
  }
  uint64_t word = 0;
  std::memcpy(&word, in, sizeof word);
  if (__builtin_expect((word & 0xFF) == 0, 0)) {
    std::memcpy(&word, in + 1, sizeof word);
    in += kMaxVarintBytes;
    return word;
  }
  static constexpr std::array<uint64_t, 8> kValueMasks = {
      0x7F,        0x3FFF,        0x1FFFFF,        0xFFFFFFF,
      0x7FFFFFFFF, 0x3FFFFFFFFFF, 0x1FFFFFFFFFFFF, 0xFFFFFFFFFFFFFF};
  const auto extra_bytes = static_cast<size_t>(__builtin_ctzll(word));
  in += extra_bytes + 1;
  return word >> 1 >> extra_bytes & kValueMasks[extra_bytes];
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

  char* data() { return storage_.data(); }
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
  std::string_view Rest() { return Bytes(remaining()); }

  // For a loop that reads by itself, and then says how far it got.
  const char* next() const { return next_; }
  size_t remaining() const { return static_cast<size_t>(end_ - next_); }
  void SkipTo(const char* next) { next_ = next; }

  uint64_t Varint() {
    if (__builtin_expect(remaining() >= kMaxVarintBytes, 1)) return TakeVarint(next_);
    std::array<char, kMaxVarintBytes> padded{};
    std::copy(next_, end_, padded.begin());
    const char* after = padded.data();
    const uint64_t value = TakeVarint(after);
    Bytes(static_cast<size_t>(after - padded.data()));
    return value;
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
    if (size > remaining()) Fail("a field runs past its end");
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
