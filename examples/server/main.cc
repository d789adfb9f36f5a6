// A server in which one thread queues simulated requests, and a pool answers them. A few in a
// hundred are slow. docs/production.md uses it to find out why, and to catch a hang and a crash.

#include <gflags/gflags.h>
#include <stint/request.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <iostream>
#include <string>
#include <thread>
#include <vector>

#include "queue.h"
#include "service.h"

DEFINE_int32(workers, 4, "How many threads answer requests");
DEFINE_double(seconds, 0,
              "How long to run. With 0, until standard input ends; each line prints the progress");
DEFINE_int64(rate, 1000, "Requests a second. With 0, as many as the workers can answer");
DEFINE_int64(rounds, 3500, "The work in each scope; this is about 5 microseconds");
DEFINE_int64(rows, 28, "The rows in each reply");
DEFINE_int64(upload_every, 100, "One request in this many is an upload");
DEFINE_int64(reload_ms, 250, "The time between two loads of the index. With 0, there is one");
DEFINE_int64(slow_every, 0, "One request in this many stalls for 50 ms");
DEFINE_int64(hang_at, 0, "The request that never returns");
DEFINE_int64(crash_at, 0, "The request that crashes the server");

namespace {

using Clock = std::chrono::steady_clock;

struct Job {
  stint::Request request;
  int64_t number;
  int64_t kilobytes;
};

void Accept(Queue<Job>& queue, const std::atomic<bool>& is_stopping) {
  stint::SetThreadName("acceptor");
  Clock::time_point due = Clock::now();
  for (int64_t number = 1; number == 1 || !is_stopping; ++number) {
    const bool is_upload = FLAGS_upload_every != 0 && number % FLAGS_upload_every == 0;
    const std::string tenant = "t" + std::to_string(is_upload ? 7 : number % 7);
    const int64_t kilobytes = is_upload ? 400 : 1;
    queue.Push({stint::Request("request", {{"tenant", tenant}}), number, kilobytes});
    if (FLAGS_rate == 0) continue;
    due = std::max(due + std::chrono::nanoseconds(1'000'000'000 / FLAGS_rate), Clock::now());
    std::this_thread::sleep_until(due);
  }
  queue.Close();
}

uint64_t Answer(Queue<Job>& queue, Service& service, std::atomic<int64_t>& answered) {
  uint64_t checksum = 0;
  while (const std::optional<Job> job = queue.Pop()) {
    const stint::WorkingOn work(job->request.id());
    checksum += service.Handle(job->number, job->kilobytes);
    ++answered;
  }
  return checksum;
}

void KeepIndexFresh(Service& service, const std::atomic<bool>& is_stopping) {
  stint::SetThreadName("loader");
  while (FLAGS_reload_ms != 0 && !is_stopping) {
    std::this_thread::sleep_for(std::chrono::milliseconds(FLAGS_reload_ms));
    service.ReloadIndex();
  }
}

}  // namespace

int main(int argc, char** argv) {
  gflags::SetUsageMessage("answers simulated requests");
  gflags::ParseCommandLineFlags(&argc, &argv, true);
  Service service({FLAGS_rounds, FLAGS_rows, FLAGS_slow_every, FLAGS_hang_at, FLAGS_crash_at});
  service.ReloadIndex();
  Queue<Job> queue(64);
  std::atomic<int64_t> answered{0};
  std::atomic<uint64_t> checksum{0};
  std::atomic<bool> is_stopping{false};
  const Clock::time_point start = Clock::now();
  const auto print_progress = [&] {
    const std::chrono::duration<double> elapsed = Clock::now() - start;
    std::cout << answered << " requests in " << std::fixed << elapsed.count() << " s" << std::endl;
  };

  std::vector<std::thread> threads;
  for (int number = 1; number <= FLAGS_workers; ++number) {
    threads.emplace_back([&, number] {
      stint::SetThreadName("worker " + std::to_string(number));
      checksum += Answer(queue, service, answered);
    });
  }
  threads.emplace_back([&] { KeepIndexFresh(service, is_stopping); });
  threads.emplace_back([&] { Accept(queue, is_stopping); });

  std::this_thread::sleep_for(std::chrono::duration<double>(FLAGS_seconds));
  for (std::string line; FLAGS_seconds == 0 && std::getline(std::cin, line);) print_progress();
  is_stopping = true;
  for (std::thread& thread : threads) thread.join();
  print_progress();
  return 0;
}
