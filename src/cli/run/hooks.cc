#include "cli/run/hooks.h"

#include <fmt/core.h>

#include <cstdlib>

#include "base/error.h"
#include "cli/output/console.h"
#include "cli/run/own_files.h"

// The command has one thread, so it may change its environment.
// NOLINTBEGIN(concurrency-mt-unsafe)

namespace stint {
namespace {

void AddToList(const char* variable, const std::string& path, bool goes_first) {
  const char* const others = std::getenv(variable);
  const std::string list = others == nullptr || *others == '\0' ? path
                           : goes_first                         ? fmt::format("{}:{}", path, others)
                                        : fmt::format("{}:{}", others, path);
  setenv(variable, list.c_str(), 1);
}

// Each of these two returns why it could not, or "".

// Python runs the sitecustomize.py in that folder as it starts.
std::string HookPython(Hooks hooks) {
#ifdef STINT_BIN_TO_PACKAGE
  const std::string folder = FindOwnFile(STINT_BIN_TO_PACKAGE "/_hooks/startup");
#else
  const std::string folder;
#endif
  if (folder.empty()) return "this Stint has no Python package";
  if (folder.find(':') != std::string::npos) return "PYTHONPATH cannot hold " + folder;
  AddToList("PYTHONPATH", folder, /*goes_first=*/true);
  const std::string wanted =
      fmt::format("{} {}", hooks.torch ? "torch" : "", hooks.python ? "python" : "");
  setenv("STINT_HOOKS", wanted.c_str(), 1);
  return "";
}

// This follows libtorch in any program.
std::string Preload() {
  const std::string library = FindOwnLibrary("libstint_preload.so");
  if (library.empty()) return "this Stint was not built as shared libraries";
  if (library.find_first_of(" :$") != std::string::npos)
    return "the loader preloads no path with a space, a colon or a $, such as " + library;
  // Last, since an allocator or a sanitizer may have to come first.
  AddToList("LD_PRELOAD", library, /*goes_first=*/false);
  return "";
}

}  // namespace

void PrepareHooks(Hooks hooks) {
  if (!hooks.torch && !hooks.python) return;
  const std::string no_python = HookPython(hooks);
  if (hooks.python && !no_python.empty()) throw Failure("--python cannot work: " + no_python);
  if (!hooks.torch) return;
  const std::string no_preload = Preload();
  if (!no_python.empty() && !no_preload.empty())
    throw Failure("--torch cannot work: " + no_preload);
  if (!no_python.empty()) Complain("--torch records no modules or workers: " + no_python);
  if (!no_preload.empty()) Complain("--torch follows only Python: " + no_preload);
}

}  // namespace stint

// NOLINTEND(concurrency-mt-unsafe)
