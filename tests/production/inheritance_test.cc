// The values that open scopes have inherited, across changes of the mode or the output.

#include <stint/request.h>

#include <memory>
#include <optional>
#include <random>
#include <thread>
#include <vector>

#include "production/change_test.h"

namespace stint::test {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class Inheritance : public ChangeOfMode {};
INSTANTIATE_TEST_SUITE_P(, Inheritance, ::testing::Combine(kModes, kModes));

TEST_P(Inheritance, AnOpenScopeKeepsTheValuesOfScopesAroundItThatHaveEnded) {
  const auto [first_mode, second_mode] = GetParam();
  Set("by", "tenant,zone");
  Record(first_mode, "a.stint");
  const auto begin = [](const char* name, Args args = {}) {
    At(InjectedNs() + 1);
    return RecordEvent(name, args);
  };
  RecordEvent server = begin("server", {{"tenant", "none"}, {"zone", "west"}});
  RecordEvent request = begin("request");
  RecordEvent job = begin("job");
  job.Detach();
  RecordEvent own = begin("own");
  own.Detach();
  RecordEvent overlapping = begin("overlapping");
  request.AddArgs({{"tenant", "a"}});
  request.End();
  RecordEvent nested = begin("nested");
  nested.Detach();
  server.End();
  std::optional<RecordEvent> stranger;
  std::thread([&] { stranger.emplace(begin("stranger")).Detach(); }).join();
  Record(second_mode, "b.stint");
  begin("between").End();
  Record(first_mode, "c.stint");
  own.AddArgs({{"tenant", "b"}});
  for (RecordEvent* scope : {&job, &own, &nested, &overlapping, &*stranger}) scope->End();
  Set("mode", "off");

  const std::string report = "stint report c.stint --view flat --sort name --format csv ";
  EXPECT_EQ(MustRun(report + "--by tenant,zone | cut -d, -f1-3").out,
            "name,by_tenant,by_zone\n"
            "job,a,west\nnested,a,west\noverlapping,a,west\nown,b,west\nstranger,,\n");
  EXPECT_EQ(MustRun(report + "--where tenant=a | cut -d, -f1").out,
            "name\njob\nnested\noverlapping\n");
}

TEST_P(Inheritance, KeysThatNoStatisticsAreSplitByComeAlongToo) {
  const auto [first_mode, second_mode] = GetParam();
  Record(first_mode, "a.stint");
  RecordEvent server("server", {{"tenant", "none"}, {"status", 0}});
  At(1);
  RecordEvent request("request", {{"tenant", "a"}});
  At(2);
  RecordEvent job("job");
  job.Detach();
  request.AddArgs({{"status", 200}});
  request.End();
  Record(second_mode, "b.stint");
  Record("trace", "c.stint");
  job.End();
  server.End();
  Set("mode", "off");
  EXPECT_EQ(MustRun("stint report c.stint --by tenant,status --view flat --sort name --format csv "
                    "| cut -d, -f1-3")
                .out,
            "name,by_tenant,by_status\njob,a,200\nserver,none,0\n");
}

TEST_F(Changes, OtherKeysLeaveRoomForThoseOfTheStatistics) {
  Set("by", "tenant");
  Record("summary", "a.stint");
  std::vector<RecordEvent> jobs;
  {
    STINT_SCOPE("outer", {{"tenant", "a"}});
    // With "stint_outer_query" and the 72 bytes that hold them, this is a 128th of their room.
    STINT_SCOPE("inner", {{"query", std::string(4007, 'x')}});
    for (int job = 0; job < 300; ++job) jobs.emplace_back("job").Detach();
  }
  Record("trace", "b.stint");
  jobs.clear();
  Set("mode", "off");
  const auto report = [this](const std::string& where) {
    return Json::Parse(MustRun("stint report b.stint --format json --where " + where).out);
  };
  EXPECT_EQ(report("tenant=a")["scopes"].Named("job")["calls"].integer, 300);
  const Json queries = report("'query=*'");
  EXPECT_EQ(queries["scopes"].Named("job")["calls"].integer, 128);
  EXPECT_EQ(queries["dropped_details"].integer, 300 - 128);
}

TEST_F(Changes, EachScopeWhoseOwnArgumentsStatisticsHadNoRoomForIsCounted) {
  Record("summary", "a.stint");
  std::vector<RecordEvent> jobs;
  for (int job = 0; job < 300; ++job) {
    // With its key and the 72 bytes that hold them, this is a 256th of the room.
    jobs.push_back(RecordEvent("job", {{"query", std::string(4019, 'x')}}));
    jobs.back().Detach();
  }
  Set("mode", "trace");
  Set("output", dir_ / "b.stint");
  jobs.clear();
  Set("mode", "off");
  const Json report =
      Json::Parse(MustRun("stint report b.stint --where 'query=*' --format json").out);
  EXPECT_EQ(report["scopes"].Named("job")["calls"].integer, 256);
  EXPECT_EQ(report["dropped_details"].integer, 300 - 256);
}

TEST_F(Changes, LateArgumentsShareOneRoomAcrossChangesAndScopesThatLackThemAreCounted) {
  std::vector<RecordEvent> jobs;
  for (const char* output : {"a.stint", "b.stint"}) {
    Record("summary", output);
    for (int job = 0; job < 300; ++job) {
      jobs.emplace_back("job").Detach();
      // With its key and the 72 bytes that hold them, this is a 256th of the room.
      jobs.back().AddArgs({{"query", std::string(4019, 'x')}});
    }
  }
  Record("trace", "c.stint");
  jobs.clear();
  Set("mode", "off");
  const Json report =
      Json::Parse(MustRun("stint report c.stint --where 'query=*' --format json").out);
  EXPECT_EQ(report["scopes"].Named("job")["calls"].integer, 256);
  EXPECT_EQ(report["dropped_details"].integer, 600 - 256);
}

TEST_F(Changes, EachScopeThatLosesInheritedValuesIsCounted) {
  Record("trace", "a.stint");
  std::vector<RecordEvent> jobs;
  {
    // With "stint_outer_tenant" and the 72 bytes that hold them, this is a 256th of the room.
    STINT_SCOPE("outer", {{"tenant", std::string(4006, 'x')}});
    for (int job = 0; job < 300; ++job) jobs.emplace_back("job").Detach();
  }
  jobs.pop_back();  // What it lacks is never needed.
  Record("trace", "b.stint");
  jobs.clear();
  Set("mode", "off");
  EXPECT_THAT(MustRun("stint report a.stint").out, Not(HasSubstr("dropped")));
  const Json report =
      Json::Parse(MustRun("stint report b.stint --where 'tenant=*' --format json").out);
  EXPECT_EQ(report["scopes"].Named("job")["calls"].integer, 256);
  EXPECT_EQ(report["dropped_details"].integer, 299 - 256);
}

TEST_F(Changes, AScopeThatInheritsFromTooDeepIsCounted) {
  for (const int depth : {256, 257}) {
    Record("trace", "a.stint");
    std::vector<RecordEvent> around;
    for (int outer = 1; outer < depth; ++outer) around.emplace_back("outer");
    around.push_back(RecordEvent("parent", {{"tenant", "a"}}));
    RecordEvent job("job");
    job.Detach();
    while (!around.empty()) around.pop_back();
    Record("trace", "b.stint");
    job.End();
    Set("mode", "off");
    const Json report = Json::Parse(MustRun("stint report b.stint --format json").out);
    EXPECT_EQ(report["dropped_details"].integer, depth - 256);
  }
}

TEST_F(Changes, AScopeAroundWorkStillOutranksItsRequest) {
  Record("trace", "a.stint");
  const Request request("request", {{"tenant", "its request's"}, {"id", 7}});
  RecordEvent outer("outer", {{"tenant", "around"}});
  std::optional<WorkingOn> work(std::in_place, request.id());
  At(1);
  RecordEvent job("job");
  job.Detach();
  work.reset();
  outer.End();
  Record("trace", "b.stint");
  job.End();
  Set("mode", "off");
  EXPECT_EQ(MustRun("stint report b.stint --by tenant,id --format csv | cut -d, -f1-3").out,
            "name,by_tenant,by_id\njob,around,7\n");
}

TEST_P(Inheritance, WorkKeepsItsRankAmongTheScopesThatItOverlapped) {
  const auto [first_mode, second_mode] = GetParam();
  Set("by", "tenant");
  Record(first_mode, "a.stint");
  const Request first("first", {{"tenant", "first's"}});
  const Request second("second", {{"tenant", "second's"}});
  RecordEvent around("around", {{"tenant", "around"}});
  At(1);
  std::optional<WorkingOn> work(std::in_place, first.id());
  around.End();
  Record(second_mode, "b.stint");
  Timed("in work", 2, 3);
  RecordEvent waiting("waiting");
  work.reset();
  Record(second_mode, "c.stint");
  work.emplace(second.id());
  Timed("helping", 4, 5);
  work.reset();
  waiting.End();
  Set("mode", "off");
  const std::string rows = " --by tenant --view flat --format csv | cut -d, -f1-2";
  EXPECT_THAT(MustRun("stint report b.stint" + rows).out, HasSubstr("\nin work,around\n"));
  const std::string last = MustRun("stint report c.stint" + rows).out;
  EXPECT_THAT(last, HasSubstr("\nwaiting,around\n"));
  EXPECT_THAT(last, HasSubstr("\nhelping,second's\n"));
}

// Scopes and work on requests, which overlap in any way.
class RandomProgram {
 public:
  RandomProgram(unsigned seed, bool adds_arguments)
      : random_(seed), seed_(seed), adds_arguments_(adds_arguments) {
    requests_.emplace_back("request");
    requests_.push_back(Request("request", {{"tenant", "r1"}}));
    requests_.push_back(Request("request", {{"tenant", "r2"}, {"zone", "r2"}}));
  }

