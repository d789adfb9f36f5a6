#include "options/misspelling.h"

#include <algorithm>
#include <vector>

#include "base/text/text.h"
#include "options/option_table.h"

namespace stint {
namespace {

constexpr std::string_view kVariablePrefix = "stint_";

// Whether so many slips explain the difference: a letter added, dropped, changed or swapped.
// NOLINTNEXTLINE(misc-no-recursion): each level uses up a slip.
bool IsWithinSlips(std::string_view typed, std::string_view known, size_t slips) {
  const auto same = static_cast<size_t>(
      std::mismatch(typed.begin(), typed.end(), known.begin(), known.end()).first - typed.begin());
  typed.remove_prefix(same);
  known.remove_prefix(same);
  if (typed.empty() || known.empty()) return typed.size() + known.size() <= slips;
  if (slips-- == 0) return false;
  const bool is_swap =
      typed.size() > 1 && known.size() > 1 && typed[0] == known[1] && typed[1] == known[0];
  return IsWithinSlips(typed.substr(1), known, slips) ||
         IsWithinSlips(typed, known.substr(1), slips) ||
         IsWithinSlips(typed.substr(1), known.substr(1), slips) ||
         (is_swap && IsWithinSlips(typed.substr(2), known.substr(2), slips));
}

}  // namespace

std::optional<std::string> VariableMeantBy(std::string_view name) {
  if (AsciiLower(name.substr(0, kVariablePrefix.size())) != kVariablePrefix) return std::nullopt;
  std::vector<std::string> variables = {"STINT_CUPTI_LIBRARY", "STINT_CUPTI_FINALIZE",
                                        "STINT_CUBLAS_LIBRARY", "STINT_CUDNN_LIBRARY",
                                        "STINT_COMMUNICATION"};
  for (const OptionSpec& spec : AllOptions()) variables.push_back(spec.Variable());
  if (std::find(variables.begin(), variables.end(), name) != variables.end()) return std::nullopt;

  const std::string typed = AsciiLower(name.substr(kVariablePrefix.size()));
  for (const size_t slips : {0, 1, 2}) {
    for (const std::string& variable : variables) {
      const std::string known = AsciiLower(variable.substr(kVariablePrefix.size()));
      // Two slips would turn a short word into most others.
      if ((slips < 2 || known.size() > 5) && IsWithinSlips(typed, known, slips)) return variable;
    }
  }
  // STINT_OUT and STINT_OUTPUT_FILE.
  for (const std::string& variable : variables) {
    const std::string known = AsciiLower(variable.substr(kVariablePrefix.size()));
    if (typed.size() >= 3 && (StartsWith(known, typed) || StartsWith(typed, known)))
      return variable;
  }
  return std::nullopt;
}

}  // namespace stint
