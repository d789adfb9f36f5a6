// <stint/stint.h>.

#include <stint/metrics.h>
#include <stint/stint.h>

#include <array>
#include <map>
#include <string>
#include <vector>

#include "support/recording.h"

namespace stint::test {
namespace {

using CInterface = RecordingTest;
using ValuesByKey = std::map<std::string, ArgValue>;

TEST_F(CInterface, ScopesNestWithThoseOfCxx) {
  MustStart(Injected());
  const stint_scope outer = stint_begin("outer");
  Timed("C++", 10, 30);
  stint_instant("moment", nullptr, 0);
  At(100);
  stint_end(outer);
  const Profile profile = Stop();
  EXPECT_EQ(Only(profile, "outer").wall_ns, 100);
  EXPECT_EQ(Only(profile, "outer").self_ns, 80);
  EXPECT_EQ(Only(profile, "outer").type, TracerEventType::UserDefined);
  EXPECT_EQ(ParentOf(Only(profile, "C++")), "outer");
  EXPECT_TRUE(Only(profile, "moment").instant);
}

TEST_F(CInterface, ArgumentsKeepTheirKinds) {
  MustStart(Injected());
  const std::array args = {stint_bool("b", 7),          stint_int("i", -3),
                           stint_uint("u", UINT64_MAX), stint_double("d", 0.5),
                           stint_text("t", "text"),     stint_text(nullptr, nullptr),
                           stint_arg{"odd", 99, {}}};
  stint_scope scope =
      stint_begin_with("scope", STINT_TYPE_USER_DEFINED, 1, args.data(), args.size());
  const stint_arg late = stint_int("late", 1);
  stint_add_args(&scope, &late, 1);
  stint_end(scope);
  const Profile profile = Stop();
  EXPECT_EQ(Only(profile, "scope").args, (ValuesByKey{{"b", true},
                                                      {"i", int64_t{-3}},
                                                      {"u", UINT64_MAX},
                                                      {"d", 0.5},
                                                      {"t", std::string("text")},
                                                      {"(null)", std::string("(null)")},
                                                      {"odd", std::string("(unknown kind)")},
                                                      {"late", int64_t{1}}}));
}

TEST_F(CInterface, ALongListOfArgumentsIsKeptWhole) {
  std::array<std::string, 40> keys;
  std::vector<stint_arg> args;
  for (std::string& key : keys) {
    key = "k" + std::to_string(args.size());
    args.push_back(stint_uint(key.c_str(), args.size()));
  }
  MustStart(Injected());
  stint_instant("wide", args.data(), args.size());
  const Profile profile = Stop();
  EXPECT_EQ(Only(profile, "wide").args.size(), 40U);
  EXPECT_EQ(Only(profile, "wide").args.at("k39"), ArgValue(int64_t{39}));
}

TEST_F(CInterface, TypesAndLevelsAreThoseOfCxx) {
  using Type = TracerEventType;
  const std::map<int, Type> types = {{STINT_TYPE_OPERATOR, Type::Operator},
                                     {STINT_TYPE_DATALOADER, Type::Dataloader},
                                     {STINT_TYPE_PROFILE_STEP, Type::ProfileStep},
                                     {STINT_TYPE_USER_DEFINED, Type::UserDefined},
                                     {STINT_TYPE_OPERATOR_INNER, Type::OperatorInner},
                                     {STINT_TYPE_FORWARD, Type::Forward},
                                     {STINT_TYPE_BACKWARD, Type::Backward},
                                     {STINT_TYPE_OPTIMIZATION, Type::Optimization},
                                     {STINT_TYPE_COMMUNICATION, Type::Communication},
                                     {STINT_TYPE_PASS, Type::Pass},
                                     {STINT_TYPE_COMPILE, Type::Compile},
                                     {-1, Type::UserDefined},
                                     {1000, Type::UserDefined}};
  MustStart(Injected());
  for (const auto& [number, type] : types)
    stint_end(stint_begin_with(std::to_string(number).c_str(), number, 1, nullptr, 0));
  stint_end(stint_begin_with("too fine", STINT_TYPE_OPERATOR, 2, nullptr, 0));
  EXPECT_EQ(stint_is_enabled(1), 1);
  EXPECT_EQ(stint_is_enabled(2), 0);
  const Profile profile = Stop();
  for (const auto& [number, type] : types)
    EXPECT_EQ(Only(profile, std::to_string(number)).type, type);
  EXPECT_EQ(Calls(profile), types.size());
}

TEST_F(CInterface, ADetachedScopeEndsOnAnotherThread) {
  MustStart(Injected());
  stint_scope scope = stint_begin("moves");
  stint_detach(&scope);
  Timed("meanwhile", 1, 2);
  Helper().Do([&scope] {
    const stint_arg status = stint_int("status", 200);
    stint_add_args(&scope, &status, 1);
    At(50);
    stint_end(scope);
  });
  const Profile profile = Stop();
  EXPECT_EQ(Only(profile, "moves").wall_ns, 50);
  EXPECT_EQ(Only(profile, "moves").args, (ValuesByKey{{"status", int64_t{200}}}));
  EXPECT_EQ(ParentOf(Only(profile, "meanwhile")), "");
}

TEST_F(CInterface, WorkOnABatchBelongsToItsOldestRequest) {
  MustStart(Injected());
  stint_request first = stint_request_begin("first", nullptr, 0);
  stint_request second = stint_request_begin("second", nullptr, 0);
  At(40);
  Helper().Do([ids = std::array{second.id, first.id}] {
    stint_set_thread_name("from C");
    stint_work work = stint_work_begin(ids.data(), ids.size());
    Timed("forward", 40, 70);
    stint_work_end(&work);
    stint_work_end(&work);
  });
  const stint_arg hits = stint_int("hits", 3);
  stint_request_add_args(&second, &hits, 1);
  stint_request_end(&first);
  stint_request_end(&second);
  stint_request_end(&second);
  const Profile profile = Stop();
  EXPECT_EQ(ParentOf(Only(profile, "forward")), "first");
  EXPECT_EQ(Only(profile, "forward").thread, "from C");
  EXPECT_EQ(Only(profile, "second").args.at("hits"), ArgValue(int64_t{3}));
  EXPECT_EQ(Only(profile, "second").args.at("stint_queued_ns"), ArgValue(int64_t{40}));
}

TEST_F(CInterface, HandlesFromBeforeTheStartDoNothing) {
  stint_scope scope = stint_begin("early");
  stint_request request = stint_request_begin("early", nullptr, 0);
  stint_work work = stint_work_begin(&request.id, 1);
  MustStart(Injected());
  const stint_arg arg = stint_int("key", 1);
  stint_add_args(&scope, &arg, 1);
  stint_detach(&scope);
  stint_end(scope);
  stint_request_add_args(&request, &arg, 1);
  stint_work_end(&work);
  stint_request_end(&request);
  const Profile profile = Stop();
  EXPECT_EQ(Accounted(profile), 0U);
  EXPECT_FALSE(profile.incomplete());
}

TEST_F(CInterface, CountersAndMetricsAreThoseOfCxx) {
  MetricsArena::Get()->Reset();
  const stint_counter counter = stint_counter_named("shared with C");
  Helper().Do([counter] { stint_counter_add(counter, 5); });
  stint_counter_add(counter, 1);
  STINT_COUNTER("shared with C", -2);
  stint_counter_add(UINT32_MAX, 1);
  EXPECT_EQ(stint_counter_value(counter), 4);
  EXPECT_EQ(stint_counter_value(UINT32_MAX), 0);

  stint_metric_add(stint_metric_named("bytes from C", STINT_UNIT_BYTES), 1536);
  stint_metric_add(UINT32_MAX, 1);
  const MetricData bytes = Metric("bytes from C").Read();
  EXPECT_EQ(bytes.sum, 1536);
  EXPECT_EQ(bytes.unit, MetricUnit::kBytes);
}

}  // namespace
}  // namespace stint::test
