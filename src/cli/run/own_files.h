#pragma once

#include <filesystem>
#include <string>

namespace stint {

// The whole path of what lies at this place from the command's folder, or "" if nothing does.
inline std::string FindOwnFile(const std::filesystem::path& from_bin) {
  std::error_code error;
  const auto bin = std::filesystem::read_symlink("/proc/self/exe", error).parent_path();
  return std::filesystem::canonical(bin / from_bin, error).string();
}

// The path of one of Stint's libraries, or "" if it was not built.
inline std::string FindOwnLibrary(const std::string& name) {
  const std::string installed = FindOwnFile(STINT_BIN_TO_LIB "/" + name);
  return installed.empty() ? FindOwnFile("../lib/" + name) : installed;
}

}  // namespace stint
