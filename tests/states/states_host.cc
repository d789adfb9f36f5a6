// usage: states_host ACTION [REFUSED_CALL]
//
// Records real waits and real work. It starts recording by itself, since it may first have the
// kernel refuse a system call. Its exit status is 77 if it cannot do that.

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stint/profiler.h>
#include <stint/record_event.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <filesystem>
#include <future>
#include <iostream>
#include <map>
#include <mutex>
#include <shared_mutex>
#include <string>
#include <thread>
#include <vector>

namespace {

using namespace std::chrono_literals;

int64_t CpuMs() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1'000'000;
}

template <int kWhich>
__attribute__((noinline)) void Spin() {
  for (int i = 0; i < 20'000 + kWhich; ++i) asm volatile("");
}

void Work() {
  for (const int64_t start = CpuMs(); CpuMs() - start < 200;) {
    for (int i = 0; i < 10; ++i) {
      STINT_SCOPE("short");
      Spin<1>();
    }
  }
  STINT_SCOPE("long");
  for (const int64_t start = CpuMs(); CpuMs() - start < 200;) Spin<2>();
}

void Nap() {
  STINT_SCOPE("nap");
  std::this_thread::sleep_for(500us);
}

void Wait() {
  std::mutex mutex;
  std::shared_mutex shared;
  std::promise<void> promise;
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) return;
  std::atomic<int> waiting{0};
  std::vector<std::thread> threads;
  const auto wait_in = [&](const char* name, auto wait) {
    threads.emplace_back([&waiting, name, wait] {
      STINT_SCOPE(name);
      ++waiting;
      wait();
    });
  };
  {
    STINT_SCOPE("reload");
    const std::scoped_lock both(mutex, shared);
    wait_in("mutex", [&] { const std::lock_guard lock(mutex); });
    wait_in("shared", [&] { const std::shared_lock lock(shared); });
    wait_in("future", [&] { promise.get_future().wait(); });
    wait_in("pipe", [&] {
      if (char byte = 0; read(ends[0], &byte, 1) != 0) std::cout << "read something";
    });
    while (waiting != 4) std::this_thread::yield();
    std::thread([] {
      STINT_SCOPE("sleep");
      std::this_thread::sleep_for(700ms);
    }).join();
  }
  promise.set_value();
  close(ends[1]);
  for (std::thread& thread : threads) thread.join();
}

int CountOpen(const std::string& name) {
  int count = 0;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    std::error_code gone;
    count += std::filesystem::read_symlink(entry, gone).filename() == name ? 1 : 0;
  }
  return count;
}

// Until this thread has a descriptor of Stint's, which takes two readings soon after each other.
void NapUntilKept() {
  for (int i = 0; i < 20'000 && CountOpen("schedstat") == 0; ++i) {
    Nap();
    Nap();
  }
}

void ManyThreads() {
  constexpr int kThreads = 60;
  std::atomic<int> ready{0};
  std::promise<void> counted;
  const std::shared_future<void> go_on = counted.get_future();
  std::vector<std::thread> threads(kThreads);
  NapUntilKept();
  for (std::thread& thread : threads) {
    thread = std::thread([&] {
      for (int i = 0; i < 20; ++i) Nap();
      ++ready;
      go_on.wait();
    });
  }
  while (ready != kThreads) std::this_thread::sleep_for(1ms);
  std::cout << CountOpen("schedstat");
  counted.set_value();
  for (std::thread& thread : threads) thread.join();
  stint::Stop();
  std::cout << " " << CountOpen("schedstat");
}

void Fork() {
  NapUntilKept();
  std::cout << CountOpen("schedstat") << " " << std::flush;
  if (fork() == 0) {
    std::cout << CountOpen("schedstat") << std::flush;
    _exit(0);
  }
  wait(nullptr);
}

void ReuseDescriptors() {
  NapUntilKept();
  for (int descriptor = 3; descriptor < 64; ++descriptor) close(descriptor);
  for (int i = 0; i < 61; ++i) open("own", O_RDWR | O_CREAT, 0600);
  {
    STINT_SCOPE("after");
    for (int i = 0; i < 10; ++i) Nap();
  }
  const stint::Profile profile = stint::Stop();
  std::cout << CountOpen("own") << " " << profile.Scope("after").blocked_ns.has_value();
}

// Nothing orders the two threads, and the folder gets the number that the other's file first had.
void ListFolderBesideThread() {
  std::atomic<bool> is_done{false};
  std::thread napper([&] {
    while (!is_done) Nap();
  });
  for (int i = 0; i < 2000 && CountOpen("schedstat") == 0; ++i) std::this_thread::sleep_for(10ms);
  std::cout << (CountOpen("schedstat") != 0);
  is_done = true;
  napper.join();
}

void UseFewDescriptors() {
  NapUntilKept();
  const int first = dup(STDOUT_FILENO);
  std::cout << (dup(STDOUT_FILENO) == first + 1 && first < 8);
  const rlimit few{100, 100};
  setrlimit(RLIMIT_NOFILE, &few);
  std::thread([] {
    for (int i = 0; i < 50; ++i) Nap();
    std::cout << " " << CountOpen("schedstat");
  }).join();
}

void BeCancelled() {
  std::thread([] {
    pthread_cancel(pthread_self());
    int changes = 0;
    for (int i = 0; i < 10; ++i) {
      errno = EDOM;
      {
        STINT_SCOPE("pending");
        const timespec nap{0, 500'000};
        syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &nap, nullptr);
      }
      changes += errno == EDOM ? 0 : 1;
    }
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, nullptr);
    std::cout << "errno changed " << changes << " times";
  }).join();
}

bool Refuse(const std::string& call) {
  const std::map<std::string, uint32_t> numbers = {{"perf_event_open", SYS_perf_event_open},
                                                   {"getrusage", SYS_getrusage},
                                                   {"pread", SYS_pread64},
                                                   {"close_range", SYS_close_range}};
  std::array<sock_filter, 4> filter = {{
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, numbers.at(call), 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  }};
  const sock_fprog program{filter.size(), filter.data()};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  const std::map<std::string, void (*)()> actions = {{"work", Work},
                                                     {"nap", Nap},
                                                     {"wait", Wait},
                                                     {"threads", ManyThreads},
                                                     {"fork", Fork},
                                                     {"few", UseFewDescriptors},
                                                     {"reuse", ReuseDescriptors},
                                                     {"list", ListFolderBesideThread},
                                                     {"cancel", BeCancelled}};
  if (argc > 2 && !Refuse(argv[2])) return 77;
  stint::Options options;
  options.mode = stint::Mode::kRingAndSummary;
  options.output = "run.stint";
  if (argc < 2 || !stint::Start(options).ok()) return 2;
  actions.at(argv[1])();
  stint::Stop();
  return 0;
}
