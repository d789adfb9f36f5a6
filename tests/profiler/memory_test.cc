// Memory stays within the budget plus the constant that docs/limits.md states.

#include <sstream>

#include "support/process_test.h"
#include "support/sanitizers.h"
#include "support/sizes.h"

namespace stint::test {
namespace {

constexpr int64_t kConstantKib = 24 << 10;

struct Way {
  const char* name;
  const char* environment;
};

class Memory : public ProcessTest, public ::testing::WithParamInterface<Way> {
 protected:
  // Returns how many scopes were dropped.
  int64_t ExpectWithinBudget(const std::string& load, int64_t count, int64_t budget_mb) {
    const Result result = MustRun(std::string(GetParam().environment) +
                                  " STINT_MEMORY_MB=" + std::to_string(budget_mb) +
                                  " memory_load " + load + " " + std::to_string(count));
    EXPECT_EQ(result.err, "");
    int64_t calls = 0;
    int64_t dropped = 0;
    int64_t peak_kib = 0;
    std::istringstream(result.out) >> calls >> dropped >> peak_kib;
    EXPECT_EQ(calls + dropped, count);
    RecordProperty("peak_kib", std::to_string(peak_kib));
    if (!kIsSanitized) {  // They add memory of their own.
      EXPECT_LE(peak_kib, (budget_mb << 10) + kConstantKib);
    }
    return dropped;
  }
};

TEST_P(Memory, EveryScopeHasANewName) {
  const std::string_view way = GetParam().name;
  // Even the usual number would take over 100 MiB. To write or fold a name takes the longest.
  const int64_t full = way == "TraceToFile" || way == "Summary" ? 20'000'000 : 100'000'000;
  const int64_t dropped = ExpectWithinBudget("names", SizeOf({1'000'000, 4'000'000, full}), 32);
  if (way == "Summary") {
    EXPECT_EQ(dropped, 0);
  }
}

TEST_P(Memory, LongNamesAndTheirReport) {
  ExpectWithinBudget("long_names", kIsSanitized ? 10'000 : 100'000, 32);
}

TEST_P(Memory, ManyShortLivedThreads) {
  EXPECT_EQ(ExpectWithinBudget("threads", SizeOf({1000, 20'000, 100'000}), 16), 0);
}

INSTANTIATE_TEST_SUITE_P(, Memory,
                         ::testing::Values(Way{"TraceInMemory", "STINT_MODE=trace"},
                                           Way{"TraceToFile", "STINT_OUTPUT=a.stint"},
                                           Way{"RingToJson", "STINT_MODE=ring STINT_OUTPUT=a.json"},
                                           Way{"Summary",
                                               "STINT_MODE=summary STINT_OUTPUT=a.stint"}),
                         [](const auto& way) { return way.param.name; });

using Toggles = ProcessTest;

TEST_F(Toggles, NothingGrows) {
  if (kIsSanitized) GTEST_SKIP() << "the sanitizers hold on to freed memory";
  const Result result = MustRun("memory_load toggles " + std::to_string(SizeOf({0, 2000, 10'000})));
  EXPECT_EQ(result.err, "");
  int64_t resident_kib = -1;
  int64_t mapped_kib = -1;
  int64_t descriptors = -1;
  std::istringstream(result.out) >> resident_kib >> mapped_kib >> descriptors;
  EXPECT_LT(resident_kib, 1024);
  EXPECT_LT(mapped_kib, 256 << 10);  // The last recording's, which the thread has yet to let go.
  EXPECT_EQ(descriptors, 0);
}

}  // namespace
}  // namespace stint::test
