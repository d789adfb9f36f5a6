#include <fmt/core.h>
#include <stint/pass_profile.h>

#include "base/text/text.h"
#include "pass/pass_text.h"
#include "pass/pass_tree.h"
#include "record/warn.h"

namespace stint {
namespace {

std::vector<PassTime> ListPasses(PassTree& tree, bool merges_repeats) {
  tree.RequireIdle("read");
  const PassRows rows = merges_repeats ? MergePassRows(tree.Rows()) : tree.Rows();
  std::vector<PassTime> passes;
  passes.reserve(rows.size());
  for (const PassRow& row : rows) {
    passes.push_back({std::string(tree.pass_names()[row.name]), row.depth, row.duration_ns,
                      row.self_ns, row.runs, row.failures});
  }
  return passes;
}

}  // namespace

PassProfile::PassProfile() : head_(new PassTree) {}

PassProfile::~PassProfile() {
  PassTree::Of(*this).Unwind(0);  // Their scopes would stay open.
  delete &PassTree::Of(*this);
}

std::vector<PassTime> PassProfile::Passes() const {
  return ListPasses(PassTree::Of(*this), /*merges_repeats=*/false);
}

std::vector<PassTime> PassProfile::MergedPasses() const {
  return ListPasses(PassTree::Of(*this), /*merges_repeats=*/true);
}

std::string PassProfile::Render(const PassRenderOptions& options) const {
  PassTree& tree = PassTree::Of(*this);
  tree.RequireIdle("render");
  const PassRows rows = options.merge_repeats ? MergePassRows(tree.Rows()) : tree.Rows();
  std::string text = RenderPassRows(rows, tree.pass_names(), options);
  if (tree.dropped() != 0) {
    text += fmt::format("(incomplete: {} dropped, for lack of room)\n", tree.dropped());
  }
  if (tree.unnamed() != 0) {
    text +=
        fmt::format("(incomplete: {} named {}, for lack of room)\n", tree.unnamed(), kOtherName);
  }
  if (text.empty()) Warn("no pass has been timed, so the pass tree is empty");
  return text;
}

size_t PassProfile::depth() const { return PassTree::Of(*this).depth(); }

uint64_t PassProfile::dropped() const { return PassTree::Of(*this).dropped(); }

// NOLINTNEXTLINE(readability-make-member-function-const): the tree is this object's own.
void PassProfile::Clear() {
  PassTree::Of(*this).RequireIdle("clear");
  PassTree::Of(*this).Clear();
}

}  // namespace stint
