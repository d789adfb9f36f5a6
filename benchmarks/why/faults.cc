#include "why/faults.h"

#include <sched.h>
#include <semaphore.h>
#include <stint/record_event.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <future>
#include <mutex>
#include <shared_mutex>
#include <system_error>
#include <thread>

#include "measure.h"

namespace stint::bench {
namespace {

constexpr int64_t kStallUs = 3000;

void Nap(int64_t us) { std::this_thread::sleep_for(std::chrono::microseconds(us)); }

void Require(bool has_worked, const char* call) {
  if (!has_worked) throw std::system_error(errno, std::generic_category(), call);
}

// A thread that runs its task each time that it is asked.
class Helper {
 public:
  explicit Helper(std::function<void()> task) {
    sem_init(&asked_, 0, 0);
    thread_ = std::thread([this, task = std::move(task)] {
      for (;;) {
        if (sem_wait(&asked_) != 0) continue;
        if (is_ending_) return;
        task();
      }
    });
  }
  Helper(const Helper&) = delete;
  Helper& operator=(const Helper&) = delete;
  ~Helper() {
    is_ending_ = true;
    Ask();
    thread_.join();
    sem_destroy(&asked_);
  }

  void Ask() { sem_post(&asked_); }
  pthread_t handle() { return thread_.native_handle(); }

 private:
  sem_t asked_{};
  std::atomic<bool> is_ending_ = false;
  std::thread thread_;
};

// A thread that runs its task by the clock, about once in seventy calls, whatever they are doing.
class Timer {
 public:
  explicit Timer(std::function<void()> task)
      : thread_([this, task = std::move(task)] {
          while (!is_ending_) {
            Nap(12'000);
            task();
          }
        }) {}
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer() {
    is_ending_ = true;
    thread_.join();
  }

  pthread_t handle() { return thread_.native_handle(); }

 private:
  std::atomic<bool> is_ending_ = false;
  std::thread thread_;
};

class SlowTenant final : public Fault {
  bool PicksTheTenant() const override { return true; }
  void Work(bool hits, std::mt19937& /*random*/) override {
    STINT_SCOPE("authorize");
    Burn(hits ? kStallUs : 10);
  }
};

class LargeBody final : public Fault {
  void Work(bool hits, std::mt19937& random) override {
    const auto bytes = static_cast<int64_t>(hits ? 150'000 + random() % 300'000 : random() % 4000);
    STINT_SCOPE("checksum", {{"bytes", bytes}});
    Burn(bytes / 100);
  }
};

class HardInput final : public Fault {
  void Work(bool hits, std::mt19937& /*random*/) override {
    STINT_SCOPE("decode");
    Burn(hits ? kStallUs : 20);
  }
};

class RebuiltRanking final : public Fault {
  void Work(bool hits, std::mt19937& random) override {
    if (!hits) return;
    STINT_SCOPE("rebuild ranking");
    std::generate(scores_.begin(), scores_.end(), std::ref(random));
    std::sort(scores_.begin(), scores_.end());
  }

  std::vector<uint64_t> scores_ = std::vector<uint64_t>(40'000);
};

class QueryForEachRow final : public Fault {
  void Work(bool hits, std::mt19937& /*random*/) override {
    STINT_SCOPE("load rows");
    for (int row = 0; row < (hits ? 150 : 1); ++row) {
      STINT_SCOPE("query", {{"row", row}});
      Burn(5);
      STINT_SCOPE("scan");
      Burn(15);
    }
  }
};

class LongProbeChain final : public Fault {
  void Work(bool hits, std::mt19937& random) override {
    for (uint64_t left = hits ? 300 + random() % 600 : 1 + random() % 5; left > 0; --left) {
      STINT_SCOPE("probe");
      Burn(4);
    }
  }
};

class ReloadUnderMutex final : public Fault {
  void Work(bool /*hits*/, std::mt19937& /*random*/) override {
    STINT_SCOPE("look up");
    const std::lock_guard lock(mutex_);
  }

  std::mutex mutex_;
  Timer reloader_{[this] {
    STINT_SCOPE("reload index");
    const std::lock_guard lock(mutex_);
    Nap(kStallUs);
  }};
};

class WriterAmongReaders final : public Fault {
  void Work(bool /*hits*/, std::mt19937& /*random*/) override {
    STINT_SCOPE("read settings");
    const std::shared_lock lock(mutex_);
  }

