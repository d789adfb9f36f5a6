#include "analysis/requests/request_joiner.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

namespace stint::test {
namespace {

using ::testing::ElementsAre;

// A stretch's work is the name of its scope.
class Joining : public ::testing::Test {
 protected:
  void Request(int64_t number, int64_t stretches, int64_t begin_ns, int64_t end_ns,
               Outcome outcome = Outcome::kFinished) {
    const Site site{"search", TracerEventType::Request};
    Details details;
    details.args = {{std::string(kRequestKey), number},
                    {"tenant", std::string("t7")},
                    {std::string(kStretchesKey), stretches}};
    joiner_.AddRequest({{&site, begin_ns, 0, 0, &details, false}, thread_, end_ns, outcome});
  }

  void Stretch(const ArgValue& requests, const std::string& work, int64_t begin_ns,
               int64_t end_ns) {
    const Site site{"working on search", TracerEventType::Request, kWorkRole};
    Details details;
    details.args = {
        {std::string(std::holds_alternative<int64_t>(requests) ? kRequestKey : kBatchKey),
         requests}};
    joiner_.AddStretch(
        {{&site, begin_ns, 0, 0, &details, false}, thread_, end_ns, Outcome::kFinished}, work);
  }

  std::vector<std::string> WaitsOfNext() {
    const auto request = joiner_.Next().value();
    std::vector<std::string> waits;
    for (const auto& wait : request.Waits()) {
      waits.push_back(std::to_string(wait.begin_ns) + "-" + std::to_string(wait.end_ns) + " " +
                      (wait.next == nullptr ? "end" : wait.next->work));
    }
    return waits;
  }

  ThreadInfo thread_{1, 1, "main"};
  RequestJoiner<std::string> joiner_{4};
};

TEST_F(Joining, ARequestIsReadyOnceAllItsStretchesHaveComeInAnyOrder) {
  Stretch(int64_t{1}, "reply", 80, 90);
  Request(1, 3, 0, 100);
  Stretch(int64_t{1}, "shard", 20, 30);
  EXPECT_FALSE(joiner_.Next());
  Stretch(int64_t{1}, "parse", 10, 50);
  EXPECT_THAT(WaitsOfNext(), ElementsAre("0-10 parse", "50-80 reply", "90-100 end"));
}

TEST_F(Joining, EachMemberOfABatchHasItsStretch) {
  Stretch(std::string("1,2"), "forward", 30, 120);
  Request(2, 1, 20, 100);
  EXPECT_THAT(WaitsOfNext(), ElementsAre("20-30 forward"));
  Request(1, 1, 0, 100);
  const auto first = joiner_.Next().value();
  EXPECT_TRUE(first.is_whole);
  EXPECT_EQ(first.stretches.at(0).batch_size, 2U);
  EXPECT_EQ(first.args, (Arguments{{"tenant", std::string("t7")}}));
}

TEST_F(Joining, OneThatLacksAStretchOrItsEndIsNotWhole) {
  Request(1, 2, 0, 100);
  Stretch(int64_t{1}, "reply", 80, 90);
  Request(2, 0, 0, 100, Outcome::kUnfinished);
  Stretch(int64_t{3}, "of a lost request", 0, 10);
  joiner_.Finish();
  EXPECT_FALSE(joiner_.Next().value().is_whole);
  EXPECT_FALSE(joiner_.Next().value().is_whole);
  EXPECT_FALSE(joiner_.Next());
}

TEST_F(Joining, ProcessesDoNotShareNumbers) {
  Request(1, 1, 0, 100);
  thread_.pid = 9;
  Stretch(int64_t{1}, "elsewhere", 10, 20);
  EXPECT_FALSE(joiner_.Next());
}

TEST_F(Joining, ItGivesUpOnTheOldestWhenItHoldsTooMany) {
  for (int64_t number = 1; number <= 5; ++number) Request(number, 1, 0, 100);
  EXPECT_EQ(joiner_.Next().value().number, 1U);
  EXPECT_FALSE(joiner_.Next());
}

}  // namespace
}  // namespace stint::test
