#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace stint {

// Numbered files in one folder: "run.stint" with "part" is run.part-000001.stint, and so on. The
// numbers go on from those that are there, whoever wrote them.
class FileSeries {
 public:
  FileSeries(const std::string& path, std::string_view word);

  std::string NextPath() const;
  // Whether another writer has one of them open.
  bool IsInUse() const;
  // Removes all but the latest.
  void Prune(size_t kept) const;

 private:
  // Numbers and paths, oldest first. Partial files count too.
  std::vector<std::pair<uint64_t, std::string>> List() const;
  bool IsOwnEnding(std::string_view ending) const;

  std::string folder_;
  std::string prefix_;
  std::string extension_;
};

}  // namespace stint
