// Arguments as people read them.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "trace/model/event.h"

namespace stint {

// A value as --by shows it and --where matches it. Text has no quotes.
std::string ArgumentText(const ArgValue& value);

// A copy without the arguments that only Stint needs, and without those that `room` bytes cannot
// hold. It adds the number of the latter to `omitted`.
Arguments UsersArguments(ArgumentList args, size_t room = SIZE_MAX, size_t* omitted = nullptr);

// A scope that was open around a call.
struct OuterScope {
  std::string name;
  Arguments args;
};

// Printable, as in "id=7, rows=3; in serve (tenant=t7) > query". `around` has the outermost first.
std::string DescribeCall(const Arguments& args, const std::vector<OuterScope>& around = {});

// "query [tenant=t7]", for where the values have no columns of their own.
std::string NameWithLabels(std::string_view name, const Labels& labels);

}  // namespace stint
