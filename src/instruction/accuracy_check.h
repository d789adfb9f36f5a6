// What the accuracy check says of one argument. `context` is the instruction's, and has no work
// left.
#pragma once

#include <stint/place.h>
#include <stint/tensor.h>

#include <string>
#include <vector>

#include "instruction/element_scan.h"

namespace stint {

// "dtype=float, shape={2}, data=[1.50000000, inf], Inf". `count` is
// --stint_self_check_accuracy_num.
std::string DescribeArgument(const Value& value, int count, const DeviceContext& context);

// Only `first_nan` and `first_inf` are of use: what cannot hold either is not read. Elements that
// are as in `before`, unless that is empty, do not count.
ElementFacts FindNonFinite(const Value& value, const DeviceContext& context,
                           const std::vector<char>& before);

// What an output held before a call. Both are empty unless that was a NaN or an Inf.
struct OldOutput {
  std::vector<char> elements;  // As the function will find them.
  std::vector<char> unmarked;  // As they were, if any have been marked.
};

// It marks a tensor's elements of these kinds, so that any write over one shows.
OldOutput PrepareOutput(const Value& value, const DeviceContext& context, NonFiniteKinds marks);
// Takes the marks off those that were not written over.
void RestoreOutput(const Value& value, const DeviceContext& context, const OldOutput& old);

}  // namespace stint
