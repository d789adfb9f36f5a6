#pragma once

#include <gflags/gflags.h>

#include <string>
#include <tuple>

#include "production/production_test.h"
#include "stint/testing/fake_clock.h"

namespace stint::test {

inline void Set(const std::string& flag, const std::string& value) {
  ASSERT_NE(gflags::SetCommandLineOption(("stint_" + flag).c_str(), value.c_str()), "") << flag;
}

// Flags have no clock of their own, so they get the one that tests inject for the whole process.
class Changes : public ProductionTest {
 protected:
  void SetUp() override {
    At(0);
    detail::InjectClock(&InjectedNs);
    Set("mode", "off");
  }
  void TearDown() override {
    Set("mode", "off");
    for (const char* flag : {"output", "ring_file", "trigger", "by"}) Set(flag, "");
    Set("memory_mb", "64");
    detail::InjectClock(nullptr);
  }

  void Record(const std::string& mode, const std::string& name) {
    Set("output", dir_ / name);
    Set("mode", mode);
  }

  Profile Loaded(const std::string& name) const { return Profile::Load(dir_ / name); }
};

using Pairing = std::tuple<const char*, const char*>;
class ChangeOfMode : public Changes, public ::testing::WithParamInterface<Pairing> {};
inline const auto kModes = ::testing::Values("trace", "ring", "summary", "ring+summary");

}  // namespace stint::test
