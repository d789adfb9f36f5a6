// What stint::torch adds to one small operator, and to training. Each figure is the median over
// many short rounds, in which the things compared take turns.

#include <ATen/ops/ones.h>
#include <ATen/record_function.h>
#include <gflags/gflags.h>
#include <stint/record_event.h>
#include <stint/torch.h>
#include <torch/csrc/autograd/profiler_kineto.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "measure.h"
#include "targets.h"
#include "train/trainer.h"

namespace stint::bench {
namespace {

class Rounds {
 public:
  void Add(double value) {
    values_.insert(std::upper_bound(values_.begin(), values_.end(), value), value);
  }

  double Median() const { return values_[values_.size() / 2]; }

  // Half the width of the median's 95% confidence interval, whatever the distribution.
  double Noise() const {
    const size_t middle = values_.size() / 2;
    const auto reach = static_cast<size_t>(std::sqrt(static_cast<double>(values_.size())));
    return (values_[middle + reach] - values_[middle - reach]) / 2;
  }

 private:
  std::vector<double> values_;
};

void StartRingWithoutLevel() {
  Options options;
  options.mode = Mode::kRing;
  options.output = "";
  MustStart(options);
}

// At level 0 libtorch has no callback for operators, as in a program without Stint.
void SetTorchLevel(const char* level) { gflags::SetCommandLineOption("stint_level", level); }

template <typename Measure>
double WithEmptyCallback(Measure measure) {
  const at::CallbackHandle handle = at::addGlobalCallback(at::RecordFunctionCallback(
      [](const at::RecordFunction& /*call*/) { return std::unique_ptr<at::ObserverContext>(); },
      [](const at::RecordFunction& /*call*/, at::ObserverContext* /*context*/) {}));
  const double ns = measure();
  at::removeCallback(handle);
  return ns;
}

struct ProfiledCost {
  double running_ns;  // For each call.
  double stop_ns;     // For all of them.
};

template <typename Measure>
ProfiledCost WithTorchProfiler(Measure measure) {
  namespace profiler = torch::autograd::profiler;
  const profiler::ProfilerConfig config(profiler::ProfilerState::KINETO);
  profiler::prepareProfiler(config, {profiler::ActivityType::CPU});
  profiler::enableProfiler(config, {profiler::ActivityType::CPU});
  const double ns = measure();
  return {ns, NsEach(1, [] { profiler::disableProfiler(); })};
}

void TorchOperator(benchmark::State& state) {
  constexpr int kRounds = 301;
  constexpr int64_t kCalls = 2000;
  constexpr int64_t kWarmUpCalls = 1000;
  RecordTorchOperators();
  const at::Tensor one = at::ones({1});
  const auto measure = [&one] {
    const auto call = [&one] { one.neg_(); };  // It calls no other, so it is one scope.
    NsEach(kWarmUpCalls, call);
    return NsEach(kCalls, call);
  };

  StartRingWithoutLevel();
  measure();
  if (Snapshot().Scopes().size() != 1) {
    Stop();
    return state.SkipWithError("the operator is not one scope");
  }
  for (int scope = 0; scope < 10'000'000; ++scope) STINT_SCOPE("once round the ring");

  Rounds floor, plain, empty, ours, over_empty, theirs, their_stop, with_shapes;
  for ([[maybe_unused]] auto run : state) {
    for (int round = 0; round < kRounds; ++round) {
      SetTorchLevel("0");
      const ProfiledCost profiled = WithTorchProfiler(measure);
      const double plain_ns = measure();
      const double empty_ns = WithEmptyCallback(measure);
      SetTorchLevel("1");
      const double our_ns = measure();
      const double floor_ns = FloorNs(10 * kCalls);
      gflags::SetCommandLineOption("stint_op_info", "true");
      with_shapes.Add(measure() - plain_ns);
      gflags::SetCommandLineOption("stint_op_info", "false");
      floor.Add(floor_ns);
      plain.Add(plain_ns);
      empty.Add(empty_ns - plain_ns);
      ours.Add(our_ns - plain_ns);
      over_empty.Add((our_ns - empty_ns) / floor_ns);
      theirs.Add(profiled.running_ns - plain_ns);
      their_stop.Add(profiled.stop_ns / (kWarmUpCalls + kCalls));
    }
  }
  Stop();
  state.counters["floor_ns"] = floor.Median();
  state.counters["operator_ns"] = plain.Median();
  state.counters["empty_ns"] = empty.Median();
  state.counters["stint_ns"] = ours.Median();
  state.counters["shapes_ns"] = with_shapes.Median();
  state.counters["profiler_ns"] = theirs.Median();
  state.counters["x_floor"] = over_empty.Median();
  state.counters["noise"] = over_empty.Noise();
  state.counters["x_profiler"] = ours.Median() / theirs.Median();
  state.counters["empty_x_profiler"] = empty.Median() / theirs.Median();
  state.counters["x_stopped_profiler"] = ours.Median() / (theirs.Median() + their_stop.Median());
}

double OtherThreadsNs() {
  return static_cast<double>(ClockNs(CLOCK_PROCESS_CPUTIME_ID) - ClockNs(CLOCK_THREAD_CPUTIME_ID));
}

// One recording runs throughout, since a start fills its first pages at once, which a round of a
// few milliseconds would mistake for a steady cost. The collector's CPU time is added afterwards.
void MeasureTraining(benchmark::State& state, train::Trainer (*make_trainer)()) {
  constexpr int kNetworks = 15;  // One that has learnt all there is computes at another speed.
  constexpr int kRounds = 28;
  enum Turn { kPlain, kRecorded, kPlainAgain, kEmptyCallback, kTurns };
  RecordTorchOperators();
  const double others_before_ns = OtherThreadsNs();
  const int64_t own_before_ns = ClockNs(CLOCK_THREAD_CPUTIME_ID);
  StartRingWithoutLevel();

  Rounds plain, slower, control, empty;
  for ([[maybe_unused]] auto run : state) {
    for (int network = 0; network < kNetworks; ++network) {
      SetTorchLevel("0");
      train::Trainer trainer = make_trainer();
      const auto measure = [&trainer] {
        trainer.Step();
        return NsEach(1, [&trainer] { trainer.Step(); });
      };
      for (int round = 0; round < kRounds; ++round) {
        std::array<double, kTurns> ns{};
        for (int turn = round; turn < round + kTurns; ++turn) {
          SetTorchLevel(turn % kTurns == kRecorded ? "1" : "0");
          ns[turn % kTurns] =
              turn % kTurns == kEmptyCallback ? WithEmptyCallback(measure) : measure();
        }
        plain.Add(ns[kPlain]);
        slower.Add(100 * (ns[kRecorded] / ns[kPlain] - 1));
        empty.Add(100 * (ns[kEmptyCallback] / ns[kPlain] - 1));
        control.Add(100 * (ns[kPlainAgain] / ns[kPlain] - 1));
      }
    }
  }
  const double collector = 100 * (OtherThreadsNs() - others_before_ns) /
                           static_cast<double>(ClockNs(CLOCK_THREAD_CPUTIME_ID) - own_before_ns);
  SetTorchLevel("1");
  const Profile profile = Stop();
  uint64_t scopes = 0;
  for (const ScopeStats& scope : profile.Scopes()) scopes += scope.calls;
  const uint64_t steps = profile.Scope("step").calls;
  if (steps != 2 * kNetworks * kRounds) return state.SkipWithError("steps are missing");
  state.counters["step_us"] = plain.Median() / 1000;
  state.counters["scopes"] = static_cast<double>(scopes) / static_cast<double>(steps);
  state.counters["collector"] = collector;
  state.counters["percent"] = slower.Median() + collector;
  state.counters["noise"] = slower.Noise();
  state.counters["empty"] = empty.Median();
  state.counters["added_us"] = slower.Median() / 100 * plain.Median() / 1000;
  state.counters["control"] = control.Median();
}

void TorchTraining(benchmark::State& state) {
  MeasureTraining(state, [] { return train::Trainer(); });
}

// The same operators with less work in them, where their fixed cost shows.
void TorchTinyTraining(benchmark::State& state) {
  MeasureTraining(state, [] { return train::Trainer(/*features=*/64); });
}

BENCHMARK(TorchOperator)->Iterations(1);
BENCHMARK(TorchTraining)->Iterations(1);
BENCHMARK(TorchTinyTraining)->Iterations(1);

const Targets kTorchTargets = {
    {"A torch operator, over an empty callback", "TorchOperator", "x_floor", kFloors,
     Bound::kAtMost, 1.5},
    {"  noise", "TorchOperator", "noise", kFloors, Bound::kNone, 0},
    {"  share of what PyTorch's profiler adds", "TorchOperator", "x_profiler", "x", Bound::kNone,
     0},
    {"    an empty callback's share", "TorchOperator", "empty_x_profiler", "x", Bound::kNone, 0},
    {"    ours, counting that profiler's stop", "TorchOperator", "x_stopped_profiler", "x",
     Bound::kNone, 0},
    {"Training the example, in ring mode", "TorchTraining", "percent", "% more", Bound::kAtMost, 2},
    {"  noise", "TorchTraining", "noise", "%", Bound::kNone, 0},
    {"  with an empty callback instead", "TorchTraining", "empty", "% more", Bound::kNone, 0},
    {"  unprofiled against itself", "TorchTraining", "control", "% more", Bound::kNone, 0},
    {"  with 64 inputs instead of 784", "TorchTinyTraining", "percent", "% more", Bound::kNone, 0},
    {"    with an empty callback instead", "TorchTinyTraining", "empty", "% more", Bound::kNone, 0},
};

}  // namespace
}  // namespace stint::bench
