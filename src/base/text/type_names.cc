#include "base/text/type_names.h"

#include <algorithm>
#include <array>

#include "base/text/text.h"

namespace stint {

std::string_view TypeName(TracerEventType type) {
  static constexpr std::array<std::string_view, kTypeCount> kNames = {"Operator",
                                                                      "Dataloader",
                                                                      "ProfileStep",
                                                                      "CudaRuntime",
                                                                      "Kernel",
                                                                      "Memcpy",
                                                                      "Memset",
                                                                      "UserDefined",
                                                                      "OperatorInner",
                                                                      "Forward",
                                                                      "Backward",
                                                                      "Optimization",
                                                                      "Communication",
                                                                      "PythonOp",
                                                                      "PythonUserDefined",
                                                                      "DygraphKernelLaunch",
                                                                      "StaticKernelLaunch",
                                                                      "Pass",
                                                                      "Compile",
                                                                      "Instruction",
                                                                      "Request"};
  return kNames.at(static_cast<size_t>(type));
}

std::optional<TypeSet> ParseTypes(std::string_view text) {
  TypeSet kept = 0;
  TypeSet left_out = 0;
  for (size_t start = 0; !text.empty() && start <= text.size();) {
    const size_t comma = std::min(text.find(',', start), text.size());
    std::string_view word = Trimmed(text.substr(start, comma - start));
    start = comma + 1;
    const bool is_left_out = word.substr(0, 1) == "-";
    word.remove_prefix(is_left_out ? 1 : 0);
    size_t type = 0;
    while (AsciiLower(TypeName(static_cast<TracerEventType>(type))) != AsciiLower(word)) {
      if (++type == kTypeCount) return std::nullopt;
    }
    (is_left_out ? left_out : kept) |= TypeSet{1} << type;
  }
  return (kept == 0 ? kAllTypes : kept) & ~left_out;
}

}  // namespace stint
