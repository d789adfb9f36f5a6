#pragma once

#include <stint/detail/pass_path.h>
#include <stint/pass_profile.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

#include "base/clock_map.h"
#include "base/os/mapping.h"
#include "pass/pass_names.h"
#include "pass/pass_rows.h"

namespace stint {

// What a PassProfile holds, and the slow half of <stint/detail/pass_path.h>.
class PassTree : public detail::PassTreeHead {
 public:
  static PassTree& Of(const PassProfile& profile) {
    return static_cast<PassTree&>(detail::Internals::HeadOf(profile));
  }

  PassTree();

  void Enter(std::string_view name, detail::PassOwner owner, bool is_scope,
             detail::SourceLine where, Args args) noexcept;
  // Throws Error unless the innermost pass was entered by hand.
  void ExitByHand();
  // Closes the owner's innermost pass, which must have the name unless that is null, and those
  // inside it. False if there is none.
  bool Exit(detail::PassOwner owner, const std::string_view* name, bool failed) noexcept;
  // Closes passes, as failed, until no more than this many are open.
  void Unwind(size_t depth) noexcept;

  // Throws Error if another thread holds the tree. Each call needs one of Release().
  void Hold();
  void Release() noexcept;

  // Throws Error, with `action` in its message, if a pass is open or another thread holds the tree.
  void RequireIdle(std::string_view action) const;
  // These need an idle tree.
  PassRows Rows();
  void Clear();

  size_t depth() const { return detail::OpenPassesIn(*this); }
  const PassNames& pass_names() const { return names_; }
  uint64_t dropped() const { return dropped_; }
  uint64_t unnamed() const { return unnamed_; }  // Passes whose names there was no room for.

 private:
  struct Block {
    detail::PassNode* nodes() const { return reinterpret_cast<detail::PassNode*>(memory->data()); }

    std::unique_ptr<Mapping> memory;
    size_t size;
  };

  size_t stacked() const { return static_cast<size_t>(top - bottom); }
  bool GrowStack() noexcept;
  detail::PassNode* TakeNode() noexcept;
  void AddBlock();
  void CloseTop(bool failed) noexcept;

  std::vector<Block> blocks_;
  size_t capacity_ = 0;  // Of all the blocks.
  std::vector<detail::OpenPass> stack_;
  PassNames names_;
  detail::PassOwner hidden_owner_ = 0;  // That of the stack's top, while passes are unstacked.
  uint64_t dropped_ = 0;
  uint64_t unnamed_ = 0;
  bool is_full_ = false;

  std::atomic<const void*> holder_{nullptr};
  size_t holds_ = 0;

  std::mutex read_mutex_;  // The first reader turns ticks into nanoseconds.
  Anchor start_ = TakeAnchor();
};

}  // namespace stint
