// All tests are on the elements' bits, so one loop serves four formats, and no compiler option or
// floating-point mode can hide a NaN or turn a subnormal into a zero.

#include "instruction/element_scan.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>
#include <vector>

#include "device/memory.h"

namespace stint {
namespace {

// Elements lie side by side in 64-bit words, and no sum below carries from one into the next.
using WordPair = uint64_t __attribute__((vector_size(16)));

constexpr size_t kScanBlockBytes = 2048;  // A second pass over a block finds it in the cache.

struct ElementFormat {
  size_t bytes;
  uint64_t one;
  uint64_t fraction_mask;  // 0 for an integer.
};

ElementFormat ElementFormatOf(DataType type) {
  switch (type) {
    case DataType::kFloat:
      return {4, 0x3f800000, (1U << 23) - 1};
    case DataType::kDouble:
      return {8, 0x3ff0000000000000, (uint64_t{1} << 52) - 1};
    case DataType::kFloat16:
      return {2, 0x3c00, (1U << 10) - 1};
    case DataType::kBFloat16:
      return {2, 0x3f80, (1U << 7) - 1};
    default:
      return {SizeOf(type), 1, 0};
  }
}

// The OR of `map` over a block.
template <typename Map>
uint64_t FoldBlock(const char* block, Map map) {
  const auto at = [&](size_t offset) {
    WordPair words;
    std::memcpy(&words, block + offset, sizeof words);
    return map(words);
  };
  WordPair folded = {};
  for (size_t offset = 0; offset < kScanBlockBytes; offset += 64) {
    folded |= (at(offset) | at(offset + 16)) | (at(offset + 32) | at(offset + 48));
  }
  return folded[0] | folded[1];
}

class ElementScanner {
 public:
  explicit ElementScanner(DataType type)
      : format_(ElementFormatOf(type)),
        lowest_(UINT64_MAX / (UINT64_MAX >> (64 - 8 * format_.bytes))),
        signs_(format_.fraction_mask == 0 ? 0 : lowest_ << (8 * format_.bytes - 1)),
        fractions_(lowest_ * format_.fraction_mask) {}

  // Returns whether later elements could still change the facts.
  bool Add(const char* piece, size_t count) {
    if (seen_ == 0) facts_.all_zero = facts_.all_one = true;
    size_t rest = count * format_.bytes;
    for (; rest >= kScanBlockBytes; rest -= kScanBlockBytes, piece += kScanBlockBytes) {
      AddBlock(piece);
      if (IsSettled()) return false;
    }
    if (rest != 0) AddLastBlock(piece, rest);
    return !IsSettled();
  }

  const ElementFacts& facts() const { return facts_; }

 private:
  bool IsSettled() const {
    return !facts_.all_zero && !facts_.all_one &&
           (signs_ == 0 || std::max(facts_.first_nan, facts_.first_inf) != kNoElement);
  }

  // Padded with copies of itself, which change no fact.
  void AddLastBlock(const char* piece, size_t bytes) {
    std::array<char, kScanBlockBytes> block;
    std::memcpy(block.data(), piece, bytes);
    for (size_t filled = bytes; filled < block.size(); filled *= 2) {
      std::memcpy(block.data() + filled, block.data(), std::min(filled, block.size() - filled));
    }
    AddBlock(block.data());
  }

  void AddBlock(const char* block) {
    if (facts_.all_zero) {
      facts_.all_zero = (FoldBlock(block, [](WordPair words) { return words; }) & ~signs_) == 0;
    }
    if (facts_.all_one) {
      const uint64_t ones = lowest_ * format_.one;
      facts_.all_one = FoldBlock(block, [ones](WordPair words) { return words ^ ones; }) == 0;
    }
    // Each of these sets the sign bit of the elements that it looks for.
    const auto nan = [this](auto words) { return (words & ~signs_) + fractions_; };
    const auto non_finite = [this](auto words) {
      return (words & ~signs_) + (fractions_ + lowest_);
    };
    const auto inf = [&](auto words) { return non_finite(words) & ~nan(words); };
    if (signs_ != 0 && (FoldBlock(block, non_finite) & signs_) != 0) {
      if (facts_.first_nan == kNoElement) facts_.first_nan = FindFirst(block, nan);
      if (facts_.first_inf == kNoElement) facts_.first_inf = FindFirst(block, inf);
    }
    seen_ += kScanBlockBytes;
  }

  template <typename Mark>
  size_t FindFirst(const char* block, Mark mark) const {
    if ((FoldBlock(block, mark) & signs_) == 0) return kNoElement;
    for (size_t offset = 0;; offset += sizeof(uint64_t)) {
      uint64_t word = 0;
      std::memcpy(&word, block + offset, sizeof word);
      if (const uint64_t marks = mark(word) & signs_; marks != 0) {
        return (seen_ + offset + static_cast<size_t>(__builtin_ctzll(marks)) / 8) / format_.bytes;
      }
    }
  }

