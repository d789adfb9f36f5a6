// A plug-in with the callbacks of Stint's, which do nothing. What it adds is the host's own cost.

#include <llvm/Passes/PassBuilder.h>
#include <llvm/Passes/PassPlugin.h>

extern "C" llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "empty", "1", [](llvm::PassBuilder& builder) {
            const auto nothing = [](const auto&... /*arguments*/) {};
            llvm::PassInstrumentationCallbacks& callbacks =
                *builder.getPassInstrumentationCallbacks();
            callbacks.registerBeforeNonSkippedPassCallback(nothing);
            callbacks.registerAfterPassCallback(nothing);
            callbacks.registerAfterPassInvalidatedCallback(nothing);
          }};
}
