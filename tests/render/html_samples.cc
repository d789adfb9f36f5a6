// Writes scripted recordings into the current folder, for the tests in browser/ and the README's
// picture. With a number, it writes only large.stint, with that many scopes.

#include <fmt/core.h>

#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <optional>
#include <random>

#include "analysis/timeline/timelines.h"
#include "base/distribution.h"
#include "support/script.h"
#include "trace/model/request.h"

namespace stint::test {
namespace {

constexpr int64_t kUs = 1000;

TracerEventType TypeOf(const std::string& name) {
  static const std::map<std::string, TracerEventType> kTypes = {
      {"step", TracerEventType::ProfileStep},
      {"next_batch", TracerEventType::Dataloader},
      {"forward", TracerEventType::Forward},
      {"backward", TracerEventType::Backward},
      {"optimizer", TracerEventType::Optimization}};
  const auto known = kTypes.find(name);
  return known == kTypes.end() ? TracerEventType::UserDefined : known->second;
}

// 60 steps of a small transformer on two devices. Every 16th waits for its batch.
class Training final : public Source {
 public:
  explicit Training(int64_t adam_us = 650, std::optional<JobRank> rank = {})
      : adam_us_(adam_us), rank_(rank) {}

  void Replay(Sink& sink) const override {
    RecordingInfo info{Mode::kTrace, 42, "", "train", 0, 0, 7, true};
    info.rank = rank_;
    Player(sink, info, adam_us_).Play();
  }

 private:
  int64_t adam_us_;
  std::optional<JobRank> rank_;

  class Player {
   public:
    Player(Sink& sink, const RecordingInfo& info, int64_t adam_us)
        : sink_(sink), stage_(sink, info), adam_us_(adam_us) {}

    void Play() {
      Track* const main = stage_.track;
      Track* const loader = &stage_.stream.AddThread({2, 43, "loader"});
      for (int step = 0; step < 60; ++step) {
        const int64_t begin_ns = now_ns_;
        stage_.track = loader;
        LoadBatch();
        now_ns_ = begin_ns;
        stage_.track = main;
        Step(step);
      }
      auto readings = std::make_shared<Readings>();
      readings->AddCounter("tokens", tokens_);
      readings->AddCounter("queued_batches", queued_);
      readings->AddMetric(loss_);
      stage_.ending.readings = readings;
      stage_.ending.tally.end_ns = now_ns_;
      stage_.stream.Finish(stage_.ending);
    }

   private:
    // About `us`, with a tail. The standard's distributions differ between libraries.
    int64_t About(int64_t us) {
      int64_t ns = us * 700;
      for (int i = 0; i < 4; ++i) ns += us * static_cast<int64_t>(random_() % 150);
      return random_() % 24 == 0 ? ns + us * static_cast<int64_t>(random_() % 1500) : ns;
    }

    template <typename Body>
    void In(const std::string& name, int64_t self_us, Body body) {
      stage_.Begin(stage_.SiteOf(name, TypeOf(name)), now_ns_);
      body();
      now_ns_ += About(self_us);
      stage_.End(now_ns_);
    }
    void Work(const std::string& name, int64_t us) {
      In(name, us, [] {});
    }

    void Launch(const std::string& scope, int64_t host_us, const std::string& op, int64_t device_us,
                DeviceOpKind kind = DeviceOpKind::kKernel) {
      const int64_t begin_ns = now_ns_;
      Work(scope, host_us);
      const bool is_copy = kind == DeviceOpKind::kMemcpy;
      const Site& call = stage_.SiteOf(is_copy ? "cudaMemcpyAsync" : "cudaLaunchKernel",
                                       TracerEventType::CudaRuntime);
      sink_.OnDeviceCall({{42, begin_ns + kUs, begin_ns + 9 * kUs, ++correlation_}, &call});
      for (size_t device = 0; device < free_ns_.size(); ++device) {
        const int64_t start_ns = std::max(free_ns_[device], begin_ns + 12 * kUs);
        free_ns_[device] = start_ns + About(device_us) * (device == 0 ? 10 : 7) / 10;
        sink_.OnDeviceOp(
            {{kind, 7, start_ns, free_ns_[device], correlation_, 0, is_copy ? 4 << 20 : 0, {}},
             &stage_.SiteOf(op),
             &stage_.SiteOf(std::to_string(device))});
      }
    }

    void LoadBatch() {
      In("load_batch", 60, [this] {
        Work("read_shard", 700);
        In("tokenize", 250, [this] { Work("merge_pairs", 800); });
        Work("collate", 300);
      });
    }