  const ElementFormat format_;
  const uint64_t lowest_;  // The lowest bit of each element in a word.
  const uint64_t signs_;   // 0 for integers, whose sign bit counts as any other.
  const uint64_t fractions_;
  size_t seen_ = 0;  // In bytes.
  ElementFacts facts_;
};

// Any other element comes back as it is.
uint64_t Marked(const ElementFormat& format, uint64_t bits, NonFiniteKinds kinds) {
  const uint64_t magnitude_mask = UINT64_MAX >> (65 - 8 * format.bytes);
  const uint64_t magnitude = bits & magnitude_mask;
  const uint64_t inf = magnitude_mask & ~format.fraction_mask;
  // One below an Inf is the largest number, which programs do write.
  if (kinds.inf && magnitude == inf) return bits - 3;
  if (!kinds.nan || magnitude <= inf) return bits;
  const uint64_t quiet = format.fraction_mask / 2 + 1;
  return (bits & ~format.fraction_mask) | quiet | (0x5555555555555555 & format.fraction_mask);
}

void WriteElements(const Tensor& tensor, const std::vector<char>& elements, void* stream) {
  MemoryOf(tensor.place())
      .CopyFromHost(tensor.raw_data(), elements.data(), elements.size(), {tensor.place(), stream});
}

}  // namespace

bool IsFloatingPoint(DataType type) { return ElementFormatOf(type).fraction_mask != 0; }

ElementFacts ScanElements(const Tensor& tensor, void* stream) {
  ElementScanner scanner(tensor.dtype());
  VisitElements(tensor, 0, tensor.size(), stream,
                [&scanner](const char* piece, size_t count) { return scanner.Add(piece, count); });
  return scanner.facts();
}

std::vector<char> CopyElements(const Tensor& tensor, void* stream) {
  const size_t width = SizeOf(tensor.dtype());
  std::vector<char> copy;
  copy.reserve(tensor.bytes());
  VisitElements(tensor, 0, tensor.size(), stream, [&](const char* piece, size_t count) {
    copy.insert(copy.end(), piece, piece + count * width);
    return true;
  });
  return copy;
}

// Unchanged elements become zeros, a block at a time, so that the one scanner serves.
ElementFacts ScanChangedElements(const Tensor& tensor, const std::vector<char>& before,
                                 void* stream) {
  const size_t width = SizeOf(tensor.dtype());
  ElementScanner scanner(tensor.dtype());
  const char* old = before.data();
  VisitElements(tensor, 0, tensor.size(), stream, [&](const char* piece, size_t count) {
    for (size_t rest = count * width; rest != 0;) {
      const size_t bytes = std::min(rest, kScanBlockBytes);
      std::array<char, kScanBlockBytes> block{};
      if (std::memcmp(piece, old, bytes) != 0) {
        for (size_t at = 0; at < bytes; at += width) {
          if (std::memcmp(piece + at, old + at, width) != 0)
            std::memcpy(&block[at], piece + at, width);
        }
      }
      if (!scanner.Add(block.data(), bytes / width)) return false;
      piece += bytes;
      old += bytes;
      rest -= bytes;
    }
    return true;
  });
  return scanner.facts();
}

std::vector<char> MarkNonFinite(const Tensor& tensor, std::vector<char> elements,
                                NonFiniteKinds kinds, void* stream) {
  const ElementFormat format = ElementFormatOf(tensor.dtype());
  for (size_t at = 0; at < elements.size(); at += format.bytes) {
    uint64_t bits = 0;
    std::memcpy(&bits, &elements[at], format.bytes);
    bits = Marked(format, bits, kinds);
    std::memcpy(&elements[at], &bits, format.bytes);
  }
  WriteElements(tensor, elements, stream);
  return elements;
}

void Unmark(const Tensor& tensor, const std::vector<char>& marked,
            const std::vector<char>& unmarked, void* stream) {
  const size_t width = SizeOf(tensor.dtype());
  std::vector<char> now = CopyElements(tensor, stream);
  for (size_t at = 0; at < now.size(); at += width) {
    if (std::memcmp(&now[at], &marked[at], width) == 0) std::memcpy(&now[at], &unmarked[at], width);
  }
  WriteElements(tensor, now, stream);
}

void VisitElements(const Tensor& tensor, size_t begin, size_t end, void* stream,
                   const std::function<bool(const char* piece, size_t count)>& visit) {
  if (begin == end) return;
  const size_t width = SizeOf(tensor.dtype());
  const auto* const data = static_cast<const char*>(tensor.raw_data());
  if (tensor.place().type == kCpu) {
    visit(data + begin * width, end - begin);
    return;
  }
  constexpr size_t kPieceBytes = size_t{4} << 20;
  static_assert(kPieceBytes % kScanBlockBytes == 0, "only a scan's last piece may be padded");
  DeviceMemory& memory = MemoryOf(tensor.place());
  const DeviceContext context{tensor.place(), stream};
  std::vector<char> piece(std::min(kPieceBytes, (end - begin) * width));
  while (begin < end) {
    const size_t count = std::min(end - begin, piece.size() / width);
    memory.CopyToHost(piece.data(), data + begin * width, count * width, context);
    if (!visit(piece.data(), count)) return;
    begin += count;
  }
}

}  // namespace stint
