#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/stack.h>
#include <ATen/record_function.h>
#include <gflags/gflags.h>
#include <stint/torch.h>

#include <memory>
#include <vector>

#include "allocation_count.h"
#include "support/json.h"
#include "support/recording.h"

namespace stint::test {
namespace {

class TorchOperators : public RecordingTest {
 protected:
  TorchOperators() { RecordTorchOperators(); }

  static void Block(const std::string& name, at::RecordScope scope = at::RecordScope::USER_SCOPE) {
    at::RecordFunction call(scope);
    call.before(name);
  }

  static std::string ShapesOf(const Span& span) {
    return std::get<std::string>(span.args.at("input_shapes"));
  }

  static Json CpuMemoryIn(const Profile& profile) {
    ReportOptions options;
    options.format = ReportFormat::kJson;
    return *Json::Parse(profile.Report(options))["memory"].Where("place", "cpu").at(0);
  }

  static at::Tensor Bytes(int64_t count) { return at::empty({count}, at::kByte); }

  const at::Tensor x_ = at::ones({2, 3});
};

TEST_F(TorchOperators, NestInsideScopesOnAllThreads) {
  Helper earlier;
  earlier.Do([&] { x_.neg(); });
  MustStart(Injected());
  {
    STINT_SCOPE("layer");
    x_.relu();
  }
  earlier.Do([&] { x_.neg(); });
  Helper().Do([&] { x_.exp(); });
  const Profile profile = Stop();

  const Span& relu = Only(profile, "aten::relu");
  EXPECT_EQ(ParentOf(relu), "layer");
  EXPECT_EQ(relu.type, TracerEventType::Operator);
  EXPECT_TRUE(relu.args.empty());
  EXPECT_EQ(ParentOf(Only(profile, "aten::clamp_min")), "aten::relu");
  EXPECT_NE(Only(profile, "aten::neg").thread_id, relu.thread_id);
  EXPECT_NE(Only(profile, "aten::exp").thread_id, Only(profile, "aten::neg").thread_id);
}

TEST_F(TorchOperators, GoThroughTheBackwardPass) {
  const at::Tensor loss = at::ones({2}).requires_grad_().sin().sum();
  MustStart(Injected());
  loss.backward();
  const Profile profile = Stop();

  const Span& node = Only(profile, "SinBackward0");
  EXPECT_EQ(node.type, TracerEventType::Backward);
  EXPECT_EQ(ParentOf(node), "autograd::engine::evaluate_function: SinBackward0");
  EXPECT_EQ(node.parent->type, TracerEventType::Backward);
  EXPECT_EQ(Only(profile, "aten::cos").parent, &node);
}

TEST_F(TorchOperators, EndWhenTheyThrow) {
  MustStart(Injected());
  EXPECT_ANY_THROW(x_.mm(x_));
  x_.neg();
  const Profile profile = Stop();
  EXPECT_EQ(profile.Scope("aten::mm").calls, 1U);
  EXPECT_EQ(ParentOf(Only(profile, "aten::neg")), "");
}

TEST_F(TorchOperators, FollowTheFlagsAndLeaveNoCallbackWhileOff) {
  EXPECT_FALSE(at::hasGlobalCallbacks());
  gflags::SetCommandLineOption("stint_mode", "trace");
  x_.neg();
  gflags::SetCommandLineOption("stint_op_info", "true");
  x_.exp();
  gflags::SetCommandLineOption("stint_op_info", "false");
  EXPECT_FALSE(at::RecordFunction().needsInputs());
  gflags::SetCommandLineOption("stint_level", "0");
  EXPECT_FALSE(at::RecordFunction().isActive());
  x_.sin();
  gflags::SetCommandLineOption("stint_level", "1");
  x_.cos();
  const Profile profile = Stop();
  gflags::SetCommandLineOption("stint_mode", "off");

  EXPECT_FALSE(at::hasGlobalCallbacks());
  EXPECT_TRUE(Only(profile, "aten::neg").args.empty());
  EXPECT_EQ(ShapesOf(Only(profile, "aten::exp")), "[2, 3]");
  EXPECT_EQ(profile.Scope("aten::sin").calls, 0U);
  EXPECT_EQ(profile.Scope("aten::cos").calls, 1U);
}

TEST_F(TorchOperators, SurviveRestartsUnderLoad) {
  std::atomic<bool> is_done{false};
  std::atomic<int> rounds{0};
  std::thread worker([&] {
    for (; !is_done; ++rounds) x_.relu();
  });
  for (int restart = 0; restart < 20; ++restart) {
    Options options = Real(Mode::kSummary);
    options.op_info = options.memory_events = restart % 2 == 0;
    MustStart(options);
    for (const int seen = rounds; rounds < seen + 3;) std::this_thread::yield();
    const Profile profile = Stop();
    EXPECT_GE(profile.Scope("aten::relu").calls, 2U);
    EXPECT_LE(profile.unfinished(), 2U);
  }
  is_done = true;
  worker.join();
}

TEST_F(TorchOperators, MayEndOnAnotherThreadOrInAnotherRecording) {
  MustStart(Injected());
  auto async = std::make_unique<at::RecordFunction>(at::RecordScope::USER_SCOPE);
  async->_setAsync();
  async->before("gloo:all_reduce");
  Timed("meanwhile", 20, 30);
  auto moved = std::make_unique<at::RecordFunction>();
  moved->before("moved");
  At(50);
  Helper().Do([&] {
    async.reset();
    moved.reset();
  });
  at::RecordFunction late;
  late.before("late");
  const Profile profile = Stop();
  MustStart(Injected());
  late.end();

  EXPECT_EQ(Accounted(Stop()), 0U);
  EXPECT_EQ(Only(profile, "gloo:all_reduce").cpu_ns, 50);
  EXPECT_EQ(ParentOf(Only(profile, "meanwhile")), "");
  EXPECT_EQ(Only(profile, "moved").cpu_ns, 20);
  EXPECT_TRUE(Only(profile, "late").unfinished);
}

TEST_F(TorchOperators, GetTypesFromTheirNames) {
  const std::vector<std::pair<std::string, TracerEventType>> blocks = {
      {"Optimizer.step#Adam.step", TracerEventType::Optimization},
      {"Optimizer.zero_grad#Adam.zero_grad", TracerEventType::Optimization},
      {"enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__", TracerEventType::Dataloader},
      {"DistributedDataParallel.forward", TracerEventType::Forward},
      {"forward", TracerEventType::Forward},
      {"backward", TracerEventType::Backward},
      {"nccl:all_gather", TracerEventType::Communication},
      {"ProfilerStep", TracerEventType::ProfileStep},
      {"ProfilerStep#", TracerEventType::UserDefined},
      {"ProfilerStep#1x", TracerEventType::UserDefined},
      {"straightforward", TracerEventType::UserDefined},
      {"", TracerEventType::UserDefined}};
  MustStart(Injected());
  for (const auto& [name, type] : blocks) Block(name);
  Block("c10d::allreduce_", at::RecordScope::FUNCTION);
  Block("my::operator", at::RecordScope::FUNCTION);
  const Profile profile = Stop();
  for (const auto& [name, type] : blocks) EXPECT_EQ(Only(profile, name).type, type) << name;
  EXPECT_EQ(Only(profile, "c10d::allreduce_").type, TracerEventType::Communication);
  EXPECT_EQ(Only(profile, "my::operator").type, TracerEventType::Operator);
}

TEST_F(TorchOperators, ObeyAScheduleOfProfilerSteps) {
  Options options = Injected();
  options.skip_steps = 2;
  options.record_steps = 1;
  options.memory_events = true;
  MustStart(options);
  at::Tensor kept;
  for (int number = 0; number < 5; ++number) {
    at::RecordFunction step(at::RecordScope::USER_SCOPE);
    step.before("ProfilerStep#" + std::to_string(number));
    EXPECT_EQ(at::RecordFunction().isActive(), number == 2);
    kept = Bytes(100 + number);
  }
  const Profile profile = Stop();

  EXPECT_EQ(std::get<int64_t>(Only(profile, "ProfilerStep").args.at("step")), 2);
  EXPECT_EQ(ParentOf(Only(profile, "aten::empty")), "ProfilerStep");
  EXPECT_EQ(CpuMemoryIn(profile)["allocated_bytes"].integer, 102);
  EXPECT_EQ(CpuMemoryIn(profile)["freed_bytes"].integer, 102);
}

TEST_F(TorchOperators, HaveTheShapesOfTheirTensors) {
  const at::Tensor row = at::ones({1, 3});
  const at::Tensor scalar = at::ones({});
  Options options = Injected();
  options.op_info = true;
  MustStart(options);
  at::cat({x_, row});
  at::stack(std::vector(6, row));
  x_.add(scalar, 2);
  x_.clamp(scalar, {});
  const Profile profile = Stop();
  EXPECT_EQ(ShapesOf(*profile.Spans("aten::cat").at(0)), "[2, 3], [1, 3]");
  EXPECT_EQ(ShapesOf(Only(profile, "aten::stack")), "6 times: [1, 3]");
  EXPECT_EQ(ShapesOf(Only(profile, "aten::add")), "[2, 3], []");
  EXPECT_EQ(ShapesOf(Only(profile, "aten::clamp")), "[2, 3], []");
}

TEST_F(TorchOperators, AreSplitByShapeAndDataType) {
  const at::Tensor doubles = at::ones({2, 3}, at::kDouble);
  Options options = Injected(Mode::kSummary);
  options.op_info = true;
  options.by = "input_shapes,input_types";
  MustStart(options);
  x_.mul(x_);
  x_.mul(x_);
  doubles.mul(doubles);
  std::map<std::string, uint64_t> calls;
  for (const ScopeStats& row : Stop().Scopes()) {
    if (row.name == "aten::mul")
      calls[row.by.at("input_shapes") + ' ' + row.by.at("input_types")] = row.calls;
  }
  EXPECT_EQ(calls, (std::map<std::string, uint64_t>{{"[2, 3], [2, 3] float, float", 2},
                                                    {"[2, 3], [2, 3] double, double", 1}}));
}

TEST_F(TorchOperators, BalanceTheMemoryOfEachRecording) {
  Options options = Injected();
  options.memory_events = true;
  void* const raw = c10::GetAllocator(at::kCPU)->raw_allocate(7);
  at::Tensor unseen = Bytes(1);
  MustStart(options);
  at::Tensor earlier = Bytes(10);
  Stop();

  MustStart(options);
  c10::GetAllocator(at::kCPU)->raw_deallocate(raw);
  unseen.reset();
  earlier.reset();
  at::Tensor passed = Bytes(1000);
  Helper().Do([&] {
    Bytes(200);
    passed.reset();
  });
  const at::Tensor kept = Bytes(30);
  Bytes(0);
  const Json memory = CpuMemoryIn(Stop());
  EXPECT_EQ(memory["allocations"].integer, 3);
  EXPECT_EQ(memory["allocated_bytes"].integer, 1230);
  EXPECT_EQ(memory["freed_bytes"].integer, 1200);
  EXPECT_EQ(memory["peak_bytes"].integer, 1200);
}

TEST_F(TorchOperators, AddNoAllocation) {
  const auto count_allocations = [&] {
    x_.relu_();
    const uint64_t before = bench::AllocationCount();
    for (int call = 0; call < 100; ++call) x_.relu_();
    return bench::AllocationCount() - before;
  };
  const uint64_t own = count_allocations();
  MustStart(Real(Mode::kRing));
  EXPECT_EQ(count_allocations(), own);
  EXPECT_EQ(Stop().Scope("aten::clamp_min_").calls, 101U);
}

}  // namespace
}  // namespace stint::test
