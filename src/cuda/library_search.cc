#include "cuda/library_search.h"

#include <dlfcn.h>
#include <glob.h>
#include <link.h>
#include <sys/auxv.h>

#include <algorithm>
#include <cstdlib>

namespace stint::cuda {

FoundLibrary SearchForLibrary(const char* variable, const std::vector<std::string>& files) {
  FoundLibrary found;
  const auto open = [&found](const char* file, int mode) {
    if (found.handle != nullptr) return;
    found.handle = dlopen(file, RTLD_NOW | RTLD_LOCAL | mode);
    const char* const error = dlerror();  // NOLINT(concurrency-mt-unsafe)
    if (error != nullptr && mode == 0 && found.first_error.empty()) found.first_error = error;
  };
  const char* const chosen = secure_getenv(variable);
  found.is_users_choice = chosen != nullptr && *chosen != '\0';
  if (found.is_users_choice) {
    open(chosen, 0);
    return found;
  }
  for (const int mode : {RTLD_NOLOAD, 0}) {
    for (const std::string& file : files) open(file.c_str(), mode);
  }
  return found;
}

std::vector<std::string> LoadedLibraries() {
  std::vector<std::string> paths;
  const auto add = [](dl_phdr_info* library, size_t /*size*/, void* list) {
    static_cast<std::vector<std::string>*>(list)->emplace_back(library->dlpi_name);
    return 0;
  };
  dl_iterate_phdr(add, &paths);
  return paths;
}

std::vector<std::string> PythonPackageFolders() {
  std::vector<std::string> folders;
  if (dlsym(RTLD_DEFAULT, "Py_IsInitialized") == nullptr || getauxval(AT_SECURE) != 0) return {};
  std::vector<std::string> paths = LoadedLibraries();
  // Before any package is imported, the environment's own are found from its bin folder.
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const std::string program = reinterpret_cast<const char*>(getauxval(AT_EXECFN));
  const std::string bin = program.substr(0, program.rfind('/') + 1);
  glob_t found{};
  // NOLINTNEXTLINE(concurrency-mt-unsafe)
  if (glob((bin + "../lib/python3*/*-packages/").c_str(), 0, nullptr, &found) == 0) {
    paths.insert(paths.end(), found.gl_pathv, found.gl_pathv + found.gl_pathc);
  }
  globfree(&found);
  constexpr std::string_view kEnding = "-packages/";
  for (const std::string& path : paths) {
    const size_t at = path.find(kEnding);
    if (at == std::string::npos) continue;
    const std::string folder = path.substr(0, at + kEnding.size());
    if (std::count(folders.begin(), folders.end(), folder) == 0) folders.push_back(folder);
  }
  return folders;
}

}  // namespace stint::cuda
