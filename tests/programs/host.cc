// A host that uses gflags and glog. Its arguments, after the flags, are things to do in order.

#include <fcntl.h>
#include <gflags/gflags.h>
#include <glog/logging.h>
#include <pthread.h>
#include <stint/metrics.h>
#include <stint/profiler.h>
#include <stint/record_event.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <functional>
#include <iostream>
#include <list>
#include <map>
#include <string>
#include <thread>

namespace {

void Scopes(const std::string& name, int count) {
  for (int i = 0; i < count; ++i) STINT_SCOPE(name);
}

void SetFlag(const std::string& assignment) {
  const size_t equals = assignment.find('=');
  const std::string result = gflags::SetCommandLineOption(assignment.substr(0, equals).c_str(),
                                                          assignment.substr(equals + 1).c_str());
  if (result.empty()) std::cout << "refused\n";
}

void StartFromCode(const std::string& output) {
  stint::Options options;
  options.mode = stint::Mode::kRing;
  options.level = 1;
  if (!output.empty()) options.output = output;
  std::cout << stint::Start(options).message();
}

void StopFromCode(const std::string& /*unused*/) {
  const stint::Profile profile = stint::Stop();
  uint64_t calls = 0;
  for (const stint::ScopeStats& stats : profile.Scopes()) calls += stats.calls;
  std::cout << "accounted " << calls + profile.unfinished() + profile.dropped() << " "
            << profile.status().message() << "\n";
}

void ForkWhileBusy(const std::string& count) {
  std::atomic<bool> is_done{false};
  std::atomic<int> produced{0};
  std::list<std::thread> threads;
  for (int i = 0; i < 4; ++i) {
    threads.emplace_back([&] {
      for (; !is_done; produced += 100) {
        Scopes("parent", 100);
        std::this_thread::sleep_for(std::chrono::microseconds(100));
      }
    });
  }
  stint::RecordEvent across("across the fork");
  for (int i = 0; i < std::stoi(count); ++i) {
    const pid_t child = fork();
    if (child == 0) {
      across.End();
      Scopes("child", 1);
      std::exit(0);  // NOLINT(concurrency-mt-unsafe)
    }
    int status = 0;
    waitpid(child, &status, 0);
    if (status != 0) std::cerr << "a child failed\n";
  }
  is_done = true;
  for (std::thread& thread : threads) thread.join();
  std::cout << produced;
}

// The parent exits, and the child goes on once it has.
void CarryOnAsChild(const std::string& /*unused*/) {
  const pid_t parent = getpid();
  if (fork() != 0) std::exit(0);  // NOLINT(concurrency-mt-unsafe)
  while (getppid() == parent) std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

// As a daemon does. The next file opened takes the number that was Stint's.
void ReplaceDescriptors(const std::string& path) {
  for (int descriptor = 3; descriptor < 64; ++descriptor) close(descriptor);
  open(path.c_str(), O_RDWR | O_CREAT, 0600);
}

void RunCommand(const std::string& command) {
  std::cout << std::system(command.c_str());  // NOLINT(concurrency-mt-unsafe)
}

void Do(const std::string& action) {
  using Text = const std::string&;
  static const std::map<std::string, std::function<void(Text)>> kActions = {
      {"scope", [](Text name) { Scopes(name, 1); }},
      {"detail", [](Text name) { STINT_SCOPE(name, stint::TracerEventType::UserDefined, 2); }},
      {"many", [](Text count) { Scopes("many", std::stoi(count)); }},
      {"allocate", [](Text place) { stint::RecordMemEvent(nullptr, place, 8); }},
      {"push", [](Text name) { stint::PushEvent(name); }},
      {"pop", [](Text) { stint::PopEvent(); }},
      {"sample",
       [](Text value) {
         STINT_COUNTER("samples", 1);
         STINT_VALUE_METRIC("sample", std::stod(value));
       }},
      {"metrics", [](Text) { std::cout << stint::CreateMetricReport(); }},
      {"set", SetFlag},
      {"start", StartFromCode},
      {"stop", StopFromCode},
      {"fork", ForkWhileBusy},
      {"child", CarryOnAsChild},
      {"snapshot", [](Text) { stint::Snapshot(); }},
      {"reopen", ReplaceDescriptors},
      {"run", RunCommand},
      {"exec",
       [](Text command) { execlp("sh", "sh", "-c", ("exec " + command).c_str(), nullptr); }},
      {"chdir", [](Text path) { std::cout << chdir(path.c_str()); }},
      {"sleep",
       [](Text ms) { std::this_thread::sleep_for(std::chrono::milliseconds(std::stoi(ms))); }},
      {"kill", [](Text) { raise(SIGKILL); }},
      {"leave", [](Text) { pthread_exit(nullptr); }},
  };
  const size_t colon = std::min(action.find(':'), action.size());
  kActions.at(action.substr(0, colon))(action.substr(std::min(colon + 1, action.size())));
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  FLAGS_logtostderr = true;
  google::InitGoogleLogging(argv[0]);
  gflags::ParseCommandLineFlags(&argc, &argv, true);
  for (int i = 1; i < argc; ++i) Do(argv[i]);
  return 0;
}
