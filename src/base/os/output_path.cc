#include "base/os/output_path.h"

#include <unistd.h>

#include <array>
#include <filesystem>

#include "base/os/launcher.h"
#include "base/os/output_file.h"

namespace stint {
namespace {

bool HasCode(std::string_view pattern, char code) {
  for (size_t i = 0; i + 1 < pattern.size(); ++i) {
    if (pattern[i] == '%' && pattern[++i] == code) return true;
  }
  return false;
}

// Ranks need different names. A lock would not do: their hosts may share no locks, and one rank may
// end before another starts.
bool NeedsRankAdded(std::string_view pattern, bool is_job) {
  const std::filesystem::path folder = std::filesystem::path(pattern).parent_path();
  const bool is_device = folder == "/dev" || folder == "/dev/fd";
  return !pattern.empty() && !is_device && !HasCode(pattern, 'r') &&
         (is_job || ReadLaunchedRank().value_or(LaunchedRank{}).has_peers());
}

}  // namespace

std::string OwnRank() { return std::to_string(ReadLaunchedRank().value_or(LaunchedRank{}).index); }

std::string HostName() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::string ExpandPattern(std::string_view pattern, std::string_view pid, std::string_view rank,
                          bool is_job) {
  std::string path;
  for (size_t i = 0; i < pattern.size(); ++i) {
    const char code = pattern[i] == '%' && i + 1 < pattern.size() ? pattern[i + 1] : '\0';
    if (code == 'p') {
      path += pid;
    } else if (code == 'h') {
      path += HostName();
    } else if (code == 'r') {
      path += rank;
    } else if (code == '%') {
      path += '%';
    } else {
      path += pattern[i];
      continue;
    }
    ++i;
  }
  return NeedsRankAdded(pattern, is_job) ? WithInfix(path, "rank" + std::string(rank)) : path;
}

std::string EscapePattern(const std::string& path) {
  std::string pattern;
  for (const char letter : path) pattern.append(letter == '%' ? 2 : 1, letter);
  return pattern;
}

std::string AbsolutePattern(const std::string& pattern) {
  if (pattern.empty() || pattern.front() == '/') return pattern;
  std::error_code error;
  return EscapePattern(std::filesystem::current_path(error) / "") + pattern;
}

std::string ExpandOwnPattern(std::string_view pattern) {
  return ExpandPattern(pattern, std::to_string(getpid()), OwnRank());
}

std::string PatternForChild(const std::string& pattern) {
  return AbsolutePattern(pattern.empty() || HasCode(pattern, 'p') ? pattern
                                                                  : WithInfix(pattern, "%p"));
}

}  // namespace stint