    void Layer(const std::string& suffix, int64_t weight) {
      const std::string gemm = "gemm_kernel<half, 128, 128, 32, RowMajor, Epilogue<Linear>>";
      In("attention" + suffix, 25, [&] {
        Launch("matmul", 60 * weight, gemm, 70 * weight);
        Launch("softmax" + suffix, 50 * weight, "softmax_warp<half, 10>", 35 * weight);
        Launch("matmul", 60 * weight, gemm, 70 * weight);
      });
      In("mlp" + suffix, 20, [&] {
        Launch("matmul", 75 * weight, gemm, 110 * weight);
        Launch("gelu" + suffix, 35 * weight, "elementwise<4, Gelu<half>>", 15 * weight);
      });
      Launch("layer_norm" + suffix, 45 * weight, "layer_norm_rows<half>", 20 * weight);
    }

    void Step(int step) {
      In("step", 80, [&] {
        Work("next_batch", step % 16 == 11 ? 12'000 : 120);
        Launch("to_device", 150, "Memcpy HtoD", 170, DeviceOpKind::kMemcpy);
        In("forward", 90, [this] {
          for (int layer = 0; layer < 6; ++layer) Layer("", 1);
        });
        In("backward", 140, [this] {
          for (int layer = 0; layer < 6; ++layer) Layer("_grad", 2);
          Launch("all_reduce", 350, "ncclKernel_AllReduce_Sum_half", 420);
        });
        In("optimizer", 120, [this] { Launch("adam", adam_us_, "fused_adam<float>", 380); });
        now_ns_ = std::max({now_ns_, free_ns_[0], free_ns_[1]});
      });
      tokens_ += 8192;
      queued_ = 7 - (step + 5) % 16 / 2;
      const double loss =
          1.9 + 7 * std::exp(-step / 14.0) + static_cast<double>(random_() % 100) / 200;
      Merge(loss_, {"loss", MetricUnit::kValue, nullptr, 1, 0, loss, loss, loss, {}, {{loss, 1}}});
      sink_.OnPoint({"tokens", now_ns_, false, static_cast<uint64_t>(tokens_)});
      sink_.OnPoint({"queued_batches", now_ns_, false, static_cast<uint64_t>(queued_)});
      sink_.OnPoint({"loss", now_ns_, true, BitsOf(loss)});
    }

    Sink& sink_;
    Stage stage_;
    int64_t adam_us_;
    std::mt19937 random_{1};
    int64_t now_ns_ = 0;
    std::array<int64_t, 2> free_ns_{};
    uint64_t correlation_ = 0;
    int64_t tokens_ = 0;
    int64_t queued_ = 0;
    MetricData loss_{"loss", MetricUnit::kValue, nullptr, 0, 0, 0, 0, 0, {}, {}};
  };
};

// Awkward text in every place that takes any, figures past 2^53, a loss and an open scope.
void PlayOdd(Stage& stage) {
  const std::vector<std::string> names = {"a\"b",
                                          R"(C:\new\t.py)",
                                          "end\\",
                                          "a\nb",
                                          "a\x01z",
                                          "日本語",
                                          "</script>",
                                          "<!--<script>",
                                          "<b>bold</b>&amp;",
                                          "=1+1",
                                          "a;b",
                                          "\x1b[31mred",
                                          "__proto__",
                                          "",
                                          std::string(4000, 'k')};
  constexpr int64_t kInexact = (int64_t{1} << 53) + 1;
  Sink& sink = stage.stream.sink();
  auto readings = std::make_shared<Readings>();
  uint32_t thread = 1;
  for (const std::string& name : names) {
    ++thread;
    stage.track = &stage.stream.AddThread({thread, thread, name});
    stage.Call(name, 0, kInexact);
    sink.OnDeviceOp({{DeviceOpKind::kKernel, 7, 0, 500, 0, 0, 0, {}},
                     &stage.SiteOf(name),
                     &stage.SiteOf(name)});
    sink.OnPoint({name, 100, false, kInexact});
    readings->AddCounter(name, kInexact);
    readings->AddMetric({name, MetricUnit::kTime, nullptr, 1, 0, 5, 5, 5, {}, {{5, 1}}});
  }
  stage.Begin("<i>open</i>", kInexact);
  stage.stream.AddArgument(stage.track->open.back(), "<u>key</u>", std::string("</script><s>"));
  stage.ending.readings = readings;
  stage.ending.tally.dropped = 3;
  stage.ending.tally.end_ns = kInexact + 2000;
}

// 50,000 paths: 250 callers of 199 callees each.
void PlayWide(Stage& stage) {
  int64_t now_ns = 0;
  for (int caller = 0; caller < 250; ++caller) {
    stage.Begin(fmt::format("caller {}", caller), now_ns);
    for (int callee = 0; callee < 199; ++callee, now_ns += 1000) {
      stage.Call(fmt::format("callee {}.{}.", caller, callee), now_ns, now_ns + 500 + callee);
    }
    stage.End(now_ns);
  }
  stage.ending.tally.end_ns = now_ns;
}

// A quarter busy, in two sweeps over the same time. The first is more than a report holds.
void PlayShuffled(Stage& stage) {
  const Site& name = stage.SiteOf("0");
  for (const int64_t offset_ns : {0, 400}) {
    for (int64_t i = 0; i < int64_t{Timelines::kMaxHeldIntervals}; ++i) {
      const int64_t begin_ns = 800 * i + offset_ns;
      stage.stream.sink().OnDeviceOp(
          {{DeviceOpKind::kKernel, 7, begin_ns, begin_ns + 100, 0, 0, 0, {}}, &name, &name});
    }
  }
}

// A request every 10 ms, which a worker takes up after 100 us. Every 50th waits 4 ms for a lock.
void PlayServer(Stage& stage) {
  Track& front = *stage.track;
  Track& worker = stage.stream.AddThread({2, 43, "worker"});
  Track& indexer = stage.stream.AddThread({3, 44, "indexer"});
  const auto give = [&stage](std::string_view key, const ArgValue& value) {
    stage.stream.AddArgument(stage.track->open.back(), std::string(key), value);
  };
  for (int64_t id = 0; id < 200; ++id) {
    const int64_t ns = id * 10'000 * kUs;
    const int64_t wait_ns = id % 50 == 49 ? 4000 * kUs : 0;
    const int64_t found_ns = ns + 400 * kUs + wait_ns;
    const int64_t end_ns = found_ns + 200 * kUs;
    const std::string tenant = fmt::format("t{}", id / 2 % 2);
    stage.track = &front;
    stage.Begin(stage.SiteOf("search", TracerEventType::Request), ns);
    give("id", id);
    give("tenant", tenant);
    give(kRequestKey, id + 1);
    give(kStretchesKey, int64_t{1});
    stage.stream.Detach(front, 0, ns, static_cast<uint64_t>(id) + 1);
    stage.track = &indexer;
    if (wait_ns != 0) stage.Call("reload index", ns, found_ns);

    stage.track = &worker;
    stage.Begin(stage.SiteOf("working on search", TracerEventType::Request, kWorkRole),
                ns + 100 * kUs);
    give("tenant", tenant);
    give(kRequestKey, id + 1);
    stage.Begin("look up", ns + 100 * kUs);
    StateReading waited{found_ns, 300 * kUs + wait_ns, {}, {}};
    waited.times.blocked_ns = wait_ns;
    if (wait_ns != 0) waited.wait = {WaitKind::kLock, &stage.SiteOf("reload index")};
    stage.stream.AddReading(worker, waited);
    stage.End(found_ns);
    stage.Begin("rank", found_ns);
    stage.stream.AddReading(worker, {end_ns, 200 * kUs, {}, {}});
    stage.End(end_ns);
    stage.End(end_ns);
    stage.stream.EndDetached(static_cast<uint64_t>(id) + 1, end_ns, Outcome::kFinished);
    stage.ending.tally.end_ns = end_ns;
  }
}

// "leaf" takes 5 ms in "first", 4 us in "second", and 2 us in "first" on another thread. Samples
// find two functions in 3 of the 10 ms that "second" has to itself.
void PlayPaths(Stage& stage) {
  const auto call = [&stage](const std::string& caller, int64_t begin_ns, int64_t ns) {
    stage.Begin(caller, begin_ns);
    stage.Begin("leaf", begin_ns);
    stage.stream.AddArgument(stage.track->open.back(), "size",
                             std::string(ns > 10 * kUs ? "large" : "small"));
    stage.End(begin_ns + ns);
  };
  call("first", 0, 5000 * kUs);
  stage.End(5996 * kUs);
  call("second", 5996 * kUs, 4 * kUs);
  const Site& module = stage.SiteOf("ab12 /opt/app");
  for (const int64_t ms : {7, 8, 9}) {
    const uint64_t address = ms == 9 ? 0x30 : 0x20;
    stage.stream.AddSample(
        *stage.track,
        {ms * 1000 * kUs,
         {1000 * kUs, {{&stage.SiteOf("second"), false}}, {{&module, address}, {&module, 0x10}}}});
  }
  stage.End(stage.ending.tally.end_ns = 16'000 * kUs);
  stage.track = &stage.stream.AddThread({2, 43, "worker"});
  call("first", 0, 2 * kUs);
  stage.End(4000 * kUs);
}

// One of 8 ranks. In each of 20 steps, rank 3 loads for 15 ms longer than the others.
class JobRankScript final : public Source {
 public:
  explicit JobRankScript(uint32_t rank) : rank_(rank) {}

  void Replay(Sink& sink) const override {
    constexpr int64_t kMs = 1000 * kUs;
    RecordingInfo info{Mode::kTrace, 42 + rank_, "", "train", 0, 0};
    info.rank = JobRank{rank_, 8};
    Stage stage(sink, info);
    for (int64_t ns = 0; ns < 2000 * kMs; ns += 100 * kMs) {
      const int64_t loaded_ns = ns + (rank_ == 3 ? 25 : 10) * kMs;
      stage.Begin(stage.SiteOf("step", TracerEventType::ProfileStep), ns);
      stage.Call("load", ns, loaded_ns);
      stage.Call("compute", loaded_ns, loaded_ns + 65 * kMs);
      stage.Call("MPI_Allreduce", loaded_ns + 65 * kMs, ns + 100 * kMs);
      stage.End(stage.ending.tally.end_ns = ns + 100 * kMs);
    }
    stage.stream.Finish(stage.ending);
  }

 private:
  uint32_t rank_;
};

constexpr std::string_view kClangTrace = R"json({"traceEvents": [
{"pid": 1, "tid": 1, "ph": "X", "ts": 20, "dur": 300, "name": "Source", "args": {"detail": "vector"}},
{"pid": 1, "tid": 1, "ph": "X", "ts": 10, "dur": 500, "name": "Source", "args": {"detail": "big.h"}},
{"pid": 1, "tid": 1, "ph": "X", "ts": 520, "dur": 50, "name": "Source", "args": {"detail": "small.h"}},
{"pid": 1, "tid": 1, "ph": "X", "ts": 600, "dur": 90, "name": "InstantiateClass", "args": {"detail": "std::vector<int>"}},
{"pid": 1, "tid": 1, "ph": "X", "ts": 700, "dur": 200, "name": "OptFunction", "args": {"detail": "main"}},
{"pid": 1, "tid": 1, "ph": "X", "ts": 0, "dur": 1000, "name": "ExecuteCompiler"}]})json";

// Eight threads in turn, each with calls that are four deep, of 64 names and varied lengths.
void PlayLarge(Stage& stage, int64_t scopes) {
  std::vector<Track*> tracks;
  std::vector<const Site*> sites;
  for (uint32_t i = 0; i < 64; ++i) {
    if (i < 8) tracks.push_back(&stage.stream.AddThread({2 + i, 100 + i, "worker"}));
    sites.push_back(&stage.SiteOf(fmt::format("scope {}", i)));
  }
  std::minstd_rand random(1);
  for (int64_t turn = 0; turn < scopes / 1000; ++turn) {
    stage.track = tracks[turn % 8];
    int64_t now_ns = std::max<int64_t>(stage.track->now_ns, 0);
    for (size_t call = 0; call < 250; ++call) {
      for (size_t depth = 0; depth < 4; ++depth)
        stage.Begin(*sites[4 * (call % 16) + depth],
                    now_ns += static_cast<int64_t>(random() % 500));
      if (random() % 2000 == 0) now_ns += static_cast<int64_t>(random() % 400'000);
      for (size_t depth = 0; depth < 4; ++depth)
        stage.End(now_ns += static_cast<int64_t>(random() % 2000));
    }
    stage.ending.tally.end_ns = std::max(stage.ending.tally.end_ns, now_ns);
  }
}

void Save(const std::string& path, const Source& source) {
  std::ofstream(path, std::ios::binary) << Encode(source);
}

}  // namespace
}  // namespace stint::test

int main(int argc, char** argv) {
  using namespace stint::test;
  if (argc > 1) {
    Save("large.stint", Script([scopes = std::strtoll(argv[1], nullptr, 10)](Stage& stage) {
           PlayLarge(stage, scopes);
         }));
    return 0;
  }
  std::error_code error;
  std::filesystem::create_directory("job", error);
  for (uint32_t rank = 0; rank < 6; ++rank)
    Save(fmt::format("job/rank{}.stint", rank), JobRankScript(rank));
  std::ofstream("clang.json") << kClangTrace;
  Save("paths.stint", Script(&PlayPaths));
  Save("server.stint", Script(&PlayServer));
  Save("slower.stint", Training(2600));
  Save("gpu0.stint", Training(650, stint::JobRank{0, 2}));
  Save("gpu1.stint", Training(2600, stint::JobRank{1, 2}));
  Save("train.stint", Training());
  Save("summary.stint", Summarized(Training()));
  Save("odd.stint", Script(&PlayOdd));
  Save("wide.stint", Script(&PlayWide));
  Save("shuffled.stint", Script(&PlayShuffled));
  Save("empty.stint", Script([](Stage&) {}));
}
