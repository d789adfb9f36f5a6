// The inline part of the pass tree. Not public API.
//
// A tree is a list of nodes in the order that the passes began, and a stack of those still open.
// Anything unusual fails one of the checks here and goes to the library.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "stint/detail/compiler.h"
#include "stint/detail/cycle_counter.h"
#include "stint/detail/hot_path.h"
#include "stint/detail/metrics_path.h"
#include "stint/detail/name_key.h"

namespace stint::detail {

inline constexpr uint32_t kPassKind = ScopeKind(TracerEventType::Pass, EventRole::kOrdinary);
inline constexpr int kPassLevel = 1;

// Who may close a pass: ExitPass(), or the object at this address, which is even.
using PassOwner = uintptr_t;
inline constexpr PassOwner kEnteredByHand = 2;

STINT_INLINE PassOwner OwnerAt(const void* object) noexcept {
  return reinterpret_cast<PassOwner>(object);
}

// A name, and the line on which it was written. As one parameter, it leaves a function that takes
// it with one address and one argument.
struct PassName {
  template <typename T, std::enable_if_t<kIsText<T>, int> = 0>
  STINT_INLINE PassName(const T& text, SourceLine line = SourceLine::Here()) noexcept
      : view(ToView(text)), where(line) {}

  std::string_view view;
  SourceLine where;
};

// Arguments other than a braced list: Args, a container, or `{}`.
template <typename T>
using IfPassArgs = std::enable_if_t<std::is_convertible_v<const T&, Args>, int>;

struct PassNode {
  uint64_t duration;  // In ticks of the cycle counter, unless the library has flagged it.
  uint32_t name;
  uint32_t depth_and_flags;
};
static_assert(sizeof(PassNode) == 16);

struct OpenPass {
  PassOwner owner;  // Made odd to send the exit to the library.
  PassNode* node;
  uint64_t begin;
  ScopeHandle scope;
  // Set by the library, and only for an odd owner.
  ClockPointer clock;
  uint32_t name;
};

struct PassTreeHead {
  PassNode* next = nullptr;
  PassNode* limit = nullptr;
  OpenPass* bottom = nullptr;  // A sentinel with owner 0.
  OpenPass* top = nullptr;
  OpenPass* top_limit = nullptr;
  NameIndex names;
  size_t unstacked = 0;  // Open passes that the stack had no room for.
};

STINT_INLINE size_t OpenPassesIn(const PassTreeHead& tree) noexcept {
  return static_cast<size_t>(tree.top - tree.bottom) + tree.unstacked;
}

// Never null: a thread without a tree points at one that has no room.
STINT_EXPORT extern STINT_THREAD_LOCAL PassTreeHead* current_passes;

STINT_EXPORT void EnterPassInLibrary(PassTreeHead& tree, std::string_view name, PassOwner owner,
                                     bool is_scope, SourceLine where, Args args) noexcept;
STINT_EXPORT void ExitPassByHandInLibrary();
// Looks in all of this thread's trees, and does nothing if the pass has been closed already.
STINT_EXPORT void ExitOwnedPassInLibrary(PassOwner owner, bool failed) noexcept;

// `args` is NoArgs, an array or Args.
template <typename List = NoArgs, typename Now = ReadNow>
STINT_INLINE ScopeHandle BeginPassScope(std::string_view name, SourceLine where = {},
                                        const List& args = {}, Now now = {}) noexcept {
  return IsTypeRecorded(TracerEventType::Pass, kPassLevel)
             ? BeginScope(name, kPassKind, kPassLevel, now, where, args)
             : ScopeHandle{};
}

STINT_INLINE void EndPassScope(ScopeHandle scope, bool failed) noexcept {
  if (scope.token == 0) return;
  if (failed) AddScopeArgs(scope, {{"failed", true}});
  EndScope(scope);
}

// Reads the counter for a scope, and keeps the reading.
struct ReadAndKeep {
  STINT_INLINE uint64_t operator()() const noexcept { return *ticks = ReadCycleCounter(); }
  uint64_t* ticks;
};

// The clock is read relaxed: a pass that races its replacement is timed by either one throughout.
template <typename List = NoArgs>
STINT_INLINE void EnterPass(PassTreeHead& tree, std::string_view name, PassOwner owner,
                            bool is_scope, SourceLine where = {}, const List& args = {}) noexcept {
  PassNode* const node = tree.next;
  OpenPass* const parent = tree.top;
  NameRef ref = 0;
  if (STINT_UNLIKELY(node == tree.limit) || STINT_UNLIKELY(parent == tree.top_limit) ||
      STINT_UNLIKELY(sample_clock.load(std::memory_order_relaxed) != nullptr) ||
      STINT_UNLIKELY(!FindShortName(tree.names, name.data(), name.size(), kPassKind, ref))) {
    return WithArgs(
        args, [&tree, name, owner, is_scope, where ](Args all) __attribute__((always_inline)) {
          EnterPassInLibrary(tree, name, owner, is_scope, where, all);
        });
  }
  const char* const entry = tree.names.entries + size_t{ref} * kNameAlignment;
  node->name = static_cast<uint32_t>(LoadWord<uint32_t>(entry + offsetof(NameEntry, index)));
  node->depth_and_flags = static_cast<uint32_t>(parent - tree.bottom);
  tree.next = node + 1;
  OpenPass& pass = parent[1];
  tree.top = &pass;
  pass.owner = owner;
  pass.node = node;
  // The tree and the recording share two reads of the counter, instead of making four.
  uint64_t now = 0;
  pass.scope = is_scope ? BeginPassScope(name, where, args, ReadAndKeep{&now}) : ScopeHandle{};
  pass.begin = now != 0 ? now : ReadCycleCounter();
}

template <typename List>
STINT_INLINE void EnterNamedPass(PassName name, PassOwner owner, const List& args) noexcept {
  EnterPass(*current_passes, name.view, owner, /*is_scope=*/true, name.where, args);
}

// False leaves the work to the library.
STINT_INLINE bool TryExitPass(PassTreeHead& tree, PassOwner owner) noexcept {
  OpenPass* const pass = tree.top;
  if (STINT_UNLIKELY(pass->owner != owner)) return false;
  tree.top = pass - 1;
  const uint64_t now = ReadCycleCounter();
  pass->node->duration = now - pass->begin;
  if (pass->scope.token != 0) EndScope(pass->scope, JustRead{now});
  return true;
}

STINT_INLINE void ExitOwnedPass(PassOwner owner, bool failed) noexcept {
  if (STINT_UNLIKELY(failed) || STINT_UNLIKELY(!TryExitPass(*current_passes, owner))) {
    ExitOwnedPassInLibrary(owner, failed);
  }
}

}  // namespace stint::detail
