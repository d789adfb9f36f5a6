#pragma once

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

namespace stint {

// Calls make(i) for each i below `count` on several threads, and take(i, result) one at a time in
// order, so that the outcome does not depend on timing. The first exception ends it.
template <typename Make, typename Take>
void MakeInParallel(size_t count, Make make, Take take) {
  constexpr size_t kMaxThreads = 4;  // Each holds a result, which may be a summary's whole budget.
  std::atomic<size_t> next{0};
  std::mutex mutex;
  std::condition_variable has_moved;
  size_t turn = 0;
  std::exception_ptr failure;
  const auto work = [&] {
    try {
      for (size_t i = next++; i < count; i = next++) {
        auto result = make(i);
        std::unique_lock lock(mutex);
        has_moved.wait(lock, [&] { return turn == i || failure; });
        if (failure) return;
        take(i, result);
        ++turn;
        has_moved.notify_all();
      }
    } catch (...) {
      const std::lock_guard lock(mutex);
      if (!failure) failure = std::current_exception();
      has_moved.notify_all();
    }
  };
  std::vector<std::thread> helpers;
  const size_t threads =
      std::min({count, kMaxThreads, size_t{std::thread::hardware_concurrency()}});
  try {
    while (helpers.size() + 1 < threads) helpers.emplace_back(work);
  } catch (const std::system_error&) {
    // No more threads could be started. Those that were will do the work.
  }
  work();
  for (std::thread& helper : helpers) helper.join();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace stint
