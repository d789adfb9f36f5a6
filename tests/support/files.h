#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace stint::test {

// A directory that is removed with the object.
class TempDir {
 public:
  TempDir();
  ~TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;

  const std::string& path() const { return path_; }
  std::string operator/(std::string_view name) const { return path_ + "/" + std::string(name); }
  std::vector<std::string> Names() const;  // Sorted.

 private:
  std::string path_;
};

std::string ReadFile(const std::string& path);
void WriteFile(const std::string& path, std::string_view content);
std::vector<std::string> Lines(const std::string& text);
size_t CountOf(std::string_view part, std::string_view text);

}  // namespace stint::test
