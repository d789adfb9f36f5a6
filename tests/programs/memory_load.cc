// Records a heavy load and prints what was accounted for and how much memory it took, in KiB.
//
//   memory_load names COUNT | long_names COUNT | threads COUNT | toggles COUNT

#include <stint/profiler.h>
#include <stint/record_event.h>

#include <array>
#include <charconv>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <string>
#include <thread>

namespace {

int64_t Status(const std::string& field) {
  std::ifstream status("/proc/self/status");
  int64_t value = 0;
  for (std::string word; status >> word;) {
    if (word == field) status >> value;
  }
  return value;
}

int64_t Descriptors() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
}

void NewNames(int64_t count) {
  std::array<char, 32> name{"name "};
  for (int64_t i = 0; i < count; ++i) {
    const char* const end = std::to_chars(&name[5], name.data() + name.size(), i).ptr;
    STINT_SCOPE(std::string_view(name.data(), static_cast<size_t>(end - name.data())));
  }
}

void Toggle(int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    stint::Options options;
    options.mode = static_cast<stint::Mode>(1 + i % 3);
    options.output = i % 2 == 0 ? "toggle.stint" : "";
    std::cerr << stint::Start(options).message();
    NewNames(10);
    stint::Stop();
  }
}

void Run(const std::string& load, int64_t count) {
  if (load == "toggles") {
    Toggle(100);
    const std::array<int64_t, 3> before = {Status("VmRSS:"), Status("VmSize:"), Descriptors()};
    Toggle(count);
    std::cout << Status("VmRSS:") - before[0] << " " << Status("VmSize:") - before[1] << " "
              << Descriptors() - before[2];
    return;
  }
  const int64_t before = Status("VmRSS:");
  if (load == "names") NewNames(count);
  for (int64_t i = 0; load == "long_names" && i < count; ++i) {
    STINT_SCOPE(std::to_string(i) + std::string(2000, 'n'));
  }
  for (int64_t i = 0; load == "threads" && i < count; ++i) {
    std::thread([] { STINT_SCOPE("short-lived"); }).join();
  }
  const stint::Profile profile = stint::Stop();
  uint64_t calls = 0;
  for (const stint::ScopeStats& stats : profile.Scopes()) calls += stats.calls;
  std::cerr << profile.status().message() << profile.Save("report.txt").message();
  std::cout << calls << " " << profile.dropped() << " " << Status("VmHWM:") - before;
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  if (argc != 3) return 2;
  Run(argv[1], std::stoll(argv[2]));
  return 0;
}