  std::shared_mutex mutex_;
  Timer writer_{[this] {
    STINT_SCOPE("save settings");
    const std::unique_lock lock(mutex_);
    Nap(kStallUs);
  }};
};

// The two ends of a pipe or of a pair of sockets.
struct Ends {
  explicit Ends(bool are_sockets) {
    Require((are_sockets ? socketpair(AF_UNIX, SOCK_STREAM, 0, of.data()) : pipe(of.data())) == 0,
            "pipe or socketpair");
  }
  Ends(const Ends&) = delete;
  Ends& operator=(const Ends&) = delete;
  ~Ends() {
    for (const int end : of) close(end);
  }

  std::array<int, 2> of{};
};

class SlowBackend final : public Fault {
  void Work(bool hits, std::mt19937& /*random*/) override {
    STINT_SCOPE("fetch");
    hits ? backend_.Ask() : Answer();
    char answer = 0;
    Require(recv(sockets_.of[0], &answer, 1, 0) == 1, "recv");
  }
  void Answer() { Require(send(sockets_.of[1], "a", 1, 0) == 1, "send"); }

  Ends sockets_{true};
  Helper backend_{[this] {
    Nap(kStallUs);
    Answer();
  }};
};

class FullLogPipe final : public Fault {
  void Work(bool hits, std::mt19937& /*random*/) override {
    if (!hits) return;
    STINT_SCOPE("write log");
    reader_.Ask();
    Require(write(pipe_.of[1], text_.data(), text_.size()) > 0, "write");
  }

  Ends pipe_{false};
  std::string text_ = std::string(70'000, 'x');  // More than a pipe holds.
  Helper reader_{[this] {
    Nap(kStallUs);
    std::string buffer = text_;
    for (size_t left = buffer.size(); left > 0;) {
      const ssize_t count = read(pipe_.of[0], buffer.data(), left);
      Require(count > 0, "read");
      left -= static_cast<size_t>(count);
    }
  }};
};

class Backoff final : public Fault {
  void Work(bool hits, std::mt19937& /*random*/) override {
    STINT_SCOPE("connect");
    Burn(10);
    if (hits) Nap(kStallUs);
  }
};

class Throttle final : public Fault {
  void Work(bool hits, std::mt19937& /*random*/) override {
    if (!hits) return;
    STINT_SCOPE("throttle");
    for (int poll = 0; poll < 6; ++poll) usleep(kStallUs / 6);
  }
};

class EmptyPool final : public Fault {
  void Work(bool hits, std::mt19937& /*random*/) override {
    STINT_SCOPE("take connection");
    std::unique_lock lock(mutex_);
    has_one_ = !hits;
    if (hits) borrower_.Ask();
    returned_.wait(lock, [this] { return has_one_; });
  }

  std::mutex mutex_;
  std::condition_variable returned_;
  bool has_one_ = true;
  Helper borrower_{[this] {
    Nap(kStallUs);
    const std::lock_guard lock(mutex_);
    has_one_ = true;
    returned_.notify_one();
  }};
};

class LateFuture final : public Fault {
  void Work(bool hits, std::mt19937& /*random*/) override {
    STINT_SCOPE("await quota");
    if (hits) std::async(std::launch::async, Nap, kStallUs).get();
  }
};

// Puts this thread on the other's core, where it gives way to it.
void YieldCoreTo(pthread_t other) {
  cpu_set_t core;
  CPU_ZERO(&core);
  CPU_SET(static_cast<size_t>(sched_getcpu()), &core);
  for (const pthread_t thread : {other, pthread_self()})
    Require(pthread_setaffinity_np(thread, sizeof core, &core) == 0, "pthread_setaffinity_np");
  const sched_param none{};
  Require(sched_setscheduler(0, SCHED_IDLE, &none) == 0, "sched_setscheduler");
}

class WokenNeighbour final : public Fault {
  void OnWorkerStart() override { YieldCoreTo(neighbour_.handle()); }
  void Work(bool hits, std::mt19937& /*random*/) override {
    STINT_SCOPE("notify");
    if (hits) neighbour_.Ask();
    Burn(30);
  }