  void Run(int steps) {
    for (; steps > 0; --steps) {
      At(InjectedNs() + 1);
      const size_t choice = random_() % 10;
      if (choice < 5 || open_.empty()) {
        Begin(choice < 2);
        continue;
      }
      const auto chosen = open_.begin() + static_cast<ptrdiff_t>(random_() % open_.size());
      if (choice < 8) {
        open_.erase(chosen);
      } else if (Open& open = **chosen; open.scope && choice == 8) {
        open.scope->Detach();
        open.is_detached = true;
      } else if (open.scope && !open.is_detached && adds_arguments_) {
        open.scope->AddArgs({{"tenant", NewName()}});
      }
    }
  }

  // One more call inside each open scope shows the values of work, too.
  void Finish() {
    while (!open_.empty()) {
      At(InjectedNs() + 1);
      RecordEvent("last " + NewName()).End();
      open_.pop_back();
    }
    requests_.clear();
  }

 private:
  struct Open {
    std::optional<RecordEvent> scope;
    std::optional<WorkingOn> work;
    bool is_detached = false;
  };

  std::string NewName() { return std::to_string(seed_) + "." + std::to_string(++names_); }

  void Begin(bool is_work) {
    Open& open = *open_.emplace_back(std::make_unique<Open>());
    if (is_work) {
      open.work.emplace(requests_[random_() % requests_.size()].id());
      return;
    }
    open.scope.emplace("scope " + NewName());
    if (random_() % 3 == 0) open.scope->AddArgs({{"tenant", NewName()}});
    if (random_() % 3 == 0) open.scope->AddArgs({{"zone", NewName()}});
  }

