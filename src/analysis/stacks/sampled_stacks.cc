#include "analysis/stacks/sampled_stacks.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

#include "base/arithmetic.h"
#include "trace/model/request.h"

namespace stint {
namespace {

// The first, which is on the heaviest path, of the scopes with each name.
std::map<uint32_t, uint32_t> FirstCallsByName(const StackTree& tree) {
  std::map<uint32_t, uint32_t> nodes;
  for (uint32_t node = 1; node < tree.nodes().size(); ++node) {
    if (tree.nodes()[node].calls != 0) nodes.emplace(tree.nodes()[node].name, node);
  }
  return nodes;
}

}  // namespace

void AddSampledFunctions(const Summary& summary, StackTree& tree) {
  const std::map<uint32_t, uint32_t> places = FirstCallsByName(tree);
  std::map<uint32_t, std::vector<SampleTotals>> by_scope;
  summary.waits_and_samples().ForEachStack([&](const SampleTotals& stack) {
    uint32_t node = StackTree::kRoot;
    for (const PathLink& link : stack.scopes) {
      // Work on a request has the request's place, unless no call of that has finished.
      const uint32_t name = tree.NameOf(link.site->name, /*may_add=*/false);
      const bool is_moved = name == 0 && IsWorkOnRequest(*link.site);
      if (link.adopts || is_moved) {
        const auto place = places.find(
            is_moved ? tree.NameOf(RequestNameOf(*link.site), /*may_add=*/false) : name);
        if (place != places.end()) node = place->second;
      } else if (node = tree.ChildOf(node, name, /*may_add=*/false); node == StackTree::kRoot) {
        return;  // No call of it has finished.
      }
    }
    by_scope[node].push_back(stack);
  });

  for (const auto& [scope, stacks] : by_scope) {
    // Samples are an estimate, and may come to more than the time that they fell in.
    double sampled_ns = 1;
    for (const SampleTotals& stack : stacks) sampled_ns += static_cast<double>(stack.ns);
    const double scale = static_cast<double>(tree[scope].self_ns) / sampled_ns;
    for (const SampleTotals& stack : stacks) {
      const int64_t ns = std::min(
          tree[scope].self_ns,
          scale >= 1 ? stack.ns
                     : static_cast<int64_t>(std::round(static_cast<double>(stack.ns) * scale)));
      if (ns == 0) continue;
      uint32_t node = scope;
      for (auto frame = stack.frames.rbegin(); frame != stack.frames.rend(); ++frame)
        node = tree.ChildOf(node, FunctionName(frame->module->name, frame->address));
      tree[scope].self_ns -= ns;
      tree[node].self_ns = SaturatingAdd(tree[node].self_ns, ns);
    }
  }
}

}  // namespace stint