  Helper neighbour_{[] { Burn(kStallUs); }};
};

class PeriodicNeighbour final : public Fault {
  void OnWorkerStart() override { YieldCoreTo(neighbour_.handle()); }
  void Work(bool /*hits*/, std::mt19937& /*random*/) override {
    STINT_SCOPE("compress");  // Most of a call, so most of the hits.
    Burn(250);
  }

  Timer neighbour_{[] {
    Nap(12'000);
    Burn(kStallUs);
  }};
};

class Pages {
 public:
  Pages()
      : start_(mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) {
    Require(start_ != MAP_FAILED, "mmap");
    madvise(start_, kBytes, MADV_NOHUGEPAGE);
  }
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;
  ~Pages() { munmap(start_, kBytes); }

  void Touch() {
    for (size_t offset = 0; offset < kBytes; offset += 4096)
      static_cast<volatile char*>(start_)[offset] = 1;
  }
  void Drop() { madvise(start_, kBytes, MADV_DONTNEED); }

 private:
  static constexpr size_t kBytes = size_t{6} << 20;

  void* start_;
};

class FreshBuffer final : public Fault {
  void Work(bool hits, std::mt19937& /*random*/) override {
    STINT_SCOPE("grow buffer");
    if (hits) Pages().Touch();
  }
};

class TrimmedCache final : public Fault {
  void Work(bool hits, std::mt19937& /*random*/) override {
    if (hits) cache_.Drop();
    STINT_SCOPE("walk cache");
    cache_.Touch();
  }

  Pages cache_;
};

class Housekeeping final : public Fault {
  void BeforeWork(bool hits) override {
    if (!hits) return;
    STINT_SCOPE("housekeeping");
    Burn(kStallUs);
  }
};

class LateSecondStage final : public Fault {
  void BetweenStages(bool hits) override {
    if (hits) Nap(kStallUs);
  }
};

template <typename Kind>
std::unique_ptr<Fault> Make() {
  return std::make_unique<Kind>();
}

}  // namespace

void Burn(int64_t us) {
  const int64_t end_ns = ClockNs(CLOCK_THREAD_CPUTIME_ID) + us * 1000;
  while (ClockNs(CLOCK_THREAD_CPUTIME_ID) < end_ns) {
  }
}

const std::vector<FaultKind>& FaultKinds() {
  static const std::vector<FaultKind> kKinds = {
      {"slow tenant", "argument", "authorize", true, Make<SlowTenant>},
      {"large body", "argument", "checksum", false, Make<LargeBody>},
      {"hard input", "compute", "decode", false, Make<HardInput>},
      {"rebuilt ranking", "compute", "rebuild ranking", true, Make<RebuiltRanking>},
      {"query for each row", "more_calls", "query", true, Make<QueryForEachRow>},
      {"long probe chain", "more_calls", "probe", false, Make<LongProbeChain>},
      {"reload under a mutex", "lock", "look up", true, Make<ReloadUnderMutex>},
      {"writer among readers", "lock", "read settings", false, Make<WriterAmongReaders>},
      {"slow backend", "io", "fetch", true, Make<SlowBackend>},
      {"full log pipe", "io", "write log", false, Make<FullLogPipe>},
      {"backoff", "sleep", "connect", true, Make<Backoff>},
      {"throttle", "sleep", "throttle", false, Make<Throttle>},
      {"empty pool", "blocked", "take connection", true, Make<EmptyPool>},
      {"late future", "blocked", "await quota", false, Make<LateFuture>},
      {"woken neighbour", "no_cpu", "notify", true, Make<WokenNeighbour>},
      {"periodic neighbour", "no_cpu", "compress", false, Make<PeriodicNeighbour>},
      {"fresh buffer", "page_faults", "grow buffer", true, Make<FreshBuffer>},
      {"trimmed cache", "page_faults", "walk cache", false, Make<TrimmedCache>},
      {"housekeeping", "queued", "parse", true, Make<Housekeeping>},
      {"late second stage", "queued", "reply", true, Make<LateSecondStage>}};
  return kKinds;
}

}  // namespace stint::bench
