#pragma once

#include <bitset>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace stint {

// Follows one JSON value through any number of pieces, to find its end or its first fault. That is
// what simdjson cannot do: it needs a whole document, and does not say where one went wrong.
class JsonChecker {
 public:
  static constexpr size_t kMaxDepth = 512;

  // Begins a value that lies inside `depth` others.
  void Reset(size_t depth);
  // Returns how much it took: all, unless the value has ended or the next byte is at fault.
  size_t Feed(std::string_view text);

  bool is_whole() const { return state_ == kAfterValue && depth_ == outer_depth_; }
  const std::string& fault() const { return fault_; }

 private:
  enum State : uint8_t {
    kValue,
    kValueOrEnd,
    kKey,
    kKeyOrEnd,
    kColon,
    kAfterValue,
    kInString,
    kInEscape,
    kInWord
  };

  // Each says whether it took the letter.
  bool Take(char letter);
  bool TakeInString(char letter);
  bool TakeInEscape(char letter);
  bool TakeInWord(char letter);
  bool TakeValue(char letter);
  bool TakeAfterValue(char letter);
  bool Expected(std::string_view what, char letter);

  State state_ = kValue;
  State after_string_ = kAfterValue;
  int hex_digits_left_ = 0;
  size_t outer_depth_ = 0;
  size_t depth_ = 0;
  std::bitset<kMaxDepth + 1> is_object_;  // By depth.
  std::string word_;
  std::string fault_;
};

// For a message: 'x', or byte 0x07.
std::string DescribeByte(char letter);

}  // namespace stint
