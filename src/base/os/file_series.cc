#include "base/os/file_series.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "base/error.h"
#include "base/os/file.h"
#include "base/text/text.h"

namespace stint {
namespace {

bool IsBeingWritten(const std::string& path) {
  try {
    return EndsWith(path, ".partial") && File(path, O_RDONLY | O_NONBLOCK).IsLocked();
  } catch (const Failure&) {
    return false;  // It has just been finished.
  }
}

}  // namespace

FileSeries::FileSeries(const std::string& path, std::string_view word) {
  std::error_code error;
  const std::filesystem::path whole = std::filesystem::absolute(path, error);
  folder_ = whole.parent_path() / "";
  prefix_ = fmt::format("{}.{}-", whole.stem().string(), word);
  extension_ = whole.extension();
}

std::vector<std::pair<uint64_t, std::string>> FileSeries::List() const {
  constexpr size_t kMaxDigits = 18;
  std::vector<std::pair<uint64_t, std::string>> files;
  ForEachNameIn(folder_, [&](const std::string& name) {
    if (name.compare(0, prefix_.size(), prefix_) != 0) return;
    uint64_t number = 0;
    const std::string_view rest = std::string_view(name).substr(prefix_.size());
    const auto [stop, failure] =
        std::from_chars(rest.data(), rest.data() + std::min(rest.size(), kMaxDigits), number);
    const std::string_view ending(stop);
    if (failure == std::errc() && IsOwnEnding(ending)) files.emplace_back(number, folder_ + name);
  });
  std::sort(files.begin(), files.end());
  return files;
}

// Of two processes that pick one number, the second adds its id.
bool FileSeries::IsOwnEnding(std::string_view ending) const {
  if (const size_t id_end = ending.find_first_not_of("0123456789", 1);
      id_end > 1 && id_end != std::string_view::npos && ending[0] == '.') {
    ending.remove_prefix(id_end);
  }
  return ending == extension_ || ending == extension_ + ".partial";
}

std::string FileSeries::NextPath() const {
  const auto files = List();
  return fmt::format("{}{}{:06}{}", folder_, prefix_, files.empty() ? 1 : files.back().first + 1,
                     extension_);
}

bool FileSeries::IsInUse() const {
  const auto files = List();
  return std::any_of(files.begin(), files.end(),
                     [](const auto& file) { return IsBeingWritten(file.second); });
}

void FileSeries::Prune(size_t kept) const {
  const auto files = List();
  for (size_t i = 0; i + kept < files.size(); ++i) {
    if (!IsBeingWritten(files[i].second)) unlink(files[i].second.c_str());
  }
}

}  // namespace stint
