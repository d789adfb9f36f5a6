// usage: ending_host MANNER ENDING [LATER_ENDING]
// Records 1,000 scopes on each of two threads, leaves one open, and ends. MANNER is how it treats
// signals, and ENDING is a signal's number or one of the names below.

#include <glog/logging.h>
#include <pthread.h>
#include <stint/profiler.h>
#include <stint/record_event.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <functional>
#include <map>
#include <string>
#include <thread>
#include <utility>

// NOLINTBEGIN(concurrency-mt-unsafe, bugprone-signal-handler)
namespace {

void Say(const std::string& line) { dprintf(STDOUT_FILENO, "%s\n", line.c_str()); }

void Scopes(const char* name) {
  for (int i = 0; i < 1000; ++i) STINT_SCOPE(name);
}

void HandleWith(void (*handler)(int), int flags = 0) {
  struct sigaction action {};
  struct sigaction before {};
  action.sa_handler = handler;
  action.sa_flags = flags;
  for (const int number : {SIGTERM, SIGINT, SIGHUP, SIGABRT, SIGSEGV}) {
    sigaction(number, &action, &before);
    if (before.sa_handler != SIG_DFL) Say("there was a handler");
  }
}

void Reraise(int number) {
  dprintf(STDOUT_FILENO, "handled %d\n", number);
  signal(number, SIG_DFL);
  raise(number);
}

void AwaitInAThread() {
  sigset_t requests;
  sigemptyset(&requests);
  for (const int number : {SIGTERM, SIGINT, SIGHUP}) sigaddset(&requests, number);
  pthread_sigmask(SIG_BLOCK, &requests, nullptr);
  std::thread([requests] {
    int number = 0;
    sigwait(&requests, &number);
    Say("waited for " + std::to_string(number));
    _exit(9);
  }).detach();
}

// It keeps the allocator's locks, and Stint's, taken as often as it can.
[[noreturn]] void StayBusy() {
  std::thread([] {
    usleep(20'000);
    kill(getpid(), SIGTERM);
  }).detach();
  for (size_t i = 0;; ++i) {
    STINT_SCOPE("busy");
    std::free(std::malloc(100'000 + i % 64));
  }
}

size_t Recurse(size_t depth) {     // NOLINT(misc-no-recursion)
  volatile char frame[1024] = {};  // NOLINT(modernize-avoid-c-arrays)
  return depth == SIZE_MAX ? 0 : Recurse(depth + 1) + frame[depth % sizeof frame];
}

void EndInSigsuspend() {
  sigset_t blocked;
  sigset_t before;
  sigfillset(&blocked);
  pthread_sigmask(SIG_BLOCK, &blocked, &before);
  raise(SIGTERM);
  sigsuspend(&before);
  _exit(3);
}

// Too large for the thread's cache, so that the C library checks it under its lock.
constexpr size_t kLockedBytes = 5000;

// NOLINTBEGIN(clang-analyzer-unix.Malloc)
// A collector that is inside malloc itself at the crash is past saving, and it starts up with much
// to allocate. Between its rounds it sleeps.
void AwaitSleepingThreads() {
  for (bool is_any_awake = true; is_any_awake; usleep(1000)) {
    is_any_awake = false;
    for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
      std::string stat;
      std::getline(std::ifstream(task.path() / "stat"), stat);
      is_any_awake |= std::stoi(stat) != gettid() && stat.find(") S ") == std::string::npos;
    }
  }
}

void FreeTwice() {
  AwaitSleepingThreads();
  void* volatile block = std::malloc(kLockedBytes);
  [[maybe_unused]] void* volatile neighbour = std::malloc(kLockedBytes);
  std::free(block);
  std::free(block);
}

// The C library follows the links that it keeps in a free block.
void FaultInMalloc() {
  AwaitSleepingThreads();
  // These use up any free neighbour, which the block would otherwise be merged with.
  void* volatile block = nullptr;
  for (int i = 0; i < 100; ++i) block = std::malloc(kLockedBytes);
  [[maybe_unused]] void* volatile neighbour = std::malloc(kLockedBytes);
  std::free(block);
  static_cast<volatile uint64_t*>(block)[1] = 0x0808080808080808;
  for (int i = 0; i < 100; ++i) block = std::malloc(kLockedBytes);
  std::raise(SIGKILL);  // The test has failed.
}
// NOLINTEND(clang-analyzer-unix.Malloc)

// Another thread starts the recording.
void OverflowAfterAStartElsewhere() {
  stint::Options options;
  options.output = "run.stint";
  std::thread([&options] { static_cast<void>(stint::Start(options)); }).join();
  Scopes("older");
  Recurse(0);
}

void UseOwnAlternateStack() {
  static std::array<char, 65536> memory;
  const stack_t own{memory.data(), 0, memory.size()};
  stack_t before{};
  stack_t after{};
  sigaltstack(&own, &before);
  Scopes("later");
  sigaltstack(&before, &after);
  Say(before.ss_flags == SS_DISABLE ? "it had none" : "it had one");
  Say(after.ss_sp == own.ss_sp ? "its own stayed" : "its own went");
  Recurse(0);
}

// It asks for an alternate stack and has none, so it counts on the threads' own.
void HandleWithALargeFrame() {
  HandleWith(
      [](int /*number*/) {
        volatile char frame[3 << 19];  // NOLINT(modernize-avoid-c-arrays)
        for (size_t end = sizeof frame; end != 0; end -= 512) frame[end - 1] = 1;
        static thread_local bool is_nested = false;
        if (gettid() == getpid() && !std::exchange(is_nested, true)) raise(SIGINT);
        Say("handled");
      },
      SA_ONSTACK);
  std::thread([] {
    Scopes("later");
    raise(SIGTERM);
  }).join();
  raise(SIGTERM);
  std::exit(3);
}

rlim_t AddressSpace() {
  rlim_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  return pages * static_cast<rlim_t>(getpagesize());
}

// Its next turn is then up to a quarter of a second away.
void AwaitCollectorsRest() {
  const auto first_line = [](const std::filesystem::path& path) {
    std::string line;
    std::getline(std::ifstream(path), line);
    return line;
  };
  for (int tries = std::getenv("STINT_MODE") == nullptr ? 0 : 5000; tries > 0; --tries) {
    for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
      if (first_line(task.path() / "stat").find("(stint-collector) S") != std::string::npos) return;
    }
    usleep(1000);
  }
}

// Returns the limit that there was.
rlimit UseUpMemory() {
  AwaitCollectorsRest();  // It cannot survive losing a shared heap in the middle of a turn.
  rlimit before{};
  getrlimit(RLIMIT_AS, &before);
  const rlimit limit{AddressSpace() + (rlim_t{8} << 20), before.rlim_max};
  setrlimit(RLIMIT_AS, &limit);
  [[maybe_unused]] static void* volatile block = nullptr;
  for (size_t size = size_t{1} << 20; size >= 16; size /= 2) {
    do block = std::malloc(size);
    while (block != nullptr);
  }
  return before;
}

void ExitWithNoMemoryLeft() {
  UseUpMemory();
  std::exit(3);
}

void ExitAfterATimeWithoutMemory() {
  const rlimit before = UseUpMemory();
  usleep(300'000);  // The collector wakes at least once.
  setrlimit(RLIMIT_AS, &before);
  std::exit(3);
}

// Says how many KiB of address space a small thread takes, which never allocates. It is the
// median, because Stint's own threads each take a heap, at moments of their own.
void MeasureSmallThreads() {
  constexpr int kThreads = 16;
  static std::atomic<int> done{0};
  const auto life = [](void* /*unused*/) -> void* {
    stint::SetThreadName("small");
    Scopes("small");
    for (int depth = 0; depth < 200; ++depth) stint::PushEvent("deep");
    for (++done;;) pause();
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, size_t{128} << 10);
  std::array<int64_t, kThreads> taken{};
  for (int i = 0; i < kThreads; ++i) {
    const rlim_t before = AddressSpace();
    pthread_t thread{};
    pthread_create(&thread, &attributes, life, nullptr);
    while (done == i) usleep(100);
    taken.at(i) = static_cast<int64_t>(AddressSpace() - before);
  }
  std::sort(taken.begin(), taken.end());
  Say(std::to_string(taken[kThreads / 2] >> 10));
  _exit(0);
}

// Runs `second` once `first`, on another thread, is waiting for the output. The clock holds that
// output back until `second` has had time to end the process.
void EndTwice(const std::function<void()>& first, const std::function<void()>& second) {
  static std::atomic<pid_t> first_thread{0};
  static std::atomic<bool> has_second_begun{false};
  stint::Options options;
  options.output = "run.stint";
  options.clock = []() -> int64_t {
    if (first_thread != 0 && !has_second_begun) {
      while (!has_second_begun) usleep(100);
      usleep(50'000);
    }
    return 1;
  };
  static_cast<void>(stint::Start(options));
  Scopes("main");
  std::thread([&first] {
    first_thread = gettid();
    first();
  }).detach();
  while (first_thread == 0) usleep(100);
  const std::string path = "/proc/self/task/" + std::to_string(first_thread) + "/stat";
  for (std::string stat; stat.find(") S ") == std::string::npos; usleep(100))
    std::getline(std::ifstream(path), stat);
  has_second_begun = true;
  second();
}

void (*volatile exit_pointer)(int) = &_Exit;

using Table = std::map<std::string, std::function<void()>>;

const Table& Manners() {
  static const Table kManners = {
      {"plain", [] {}},
      {"glog", [] { google::InstallFailureSignalHandler(); }},
      {"reraises", [] { HandleWith(&Reraise); }},
      {"once", [] { HandleWith([](int number) { raise(number); }, SA_RESETHAND); }},
      {"exits", [] { HandleWith([](int /*number*/) { std::exit(7); }); }},
      {"quits", [] { HandleWith([](int /*number*/) { _exit(8); }); }},
      {"waits", AwaitInAThread},
  };
  return kManners;
}

const Table& Endings() {
  static const Table kEndings = {
      {"abort", [] { std::abort(); }},
      {"fault",
       [] {
         *static_cast<volatile char*>(mmap(nullptr, 1, 0, MAP_PRIVATE | MAP_ANON, -1, 0)) = 0;
       }},
      {"overflow", [] { Recurse(0); }},
      {"older_overflow", OverflowAfterAStartElsewhere},
      {"large_handler", HandleWithALargeFrame},
      {"no_memory", &ExitWithNoMemoryLeft},
      {"no_memory_awhile", &ExitAfterATimeWithoutMemory},
      {"small_threads", MeasureSmallThreads},
      {"exit", [] { std::exit(0); }},
      {"raise", [] { raise(SIGTERM); }},
      {"outside",
       [] {
         siginfo_t from_init{};
         from_init.si_code = SI_QUEUE;
         from_init.si_pid = 1;
         syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), SIGTERM, &from_init);
       }},
      {"own_stack", UseOwnAlternateStack},
      {"double_free", FreeTwice},
      {"bad_heap", FaultInMalloc},
      {"_exit", [] { _exit(3); }},
      {"quick_exit", [] { std::quick_exit(4); }},
      {"exec", [] { execlp("sh", "sh", "-c", "echo replaced; exit 5", nullptr); }},
      {"failed_exec",
       [] {
         execl("/no/such/program", "program", nullptr);
         Say(std::to_string(errno));
         Scopes("later");
         std::exit(6);
       }},
      {"daemon", [] { _exit(daemon(1, 1)); }},
      {"ignored", [] { _exit(kill(getpid(), SIGTERM) + 3); }},
      {"busy", StayBusy},
      {"sigsuspend", EndInSigsuspend},
      {"pointer", [] { exit_pointer(3); }},
      {"address",
       [] {
         exit_pointer = &_exit;  // With -fno-pie, this gives the program a stub for it.
         exit_pointer(3);
       }},
      {"survived_abort",
       [] {
         signal(SIGABRT, [](int /*number*/) {});
         raise(SIGABRT);
         Scopes("later");
         std::exit(3);
       }},
      {"race",
       [] {
         std::thread([] { raise(SIGTERM); }).detach();
         usleep(static_cast<useconds_t>(getpid() % 10 * 100));
         std::exit(0);
       }},
  };
  return kEndings;
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  FLAGS_logtostderr = true;
  google::InitGoogleLogging(argv[0]);
  Manners().at(argv[1])();
  if (argc > 3) EndTwice(Endings().at(argv[2]), Endings().at(argv[3]));
  std::atomic<bool> has_recorded{false};
  std::thread([&has_recorded] {
    Scopes("other");
    has_recorded = true;
    for (;;) pause();
  }).detach();
  Scopes("main");
  stint::PushEvent("open");
  while (!has_recorded) usleep(100);
  const auto ending = Endings().find(argv[2]);
  ending != Endings().end() ? ending->second()
                            : static_cast<void>(kill(getpid(), std::stoi(argv[2])));
  for (;;) pause();
}
// NOLINTEND(concurrency-mt-unsafe, bugprone-signal-handler)
