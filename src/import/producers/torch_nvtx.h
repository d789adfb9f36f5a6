// Under emit_nvtx(), PyTorch puts an operator's details in the text of its range, which makes every
// call's text different: "aten::mm, seq = 7, op_id = 15, sizes = [[2, 3], [3, 4]]".
#pragma once

#include <optional>
#include <string_view>

namespace stint {

struct TorchNvtxText {
  std::string_view name;
  std::optional<std::string_view> shapes;  // "[2, 3], [3, 4]"
};

// Any other text is all name.
TorchNvtxText SplitTorchNvtxText(std::string_view text);

}  // namespace stint
