// Pairs LLVM's callbacks before and after a pass. Not public API.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "stint/detail/pass_path.h"

namespace stint::detail {

class LlvmPassStack {
 public:
  explicit LlvmPassStack(bool keeps_tree) : keeps_tree_(keeps_tree) {}

  // Only the outermost pass on a function gets its name as an argument. The rest inherit that.
  void Enter(std::string_view name, std::string_view function) noexcept {
    if (++depth_ >= frames_.size()) return;
    Frame& frame = frames_[depth_];
    const Frame& parent = frames_[depth_ - 1];
    frame.kind = KindOf(name, parent.kind);
    frame.function = parent.function;
    if (frame.kind == Kind::kWrapper) return;
    if (function.empty() || function.data() == parent.function) return Begin(frame, name, NoArgs());
    frame.function = function.data();
    const Arg args[] = {{"function", function}};
    Begin(frame, name, args);
  }

  void Exit() noexcept {
    if (depth_ == 0) return;  // The callbacks were added inside this pass.
    const size_t depth = depth_--;
    if (depth >= frames_.size() || frames_[depth].kind == Kind::kWrapper) return;
    if (keeps_tree_) {
      ExitOwnedPass(OwnerAt(&frames_[depth]), /*failed=*/false);
    } else {
      EndPassScope(frames_[depth].scope, /*failed=*/false);
    }
  }

 private:
  // A wrapper is the pass manager that holds a repeater's passes, or those that a loop adaptor
  // prepares its loops with. LLVM calls back for it, but does not count it as a pass in its trace.
  enum class Kind : uint8_t { kOrdinary, kRepeater, kLoopAdaptor, kWrapper };

  struct Frame {
    ScopeHandle scope;
    Kind kind = Kind::kOrdinary;
    const char* function = nullptr;  // Where LLVM keeps its name. It is only compared.
  };

  template <typename List>
  STINT_INLINE void Begin(Frame& frame, std::string_view name, const List& args) const noexcept {
    if (keeps_tree_) {
      EnterPass(*current_passes, name, OwnerAt(&frame), /*is_scope=*/true, {}, args);
    } else {
      frame.scope = BeginPassScope(name, {}, args);
    }
  }

  static bool StartsWith(std::string_view text, std::string_view prefix) noexcept {
    return text.size() >= prefix.size() && std::string_view(text.data(), prefix.size()) == prefix;
  }

  static Kind KindOf(std::string_view name, Kind parent) noexcept {
    if ((parent == Kind::kRepeater && StartsWith(name, "PassManager<")) ||
        (parent == Kind::kLoopAdaptor && StartsWith(name, "PassManager<llvm::Function"))) {
      return Kind::kWrapper;
    }
    if (name == "FunctionToLoopPassAdaptor") return Kind::kLoopAdaptor;
    if (name == "DevirtSCCRepeatedPass" || StartsWith(name, "RepeatedPass<")) {
      return Kind::kRepeater;
    }
    return Kind::kOrdinary;
  }

  bool keeps_tree_;
  size_t depth_ = 0;
  // The first is a sentinel. LLVM's own pipelines nest about ten deep; a pass past the last frame
  // counts as part of the one around it.
  std::array<Frame, 1024> frames_{};
};

}  // namespace stint::detail
