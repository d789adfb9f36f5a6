#include "render/timeline/op_arguments.h"

#include <array>

namespace stint {

Arguments OpArguments(const OpRecord& op) {
  static constexpr std::array<std::string_view, 3> kGrid = {"grid_x", "grid_y", "grid_z"};
  static constexpr std::array<std::string_view, 3> kBlock = {"block_x", "block_y", "block_z"};
  Arguments args;
  if (op.graph_node != 0) args.emplace_back("graph_node", op.graph_node);
  if (op.origin != nullptr) args.emplace_back("scope", std::string(op.origin->name));
  if (op.kind != DeviceOpKind::kKernel) {
    if (IsWork(op.kind)) args.emplace_back("bytes", op.bytes);
  } else if (op.shape.grid[0] != 0) {
    for (size_t i = 0; i < 3; ++i) args.emplace_back(kGrid[i], int64_t{op.shape.grid[i]});
    for (size_t i = 0; i < 3; ++i) args.emplace_back(kBlock[i], int64_t{op.shape.block[i]});
    args.emplace_back("registers", int64_t{op.shape.registers});
    args.emplace_back("shared_bytes", int64_t{op.shape.shared_bytes});
  }
  if (const Collective* const collective = op.collective.get()) {
    args.emplace_back("collective", collective->name);
    if (!collective->group.empty()) args.emplace_back("group", collective->group);
    if (collective->group_size != 0)
      args.emplace_back("group_size", int64_t{collective->group_size});
    if (collective->bytes != 0) args.emplace_back("bytes", collective->bytes);
  }
  return args;
}

}  // namespace stint
