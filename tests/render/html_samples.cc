// Writes scripted recordings into the current folder, for browser.mjs and the README's picture.

#include <fmt/core.h>

#include <cmath>
#include <fstream>
#include <random>

#include "analysis/timeline/timelines.h"
#include "base/distribution.h"
#include "support/script.h"

namespace stint::test {
namespace {

constexpr int64_t kUs = 1000;

// 60 steps of a small transformer on two devices. Every 16th waits for its batch.
class Training final : public Source {
 public:
  void Replay(Sink& sink) const override { Player(sink).Play(); }

 private:
  class Player {
   public:
    explicit Player(Sink& sink)
        : sink_(sink), stage_(sink, {Mode::kTrace, 42, "", "train", 0, 0, 7, true}) {}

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
      stage_.Begin(name, now_ns_);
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
        In("optimizer", 120, [this] { Launch("adam", 650, "fused_adam<float>", 380); });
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

void Save(const char* path, const Source& source) {
  std::ofstream(path, std::ios::binary) << Encode(source);
}

}  // namespace
}  // namespace stint::test

int main() {
  using namespace stint::test;
  Save("train.stint", Training());
  Save("summary.stint", Summarized(Training()));
  Save("odd.stint", Script(&PlayOdd));
  Save("wide.stint", Script(&PlayWide));
  Save("shuffled.stint", Script(&PlayShuffled));
  Save("empty.stint", Script([](Stage&) {}));
}
