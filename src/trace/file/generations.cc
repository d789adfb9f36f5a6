#include "trace/file/generations.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <vector>

#include "base/clock.h"
#include "base/text/text.h"
#include "trace/file/file_reader.h"

namespace stint {
namespace {

namespace fs = std::filesystem;

// 0 if it is not there.
int64_t WrittenAtNs(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return 0;
  return status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec;
}

std::string StartOf(const std::string& path) {
  std::string start(size_t{64} << 10, '\0');
  std::ifstream file(path, std::ios::binary);
  start.resize(static_cast<size_t>(file.read(start.data(), 64 << 10).gcount()));
  return start;
}

RecordingInfo InfoIn(std::string_view start) {
  StringInput input(start);
  const std::optional<file::BlockHeader> header = PeekBlockHeader(input);
  return header ? header->info : RecordingInfo{};
}

// The name alone does not show that: a user may keep run.2.stint beside run.stint.
bool IsWorkersFile(const std::string& path, std::string_view number, uint64_t process_key) {
  const std::string start = StartOf(path);
  const RecordingInfo info = InfoIn(start);
  if (info.pid == 0) return start.find(fmt::format("\"pid\":{},", number)) != std::string::npos;
  return std::to_string(info.pid) == number ||
         (process_key != 0 && info.process_key == process_key);
}

}  // namespace

// On the coarse clock that files' times come from.
int64_t RunStartNs() {
  static const int64_t kStartNs = [] {
    timespec now{};
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    return now.tv_sec * 1'000'000'000 + now.tv_nsec;
  }();
  return kStartNs;
}

void RetireEarlierRun(const std::string& path) {
  if (WrittenAtNs(path) == 0) return;
  std::vector<std::string> retired = {path};
  const fs::path whole = fs::absolute(path);
  const std::string prefix = whole.stem().string() + '.';
  std::error_code error;
  const uint64_t key = InfoIn(StartOf(path)).process_key;
  const uint64_t old_key = InfoIn(StartOf(path + ".old")).process_key;
  for (fs::directory_iterator entry(whole.parent_path(), error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    const size_t rest = name.find_first_not_of("0123456789.", prefix.size());
    if (!StartsWith(name, prefix) || rest == std::string::npos || rest <= prefix.size() + 1)
      continue;
    const std::string ending = name.substr(rest - 1);
    const std::string number =
        name.substr(prefix.size(), name.find('.', prefix.size()) - prefix.size());
    if (ending == whole.extension().string() + ".old") {
      if (IsWorkersFile(entry->path(), number, old_key)) unlink(entry->path().c_str());
    } else if (ending == whole.extension() && WrittenAtNs(entry->path()) < RunStartNs() &&
               IsWorkersFile(entry->path(), number, key)) {
      retired.push_back(entry->path());
    }
  }
  for (const std::string& each : retired) std::rename(each.c_str(), (each + ".old").c_str());
}

bool IsFromSameCompile(const std::string& path) {
  std::string word;
  std::ifstream command("/proc/self/cmdline");
  std::getline(std::getline(command, word, '\0'), word, '\0');
  const std::string parent = fmt::format("/proc/{}/", getppid());
  if (std::error_code error;
      word != "-cc1" || !fs::equivalent(parent + "exe", "/proc/self/exe", error))
    return false;
  // When the driver began is the 20th field after its name, in ticks since the machine did.
  std::getline(std::ifstream(parent + "stat"), word);
  std::istringstream fields(word.substr(word.rfind(')') + 1));
  for (int field = 1; field < 20; ++field) fields >> word;
  int64_t ticks = 0;
  timespec uptime{};
  if (!(fields >> ticks) || clock_gettime(CLOCK_BOOTTIME, &uptime) != 0) return false;
  const int64_t age_ns = uptime.tv_sec * 1'000'000'000 + uptime.tv_nsec -
                         (ticks + 1) * (1'000'000'000 / sysconf(_SC_CLK_TCK));
  return WrittenAtNs(path) > WallNs() - age_ns;
}

}  // namespace stint
