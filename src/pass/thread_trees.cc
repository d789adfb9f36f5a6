// Which tree a thread's passes go to: that of its innermost timing instrument, or else its own.

#include <pthread.h>
#include <stint/detail/pass_state.h>
#include <stint/pass_profile.h>

#include <algorithm>
#include <iterator>
#include <new>
#include <utility>
#include <vector>

#include "pass/pass_tree.h"

namespace stint {
namespace {

struct ActiveTree {
  std::shared_ptr<PassProfile> profile;
  size_t depth;  // When it became active.
};

struct ThreadTrees {
  PassProfile& Current() { return active.empty() ? own : *active.back().profile; }

  PassProfile own = detail::Internals::Make<PassProfile>();
  std::vector<ActiveTree> active;
};

detail::OpenPass no_open_pass{};
detail::PassTreeHead no_tree{nullptr, nullptr, &no_open_pass, &no_open_pass, &no_open_pass, {}};

// Trivial, so that they are usable however early or late in the thread's life.
STINT_THREAD_LOCAL ThreadTrees* thread_trees;
STINT_THREAD_LOCAL size_t passes_without_tree;  // Open since memory ran out.

void EndActivation(const ActiveTree& active) noexcept {
  PassTree& tree = PassTree::Of(*active.profile);
  tree.Unwind(active.depth);
  tree.Release();
}

void DeleteThreadTrees(void* /*unused*/) {
  detail::current_passes = &no_tree;
  const std::unique_ptr<ThreadTrees> trees(std::exchange(thread_trees, nullptr));
  std::for_each(trees->active.rbegin(), trees->active.rend(), &EndActivation);
}

// Not a thread_local object, since the destructor of another may still time a pass. A pthread key's
// destructor runs after all of those, and runs again if the trees have been made again.
ThreadTrees& OwnThreadTrees() {
  static pthread_key_t key;
  static const bool kHasKey = pthread_key_create(&key, &DeleteThreadTrees) == 0;
  if (thread_trees == nullptr) {
    thread_trees = new ThreadTrees;
    detail::current_passes = &PassTree::Of(thread_trees->own);
    if (kHasKey) pthread_setspecific(key, thread_trees);
  }
  return *thread_trees;
}

}  // namespace

STINT_THREAD_LOCAL detail::PassTreeHead* detail::current_passes = &no_tree;

PassProfile* PassProfile::Current() { return &OwnThreadTrees().Current(); }

void detail::EnterPassInLibrary(PassTreeHead& tree, std::string_view name, PassOwner owner,
                                bool is_scope, SourceLine where, Args args) noexcept {
  try {
    PassTree& target =
        &tree == &no_tree ? PassTree::Of(*PassProfile::Current()) : static_cast<PassTree&>(tree);
    target.Enter(name, owner, is_scope, where, args);
  } catch (const std::bad_alloc&) {
    if (owner == kEnteredByHand) ++passes_without_tree;
  }
}

void detail::ExitPassByHandInLibrary() {
  if (passes_without_tree != 0 && current_passes->top == current_passes->bottom) {
    --passes_without_tree;
    return;
  }
  PassTree::Of(*PassProfile::Current()).ExitByHand();
}

void detail::ExitOwnedPassInLibrary(PassOwner owner, bool failed) noexcept {
  if (thread_trees == nullptr) return;
  const auto exit = [&](const PassProfile& profile) {
    return PassTree::Of(profile).Exit(owner, nullptr, failed);
  };
  const std::vector<ActiveTree>& active = thread_trees->active;
  for (auto tree = active.rbegin(); tree != active.rend(); ++tree) {
    if (exit(*tree->profile)) return;
  }
  exit(thread_trees->own);
}

void detail::ClosePassesInLibrary(PassMark mark) noexcept {
  if (thread_trees == nullptr) return;
  if (mark.tree == &no_tree || mark.tree == &PassTree::Of(thread_trees->own)) {
    return PassTree::Of(thread_trees->own).Unwind(mark.depth);
  }
  for (const ActiveTree& active : thread_trees->active) {
    if (mark.tree == &PassTree::Of(*active.profile))
      return PassTree::Of(*active.profile).Unwind(mark.depth);
  }
}

bool detail::ExitNamedPass(PassTreeHead& tree, PassOwner owner, std::string_view name,
                           bool failed) noexcept {
  return static_cast<PassTree&>(tree).Exit(owner, &name, failed);
}

void detail::ActivatePassProfile(std::shared_ptr<PassProfile> profile) {
  std::vector<ActiveTree>& active = OwnThreadTrees().active;
  // Room first, so that nothing can fail once the tree is held.
  if (active.size() == active.capacity()) active.reserve(2 * active.size() + 4);
  PassTree& tree = PassTree::Of(*profile);
  tree.Hold();
  active.push_back({std::move(profile), tree.depth()});
  current_passes = &tree;
}

bool detail::DeactivatePassProfile(const PassProfile& profile) noexcept {
  if (thread_trees == nullptr) return false;
  std::vector<ActiveTree>& active = thread_trees->active;
  const auto latest = std::find_if(active.rbegin(), active.rend(), [&](const ActiveTree& tree) {
    return tree.profile.get() == &profile;
  });
  if (latest == active.rend()) return false;
  EndActivation(*latest);
  active.erase(std::next(latest).base());
  current_passes = &PassTree::Of(thread_trees->Current());
  return true;
}

}  // namespace stint
