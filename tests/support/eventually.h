#pragma once

#include <chrono>
#include <functional>
#include <thread>

namespace stint::test {

// Whether it holds at some moment in the next minute.
inline bool Eventually(const std::function<bool()>& holds) {
  for (int waits = 0; waits < 12'000; ++waits) {
    if (holds()) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return false;
}

}  // namespace stint::test