  std::mt19937 random_;
  unsigned seed_;
  bool adds_arguments_;
  int names_ = 0;
  std::vector<Request> requests_;
  std::vector<std::unique_ptr<Open>> open_;
};

class RandomInheritance : public ChangeOfMode {};
INSTANTIATE_TEST_SUITE_P(, RandomInheritance,
                         ::testing::Combine(::testing::Values("trace", "summary"),
                                            ::testing::Values("trace", "summary")));

TEST_P(RandomInheritance, ChangesLeaveEachScopeTheValuesThatItHasWithoutThem) {
  const auto [first_mode, last_mode] = GetParam();
  // In statistics, a late argument does not reach the scopes that have been counted.
  const bool adds_arguments = std::string(last_mode) == "trace";
  Set("memory_mb", "4");
  for (unsigned seed = 0; seed < 30; ++seed) {
    // A trace needs no keys beforehand, nor do the statistics that come before it.
    Set("by", adds_arguments && seed % 2 == 0 ? "" : "tenant,zone");
    const std::string name = std::to_string(seed) + ".stint";
    for (const bool changes : {false, true}) {
      changes ? Record(first_mode, "first" + name) : Record("trace", "whole" + name);
      RandomProgram program(seed, adds_arguments);
      program.Run(15);
      if (changes) Record(first_mode, "middle" + name);
      program.Run(10);
      if (changes) Record(last_mode, "last" + name);
      program.Run(10);
      program.Finish();
      Set("mode", "off");
    }
  }
  const auto list = [this](const std::string& files) {
    MustRun("stint report " + files +
            "*.stint --by tenant,zone --view flat --format csv | cut -d, -f1-3 | grep -E "
            "'^(scope|last)' | sort >" +
            files + ".csv");
  };
  list("whole");
  list("last");
  EXPECT_GT(std::stoi(MustRun("wc -l <last.csv").out), 300);
  EXPECT_EQ(MustRun("comm -13 whole.csv last.csv").out, "");
}

}  // namespace
}  // namespace stint::test
