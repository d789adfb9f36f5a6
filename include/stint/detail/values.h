// How a call's arguments are stored. Not public API.
//
// Their keys and types are in the name table, as one entry that the compiler has hashed already, so
// a call writes only a reference to that and its values: 8 bytes for a number, and for a text 2
// bytes of size and then the text.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "stint/arg.h"
#include "stint/detail/compiler.h"
#include "stint/detail/name_key.h"

namespace stint::detail {

// Calls with more than this, or with a key that is longer than kDigestBytes, store their keys too.
inline constexpr size_t kMaxValues = 16;
inline constexpr size_t kMaxValuesBytes = 2048;

// The record's first word, less its size. Its second is the keys' reference, under their count.
inline constexpr uint32_t kValuesWord = 3U << 30 | 19U << 24 | 1U << 16;
inline constexpr int kValueCountShift = 27;
inline constexpr size_t kValuesHeaderBytes = 8;

// The kind of the keys' entry. Its name has a digit for each ArgType.
inline constexpr uint32_t kKeysKind = 0x3FF;

// Stands for a call without arguments, and matches `{}`.
struct NoArgs {};

template <typename Visitor>
STINT_INLINE void ForEachArg(NoArgs /*args*/, Visitor&& /*visit*/) noexcept {}

// A braced list is gone through without a loop, so that all about its keys folds.
template <size_t kNext = 0, size_t kCount, typename Visitor>
STINT_INLINE void ForEachArg(const Arg (&args)[kCount], Visitor&& visit) noexcept {
  visit(Internals::DataOf(args[kNext]));
  if constexpr (kNext + 1 < kCount) ForEachArg<kNext + 1>(args, visit);
}

template <typename Visitor>
STINT_INLINE void ForEachArg(Args args, Visitor&& visit) noexcept {
  for (const Arg& arg : args) visit(Internals::DataOf(arg));
}

// Takes in a call's arguments one by one, and then knows what their record needs.
struct ValuesPlan {
  STINT_FOLDED void operator()(const ArgData& arg) noexcept {
    types[count++ % kMaxValues] = static_cast<char>('0' + static_cast<int>(arg.type));
    tag = MixWords(tag, Digest(arg.key)) | 1;
    has_long_key |= arg.key.size() > kDigestBytes;
    bytes += arg.type == ArgType::kString ? 2 + arg.text.size() : 8;
  }

  STINT_INLINE bool fits() const noexcept {
    return count <= kMaxValues && !has_long_key && bytes <= kMaxValuesBytes;
  }
  STINT_INLINE size_t record_bytes() const noexcept {
    return count == 0 ? 0 : kValuesHeaderBytes + (bytes + 3) / 4 * 4;
  }

  char types[kMaxValues] = {};
  size_t count = 0;
  size_t bytes = 0;
  uint64_t tag = 0;
  bool has_long_key = false;
};

template <typename Word>
STINT_INLINE void StoreAt(char* out, Word word) noexcept {
  __builtin_memcpy(out, &word, sizeof word);
}

// Words of 4 to 16 letters all take one path, so that their sizes cost no wrong guesses.
STINT_INLINE void CopyText(char* out, const char* text, size_t size) noexcept {
  if (STINT_LIKELY(size - 4 <= 12)) {
    const size_t inner = size / 8 * 4;
    __builtin_memcpy(out, text, 4);
    __builtin_memcpy(out + inner, text + inner, 4);
    __builtin_memcpy(out + size - 4 - inner, text + size - 4 - inner, 4);
    __builtin_memcpy(out + size - 4, text + size - 4, 4);
  } else if (size > 16) {
    __builtin_memcpy(out, text, size);
  } else if (size != 0) {
    out[0] = text[0];
    out[size / 2] = text[size / 2];
    out[size - 1] = text[size - 1];
  }
}

// Writes the record's header, and then each argument that it is given.
class ValuesWriter {
 public:
  STINT_INLINE ValuesWriter(char* out, const ValuesPlan& plan, NameRef keys) noexcept
      : out_(out + kValuesHeaderBytes) {
    StoreAt(out, static_cast<uint32_t>(kValuesWord + 4 + plan.bytes));
    StoreAt(out + 4, static_cast<uint32_t>(plan.count << kValueCountShift | keys));
  }

  STINT_FOLDED void operator()(const ArgData& arg) noexcept {
    if (arg.type == ArgType::kString) {
      StoreAt(out_, static_cast<uint16_t>(arg.text.size()));
      CopyText(out_ + 2, arg.text.data(), arg.text.size());
      out_ += 2 + arg.text.size();
    } else {
      StoreAt(out_, arg.bits);
      out_ += 8;
    }
  }

 private:
  char* out_;
};

}  // namespace stint::detail
