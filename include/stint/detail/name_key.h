// How a scope's name is found in the recording's table. Not public API.
//
// Names are matched by content, never by address, so a reused buffer or an unloaded plug-in cannot
// mislabel a scope. For a literal the compiler folds the key and its hash into constants.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "stint/detail/compiler.h"
#include "stint/event_types.h"

namespace stint::detail {

// A name's entry is at `table + ref * kNameAlignment`. Entry 0 is all zeros and matches nothing.
using NameRef = uint32_t;
inline constexpr size_t kNameAlignment = 8;
inline constexpr size_t kMaxShortName = 32;

// The text follows, padded with zeros to a multiple of 8 bytes, and to at least 8.
struct NameEntry {
  uint32_t shape;  // See NameShape().
  uint32_t index;  // Counts the table's names from 0.
};

// A name may have a tag, a number that stands for a second text: the file of a scope's line, or
// the keys of its arguments. The tag is a constant, and so far cheaper to compare than the text.
// It lies just before the entry, whose shape then has kTaggedShape.
struct NameTag {
  uint64_t value;
  NameRef text;
  uint32_t padding;
};
inline constexpr uint32_t kTaggedShape = 1U << 29;

struct NameIndex {
  const std::atomic<NameRef>* slots = nullptr;
  const char* entries = nullptr;
  uint64_t slot_mask = 0;
};

// A type and a role, packed.
STINT_INLINE constexpr uint32_t ScopeKind(TracerEventType type, EventRole role) noexcept {
  return static_cast<uint32_t>(type) | (static_cast<uint32_t>(role) & 3U) << 8;
}

STINT_INLINE constexpr uint32_t NameShape(size_t size, uint32_t kind, bool is_tagged) noexcept {
  return 1U << 30 | (is_tagged ? kTaggedShape : 0) | kind << 16 | static_cast<uint32_t>(size);
}

template <typename Word>
STINT_INLINE uint64_t LoadWord(const char* bytes) noexcept {
  Word word;
  __builtin_memcpy(&word, bytes, sizeof word);
  return word;
}

STINT_INLINE uint64_t MixWords(uint64_t a, uint64_t b) noexcept {
  const __uint128_t product =
      static_cast<__uint128_t>(a ^ 0x9e3779b97f4a7c15) * (b ^ 0xd6e8feb86659fd93);
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}

// Every byte of a short name, in up to four words that may overlap.
struct NameKey {
  uint64_t first = 0;
  uint64_t last = 0;
  uint64_t second = 0;
  uint64_t second_last = 0;

  // Reads at least 8 bytes.
  STINT_FOLDED static NameKey FromPadded(const char* text, size_t size) noexcept {
    NameKey key;
    key.first = LoadWord<uint64_t>(text);
    if (size > 8) key.last = LoadWord<uint64_t>(text + size - 8);
    if (size > 16) {
      key.second = LoadWord<uint64_t>(text + 8);
      key.second_last = LoadWord<uint64_t>(text + size - 16);
    }
    return key;
  }

  STINT_FOLDED static NameKey From(const char* text, size_t size) noexcept {
    if (size >= 8) return FromPadded(text, size);
    NameKey key;
    if (size >= 4) {
      key.first = LoadWord<uint32_t>(text) | LoadWord<uint32_t>(text + size - 4) << 8 * (size - 4);
    } else if (size > 0) {
      key.first = LoadWord<uint8_t>(text) | LoadWord<uint8_t>(text + size / 2) << 8 * (size / 2) |
                  LoadWord<uint8_t>(text + size - 1) << 8 * (size - 1);
    }
    return key;
  }

  STINT_FOLDED uint64_t Hash(uint64_t seed) const noexcept {
    return MixWords(first, last + seed) + MixWords(second_last, second);
  }

  STINT_INLINE bool operator==(const NameKey& other) const noexcept {
    return first == other.first && last == other.last && second == other.second &&
           second_last == other.second_last;
  }
};

inline constexpr size_t kDigestBytes = 2 * kMaxShortName;

// Hashes a text's size and its last kDigestBytes. It has no loop, so that it folds for a literal.
STINT_FOLDED uint64_t Digest(std::string_view text) noexcept {
  const size_t size = text.size();
  if (size <= kMaxShortName) return MixWords(NameKey::From(text.data(), size).Hash(0), size);
  const char* const end = text.data() + size;
  const char* const start = size < kDigestBytes ? text.data() : end - kDigestBytes;
  return MixWords(NameKey::FromPadded(end - kMaxShortName, kMaxShortName).Hash(0),
                  NameKey::FromPadded(start, kMaxShortName).Hash(0) + size);
}

// Where a call is written, as a tag: the line, under a digest of the file. 0 if that is not known.
struct SourceLine {
  static constexpr int kLineBits = 24;

  // As a default argument, it gives the caller's.
  STINT_FOLDED static SourceLine Here(const char* file = __builtin_FILE(),
                                      uint32_t line = __builtin_LINE()) noexcept {
    return {file, Digest({file, __builtin_strlen(file)}) << kLineBits | line % (1U << kLineBits)};
  }

  const char* file = nullptr;
  uint64_t tag = 0;
};

// Looks at the name's first slot only. False sends the caller to the library, which probes on.
STINT_FOLDED bool FindShortName(const NameIndex& index, const char* text, size_t size,
                                uint32_t kind, NameRef& ref, uint64_t tag = 0) noexcept {
  if (size > kMaxShortName) return false;
  const uint32_t shape = NameShape(size, kind, tag != 0);
  const NameKey key = NameKey::From(text, size);
  // Acquire pairs with the release in NameTable::Intern, which publishes the entry's bytes.
  ref = index.slots[key.Hash(shape + tag) & index.slot_mask].load(std::memory_order_acquire);
  const char* const entry = index.entries + size_t{ref} * kNameAlignment;
  return STINT_LIKELY(LoadWord<uint32_t>(entry) == shape) &&
         STINT_LIKELY(tag == 0 || LoadWord<uint64_t>(entry - sizeof(NameTag)) == tag) &&
         STINT_LIKELY(NameKey::FromPadded(entry + sizeof(NameEntry), size) == key);
}

}  // namespace stint::detail
