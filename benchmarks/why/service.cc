#include "why/service.h"

#include <stint/request.h>

#include <array>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>

#include "measure.h"

namespace stint::bench {
namespace {

constexpr int64_t kServiceNs = 500'000'000;

struct Job {
  std::vector<bool> hits;  // By fault.
  Request request;
};

// Holds one job. The client waits for each to be done, so that one stall delays one request.
class Desk {
 public:
  void HandOver(std::optional<Job> job) {
    std::unique_lock lock(mutex_);
    job_ = std::move(job);
    is_workers_turn_ = true;
    changed_.notify_one();
    changed_.wait(lock, [this] { return !is_workers_turn_; });
  }

  // Returns when it is handed no job.
  void Serve(const std::function<void(Job&)>& serve) {
    for (bool has_job = true; has_job;) {
      std::unique_lock lock(mutex_);
      changed_.wait(lock, [this] { return is_workers_turn_; });
      has_job = job_.has_value();
      if (has_job) serve(*job_);
      is_workers_turn_ = false;
      lock.unlock();
      changed_.notify_one();
    }
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<Job> job_;
  bool is_workers_turn_ = false;
};

class PlantedService {
 public:
  PlantedService(const std::vector<const FaultKind*>& kinds, uint32_t seed)
      : costs(kinds.size()), clients_random_(seed), workers_random_(~seed) {
    for (const FaultKind* kind : kinds) faults_.push_back(kind->make());
  }

  void RunAsScopes() {
    std::thread([this] {
      StartWorker();
      MakeCalls([this](Job job, Args args) {
        STINT_SCOPE("request", args);
        FirstStage(job);
        SecondStage();
      });
    }).join();
  }

  void RunAsRequests() {
    Desk desk;
    std::thread worker([&] {
      StartWorker();
      desk.Serve([this](Job& job) {
        RunFaults(job, [](Fault& fault, bool hits) { fault.BeforeWork(hits); });
        WorkingOn first(job.request.id());
        FirstStage(job);
        first.End();
        RunFaults(job, [](Fault& fault, bool hits) { fault.BetweenStages(hits); });
        WorkingOn second(job.request.id());
        SecondStage();
        second.End();
        job.request.End();
      });
    });
    MakeCalls([&desk](Job job, Args args) {
      job.request = Request("request", args);
      desk.HandOver(std::move(job));
    });
    desk.HandOver(std::nullopt);
    worker.join();
  }

  std::vector<double> costs;

 private:
  void StartWorker() {
    for (const auto& fault : faults_) fault->OnWorkerStart();
  }

  template <typename Call>
  void MakeCalls(Call call) {
    constexpr std::array kTenants = {"t0", "t1", "t2", "t3", "t4", "t5", "t6"};
    std::mt19937& random = clients_random_;
    const int64_t end_ns = ClockNs(CLOCK_MONOTONIC) + kServiceNs;
    for (int64_t id = 0; ClockNs(CLOCK_MONOTONIC) < end_ns; ++id) {
      Job job;
      const char* tenant = kTenants[random() % kTenants.size()];
      for (const auto& fault : faults_) {
        job.hits.push_back(random() % 1000 < 15);
        if (job.hits.back() && fault->PicksTheTenant()) tenant = "t7";
      }
      const std::string user = "user " + std::to_string(random() % 500);
      call(std::move(job), {{"id", id},
                            {"tenant", tenant},
                            {"user", user},
                            {"shard", random() % 16},
                            {"score", static_cast<double>(random()) / 1e9},
                            {"cached", random() % 2 == 0}});
    }
  }

  // Some faults strike by the clock, so any stall in one counts as its own.
  template <typename Hook>
  void RunFaults(const Job& job, Hook hook) {
    constexpr int64_t kLeastStallNs = 500'000;
    for (size_t i = 0; i < faults_.size(); ++i) {
      const int64_t start_ns = ClockNs(CLOCK_MONOTONIC);
      hook(*faults_[i], job.hits[i]);
      const int64_t ns = ClockNs(CLOCK_MONOTONIC) - start_ns;
      if (ns >= kLeastStallNs) costs[i] += static_cast<double>(ns);
    }
  }

  void FirstStage(const Job& job) {
    {
      STINT_SCOPE("parse", {{"version", workers_random_() % 3}});
      Burn(static_cast<int64_t>(40 + workers_random_() % 40));
    }
    STINT_SCOPE("handle");
    RunFaults(job, [this](Fault& fault, bool hits) { fault.Work(hits, workers_random_); });
  }

  void SecondStage() {
    STINT_SCOPE("reply");
    Burn(static_cast<int64_t>(60 + workers_random_() % 40));
  }

  std::vector<std::unique_ptr<Fault>> faults_;
  std::mt19937 clients_random_;
  std::mt19937 workers_random_;
};

}  // namespace

std::vector<double> RunService(const std::vector<const FaultKind*>& kinds, bool has_requests,
                               uint32_t seed, const std::string& output) {
  MustStart(Mode::kTrace, output);
  std::vector<double> costs;
  {
    PlantedService service(kinds, seed);
    has_requests ? service.RunAsRequests() : service.RunAsScopes();
    costs = service.costs;
  }
  Stop();
  return costs;
}

}  // namespace stint::bench
