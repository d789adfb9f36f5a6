// Reads a tensor's elements, wherever they are. The work that writes them must have finished.
#pragma once

#include <stint/tensor.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

namespace stint {

inline constexpr size_t kNoElement = SIZE_MAX;

struct ElementFacts {
  size_t first_nan = kNoElement;
  size_t first_inf = kNoElement;
  bool all_zero = false;  // Neither holds for an empty tensor.
  bool all_one = false;
};

bool IsFloatingPoint(DataType type);

// A device's tensor is copied on `stream`.
ElementFacts ScanElements(const Tensor& tensor, void* stream);

std::vector<char> CopyElements(const Tensor& tensor, void* stream);

// Finds `first_nan` and `first_inf` among the elements whose bits differ from those in `before`,
// which CopyElements() gave for this floating-point tensor.
ElementFacts ScanChangedElements(const Tensor& tensor, const std::vector<char>& before,
                                 void* stream);

struct NonFiniteKinds {
  bool nan;
  bool inf;
};

// A value that is written over itself changes no bits. So in a floating-point tensor, this gives
// each NaN a payload that no arithmetic makes, and turns each Inf into a number just short of the
// largest, which compares much as the Inf did. It returns the new elements.
std::vector<char> MarkNonFinite(const Tensor& tensor, std::vector<char> elements,
                                NonFiniteKinds kinds, void* stream);
// Puts back the elements that are still as they were marked.
void Unmark(const Tensor& tensor, const std::vector<char>& marked,
            const std::vector<char>& unmarked, void* stream);

// Hands over elements [begin, end) in host memory, a bounded piece at a time, while `visit` returns
// true.
void VisitElements(const Tensor& tensor, size_t begin, size_t end, void* stream,
                   const std::function<bool(const char* piece, size_t count)>& visit);

}  // namespace stint
