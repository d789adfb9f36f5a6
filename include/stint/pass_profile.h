// The pass tree: where a compiler's time goes, pass by nested pass.
//
//   {
//     const stint::ScopedPass optimise("optimise");
//     stint::PassProfile::EnterPass("fold");
//     Fold(module);
//     stint::PassProfile::ExitPass();
//   }
//   std::cout << stint::RenderPassProfiles();
//
// The static calls act on the tree of this thread's innermost active PassTimingInstrument, or else
// on the thread's own. While a recording runs, each pass is also a scope of type Pass and level 1.
// Names are copied. Timing a pass never throws or waits on I/O; misuse throws Error and changes
// nothing. This header compiles under -fno-exceptions -fno-rtti, and ignores STINT_DISABLE.
#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <string>
#include <vector>

#include "stint/arg.h"
#include "stint/detail/compiler.h"
#include "stint/detail/internals.h"
#include "stint/detail/pass_path.h"

namespace stint {

// One run of a pass, or several merged. Its children follow it, one deeper.
struct PassTime {
  std::string name;
  size_t depth = 0;
  int64_t duration_ns = 0;
  int64_t self_ns = 0;  // The duration, less that of its children.
  uint64_t runs = 1;
  uint64_t failures = 0;  // Runs that threw, or were still open when what enclosed them ended.
};

// Passes that are left out are summed up in one line under their parent.
struct PassRenderOptions {
  bool merge_repeats = false;  // One line for all of a parent's children that share a name.
  size_t top = 0;              // Only this many of each parent's longest children; 0 for all.
  int64_t min_ns = 0;          // Only lines that took at least this long.
  size_t max_depth = 10'000;   // Only this many levels; 0 for all. Indents grow with its square.
};

// A tree with a node for each run of a pass. Any number of threads may read one that no thread is
// adding to. Reading or clearing it while one of its passes is open throws Error.
class STINT_EXPORT PassProfile {
 public:
  // Past either of these, passes are counted as dropped, and their time is their parent's own.
  static constexpr size_t kMaxPasses = size_t{1} << 23;
  static constexpr size_t kMaxDepth = size_t{1} << 20;

  STINT_INLINE static void EnterPass(detail::PassName name) noexcept {
    detail::EnterNamedPass(name, detail::kEnteredByHand, detail::NoArgs());
  }
  // The arguments, such as {{"function", name}}, go on its scope. The tree does not keep them.
  template <size_t kCount>
  STINT_INLINE static void EnterPassWith(detail::PassName name,
                                         const Arg (&args)[kCount]) noexcept {
    detail::EnterNamedPass(name, detail::kEnteredByHand, args);
  }
  template <typename List = Args, detail::IfPassArgs<List> = 0>
  STINT_INLINE static void EnterPassWith(detail::PassName name, const List& args) noexcept {
    detail::EnterNamedPass(name, detail::kEnteredByHand, Args(args));
  }
  // Throws Error unless the innermost open pass came from EnterPass().
  STINT_INLINE static void ExitPass() {
    if (STINT_UNLIKELY(!detail::TryExitPass(*detail::current_passes, detail::kEnteredByHand))) {
      detail::ExitPassByHandInLibrary();
    }
  }
  // The tree that those act on. It is never null, and lives as long as its instrument or thread.
  static PassProfile* Current();

  ~PassProfile();
  PassProfile(const PassProfile&) = delete;
  PassProfile& operator=(const PassProfile&) = delete;

  // Depth first, in the order that they began.
  std::vector<PassTime> Passes() const;
  std::vector<PassTime> MergedPasses() const;  // As PassRenderOptions::merge_repeats.

  // A line for each pass, indented by tabs, with its duration, its self time, its share of all
  // top-level passes and its share of its parent. An empty tree logs a warning and gives "".
  //
  //   Fold: 600us [450us] (48.00%; 60.00%)
  std::string Render(const PassRenderOptions& options = {}) const;

  size_t depth() const;      // How many passes are open.
  uint64_t dropped() const;  // Passes that got no node, for want of room.
  void Clear();

 private:
  friend struct detail::Internals;

  PassProfile();

  detail::PassTreeHead* head_;  // Owned.
};

// Render() of the current tree.
inline std::string RenderPassProfiles(const PassRenderOptions& options = {}) {
  return PassProfile::Current()->Render(options);
}

// Times the rest of the block as a pass, which is marked as failed if an exception ends it. It
// must be destroyed on the thread that made it.
class ScopedPass {
 public:
  [[nodiscard]] STINT_INLINE explicit ScopedPass(detail::PassName name) noexcept {
    detail::EnterNamedPass(name, detail::OwnerAt(this), detail::NoArgs());
  }
  // The arguments, such as {{"function", name}}, go on its scope. The tree does not keep them.
  template <size_t kCount>
  [[nodiscard]] STINT_INLINE ScopedPass(detail::PassName name, const Arg (&args)[kCount]) noexcept {
    detail::EnterNamedPass(name, detail::OwnerAt(this), args);
  }
  template <typename List = Args, detail::IfPassArgs<List> = 0>
  [[nodiscard]] STINT_INLINE ScopedPass(detail::PassName name, const List& args) noexcept {
    detail::EnterNamedPass(name, detail::OwnerAt(this), Args(args));
  }
  STINT_INLINE ~ScopedPass() {
    detail::ExitOwnedPass(detail::OwnerAt(this), std::uncaught_exceptions() > exceptions_);
  }
  ScopedPass(const ScopedPass&) = delete;
  ScopedPass& operator=(const ScopedPass&) = delete;

 private:
  int exceptions_ = std::uncaught_exceptions();
};

}  // namespace stint
