#include "trace/file/generations.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <vector>

#include "base/clock.h"
#include "base/os/output_file.h"
#include "base/os/timespec.h"
#include "base/text/text.h"
#include "trace/file/file_reader.h"

namespace stint {
namespace {

namespace fs = std::filesystem;

// 0 unless it is a regular file, which can be read without waiting.
int64_t WrittenAtNs(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return 0;
  return NsOf(status.st_mtim);
}

std::string StartOf(const std::string& path) {
  std::string start(size_t{64} << 10, '\0');
  std::ifstream file(path, std::ios::binary);
  start.resize(static_cast<size_t>(file.read(start.data(), 64 << 10).gcount()));
  return start;
}

bool IsOfProcess(const std::string& path, std::string_view pid) {
  if (WrittenAtNs(path) == 0) return false;
  const std::string start = StartOf(path);
  StringInput input(start);
  if (const std::optional<file::BlockHeader> header = PeekBlockHeader(input))
    return std::to_string(header->info.pid) == pid;
  return start.find(fmt::format("\"pid\":{},", pid)) != std::string::npos;
}

// To a hundredth of a second, rounded down. An exec does not change it.
int64_t ProcessStartNs(pid_t pid) {
  std::string word;
  std::getline(std::ifstream(fmt::format("/proc/{}/stat", pid)), word);
  // It is the 20th field after the name, in ticks since the machine began.
  std::istringstream fields(word.substr(word.rfind(')') + 1));
  for (int field = 1; field < 20; ++field) fields >> word;
  int64_t ticks = 0;
  if (!(fields >> ticks)) return WallNs();
  return WallNs() - ReadClock(CLOCK_BOOTTIME) + ticks * (1'000'000'000 / sysconf(_SC_CLK_TCK));
}

bool IsJobOfClang() {
  std::string word;
  std::ifstream command("/proc/self/cmdline");
  std::getline(std::getline(command, word, '\0'), word, '\0');
  std::error_code error;
  return word == "-cc1" &&
         fs::equivalent(fmt::format("/proc/{}/exe", getppid()), "/proc/self/exe", error);
}

}  // namespace

// On the coarse clock that files' times come from.
int64_t RunStartNs() {
  static const int64_t kStartNs = ReadClock(CLOCK_REALTIME_COARSE);
  return kStartNs;
}

std::vector<std::string> WorkersFilesBeside(const std::string& path, std::string_view suffix) {
  std::vector<std::string> files;
  if (WrittenAtNs(path) == 0) return files;
  const fs::path whole = fs::absolute(path);
  const std::string prefix = whole.stem().string() + '.';
  ForEachNameIn(whole.parent_path(), [&](const std::string& name) {
    const size_t rest = name.find_first_not_of("0123456789.-", prefix.size());
    if (!StartsWith(name, prefix) || rest == std::string::npos || rest <= prefix.size() + 1 ||
        name.substr(rest - 1) != whole.extension().string().append(suffix)) {
      return;
    }
    const std::string number =
        name.substr(prefix.size(), name.find_first_of(".-", prefix.size()) - prefix.size());
    // The name alone does not show a worker's file: a user may keep run.2.stint beside run.stint.
    if (IsOfProcess(whole.parent_path() / name, number) && !IsOfProcess(path, number))
      files.push_back(fs::path(path).replace_filename(name));
  });
  std::sort(files.begin(), files.end());
  return files;
}

void RetireEarlierRun(const std::string& path) {
  if (WrittenAtNs(path) == 0) return;
  for (const std::string& file : WorkersFilesBeside(path, ".old")) unlink(file.c_str());
  for (const std::string& file : WorkersFilesBeside(path)) {
    if (WrittenAtNs(file) < RunStartNs()) std::rename(file.c_str(), (file + ".old").c_str());
  }
  std::rename(path.c_str(), (path + ".old").c_str());
}

std::string UnusedInThisRun(const std::string& path) {
  constexpr int64_t kTickNs = 10'000'000;
  // What a later recording finds may be this program's own.
  static std::atomic<bool> is_first{true};
  const std::string pid = std::to_string(getpid());
  if (!is_first.exchange(false) || WrittenAtNs(path) == 0) return path;
  const bool is_this_runs =
      IsJobOfClang()
          ? WrittenAtNs(path) > ProcessStartNs(getppid()) + kTickNs
          : WrittenAtNs(path) > ProcessStartNs(getpid()) - kTickNs && IsOfProcess(path, pid);
  if (!is_this_runs) return path;
  return FirstFreeName(path, pid, [](const std::string& name) { return WrittenAtNs(name) == 0; });
}

}  // namespace stint
