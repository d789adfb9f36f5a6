// For tests that record through the public API.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <stint/profiler.h>
#include <stint/record_event.h>

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <string>
#include <thread>

#include "support/files.h"

namespace stint::test {

// Sets the injected clock.
void At(int64_t ns);
int64_t InjectedNs();

// With the injected clock, and no output whatever the environment says.
Options Injected(Mode mode = Mode::kTrace, const std::string& output = "");
// With the real clock.
Options Real(Mode mode = Mode::kTrace, const std::string& output = "", int memory_mb = 64);

void MustStart(const Options& options);
// Records a scope over [begin_ns, end_ns] of the injected clock.
void Timed(const std::string& name, int64_t begin_ns, int64_t end_ns);

// Throws unless there is exactly one.
const Span& Only(const Profile& profile, const std::string& name);
std::string ParentOf(const Span& span);  // "" for none.
uint64_t Calls(const Profile& profile);
inline uint64_t Accounted(const Profile& profile) {
  return Calls(profile) + profile.unfinished() + profile.dropped();
}

// Leaves no recording behind, whatever happens.
class RecordingTest : public ::testing::Test {
 protected:
  void SetUp() override { At(0); }
  void TearDown() override { Stop(); }

  TempDir dir_;
};

// A thread that does what it is told, one thing at a time.
class Helper {
 public:
  Helper();
  ~Helper();
  Helper(const Helper&) = delete;
  Helper& operator=(const Helper&) = delete;

  // Returns when it is done.
  void Do(std::function<void()> task);

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::function<void()> task_;
  bool is_done_ = false;
  std::thread thread_;
};

}  // namespace stint::test
