#include "import/producers/torch_nvtx.h"

#include <algorithm>

namespace stint {

TorchNvtxText SplitTorchNvtxText(std::string_view text) {
  constexpr std::string_view kSizes = ", sizes = [";
  const size_t sizes = text.find(kSizes);
  TorchNvtxText parts;
  parts.name = text.substr(0, std::min({text.find(", seq = "), text.find(", stashed seq = "),
                                        text.find(", op_id = "), sizes}));
  if (sizes == std::string_view::npos) return parts;
  text.remove_prefix(sizes + kSizes.size());
  text = text.substr(0, text.find_first_not_of("[]0123456789, "));
  if (const size_t end = text.rfind(']'); end != std::string_view::npos) {
    parts.shapes = text.substr(0, end);
  }
  return parts;
}

}  // namespace stint
