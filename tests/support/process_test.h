#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <string>

#include "support/json.h"
#include "support/shell.h"

namespace stint::test {

// For tests that run whole programs, and read what they leave with the stint command.
class ProcessTest : public ::testing::Test {
 protected:
  using CallCounts = std::map<std::string, int64_t>;

  Result Run(const std::string& command) { return Shell(dir_, command); }

  Result MustRun(const std::string& command) {
    Result result = Run(command);
    EXPECT_EQ(result.status, 0) << command << "\n" << result.err;
    return result;
  }

  Json ReportOf(const std::string& file) {
    return Json::Parse(MustRun("stint report --format=json " + file).out);
  }

  CallCounts CallsIn(const std::string& file) {
    const Json report = ReportOf(file);
    CallCounts calls;
    for (const Json& row : report["scopes"].items) calls[row["name"].text] = row["calls"].integer;
    return calls;
  }

  TempDir dir_;
};

}  // namespace stint::test
