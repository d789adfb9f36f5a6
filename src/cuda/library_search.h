#pragma once

#include <string>
#include <vector>

namespace stint::cuda {

struct FoundLibrary {
  void* handle = nullptr;  // Null if none could be loaded.
  bool is_users_choice = false;
  std::string first_error;
};

// Loads the file that `variable` names, and no other if it is set. Otherwise it prefers a copy that
// the process has, since two would fight over the driver, and then takes `files` in order.
FoundLibrary SearchForLibrary(const char* variable, const std::vector<std::string>& files);

// The paths of the libraries that the process has.
std::vector<std::string> LoadedLibraries();

// Where the process's Python has its packages, as far as can be seen without calling it. Empty if
// the process has no Python.
std::vector<std::string> PythonPackageFolders();

}  // namespace stint::cuda
