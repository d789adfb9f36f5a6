#pragma once

#include <cstdint>
#include <mutex>
#include <vector>

// Answers requests from an index, and can be told to misbehave. Thread-safe.
class Service {
 public:
  struct Settings {
    int64_t rounds = 0;  // Of arithmetic, for each scope. A request has four, and its rows.
    int64_t rows = 0;
    int64_t slow_every = 0;  // These three count requests from 1, and 0 is never.
    int64_t hang_at = 0;
    int64_t crash_at = 0;
  };

  explicit Service(const Settings& settings) : settings_(settings) {}

  uint64_t Handle(int64_t request, int64_t kilobytes = 1);
  void ReloadIndex();

 private:
  uint64_t LookUp(int64_t request, uint64_t key);
  uint64_t Render(int64_t request, uint64_t value) const;

  const Settings settings_;
  std::mutex index_mutex_;
  std::vector<uint64_t> index_ = {0};  // Sorted.
};
