// Times the passes of LLVM's new pass manager. Link stint::llvm, and your own LLVM.
//
//   llvm::PassInstrumentationCallbacks callbacks;
//   stint::TimeLlvmPasses(callbacks);
//   llvm::PassBuilder builder(machine, {}, {}, &callbacks);
//   ...
//   passes.run(module, analyses);
//   llvm::errs() << stint::RenderPassProfiles();
//
// It compiles under -fno-exceptions -fno-rtti, as LLVM's users often do.
#pragma once

#include <llvm/ADT/Any.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Analysis/LazyCallGraph.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/IR/Function.h>
#include <llvm/IR/PassInstrumentation.h>

#include <cstdint>
#include <memory>
#include <string_view>

#include "stint/detail/llvm_pass_stack.h"
#include "stint/pass_profile.h"

namespace stint {
namespace detail {

// Null if it holds another kind of unit.
template <typename Unit>
const Unit* LlvmUnitIn(const llvm::Any& unit) {
#if LLVM_VERSION_MAJOR < 16  // Its any_cast asserts that the type is right.
  if (!llvm::any_isa<const Unit*>(unit)) return nullptr;
#endif
  const Unit* const* const held = llvm::any_cast<const Unit*>(&unit);
  return held == nullptr ? nullptr : *held;
}

// The function that a pass runs on or in, or the first of several that call each other.
inline llvm::StringRef LlvmFunctionOf(const llvm::Any& unit) {
  if (const auto* const function = LlvmUnitIn<llvm::Function>(unit)) return function->getName();
  if (const auto* const loop = LlvmUnitIn<llvm::Loop>(unit))
    return loop->getHeader()->getParent()->getName();
  if (const auto* const cycle = LlvmUnitIn<llvm::LazyCallGraph::SCC>(unit))
    return cycle->begin()->getFunction().getName();
  return {};
}

}  // namespace detail

enum class LlvmTiming : uint8_t {
  kTree,        // As PassProfile::EnterPass(): a node of the current tree, and a scope.
  kScopesOnly,  // Nothing is kept but what a running recording keeps.
};

// The callbacks own all the state, and must serve one thread at a time. Passes have the names and
// counts that -ftime-trace gives them. An analysis is part of the pass that asked for it. Scopes
// have or inherit the argument "function", with the mangled name.
inline void TimeLlvmPasses(llvm::PassInstrumentationCallbacks& callbacks,
                           LlvmTiming timing = LlvmTiming::kTree) {
  const auto stack = std::make_shared<detail::LlvmPassStack>(timing == LlvmTiming::kTree);
  callbacks.registerBeforeNonSkippedPassCallback(
      [stack](llvm::StringRef name, const llvm::Any& unit) {
        const llvm::StringRef function = detail::LlvmFunctionOf(unit);
        stack->Enter({name.data(), name.size()}, {function.data(), function.size()});
      });
  callbacks.registerAfterPassCallback(
      [stack](llvm::StringRef /*name*/, const llvm::Any& /*unit*/,
              const llvm::PreservedAnalyses& /*preserved*/) { stack->Exit(); });
  // This comes instead, after a pass that has deleted its loop or its part of the call graph.
  callbacks.registerAfterPassInvalidatedCallback(
      [stack](llvm::StringRef /*name*/, const llvm::PreservedAnalyses& /*preserved*/) {
        stack->Exit();
      });
}

}  // namespace stint
