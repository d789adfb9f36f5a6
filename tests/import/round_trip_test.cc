// Exporting to Chrome JSON and importing again changes no figure.

#include <gmock/gmock.h>

#include <random>

#include "base/distribution.h"
#include "import/imported.h"
#include "render/chrome/chrome_writer.h"

namespace stint::test {
namespace {

// Does whatever a stream allows, on a clock so coarse that most times are equal.
class RandomRecording final : public Source {
 public:
  explicit RandomRecording(unsigned seed) : seed_(seed) {}

  void Replay(Sink& sink) const override { Play(sink, seed_).All(); }

 private:
  class Play {
   public:
    Play(Sink& sink, unsigned seed)
        : random_(seed),
          has_device_work_(seed % 2 == 1),
          stage_(sink, {Mode::kTrace, 42, "host", "app", kStartNs, 77, 9, true, false, "Saved.",
                        JobRank{3, 8}}) {
      sink.OnProcess({50, "other"});
      tracks_ = {stage_.track, &stage_.stream.AddThread({2, 43, "worker", 50})};
    }

    void All() {
      for (int step = 0; step < 400; ++step) {
        now_ns_ += Below(3) == 0 ? static_cast<int64_t>(Below(2000)) : 0;
        Act(*tracks_[Below(2)]);
      }
      // Which call has a name's GPU time is a guess if only an inner one never ends.
      for (Track* track : tracks_) {
        while (has_device_work_ && !track->open.empty()) stage_.stream.End(*track, now_ns_);
      }
      while (has_device_work_ && next_to_end_ < next_key_) {
        stage_.stream.EndDetached(next_to_end_++, now_ns_, Outcome::kFinished);
      }
      // A tracer hands its records over late.
      for (const auto& record : device_records_) record();
      auto readings = std::make_shared<Readings>();
      readings->AddCounter("hits", INT64_MIN);
      readings->AddMetric({"size",
                           MetricUnit::kBytes,
                           nullptr,
                           3,
                           1,
                           0.1 + 0.2,
                           2.5,
                           4.5,
                           {},
                           {{2.5, 2}, {4.5, 1}},
                           {}});
      stage_.ending.readings = readings;
      stage_.ending.tally.dropped = 5;
      stage_.ending.tally.end_ns = now_ns_ + 7;
      stage_.stream.Finish(stage_.ending);
    }

   private:
    static constexpr int64_t kStartNs = 1'800'000'000'000'000'001;

    size_t Below(size_t limit) { return random_() % limit; }

    const Site& AnySite() {
      return stage_.SiteOf(std::string("a\"\\<\n").substr(0, Below(6)),
                           static_cast<TracerEventType>(Below(8)),
                           static_cast<EventRole>(Below(3)));
    }

    void Act(Track& track) {
      Stream& stream = stage_.stream;
      const size_t action = Below(20);
      if (action < 7) return Begin(track);
      if (action == 7 && has_device_work_) return AddDeviceWork(track);
      if (action == 8) {
        return stream.sink().OnMemory(
            track, {now_ns_, "cpu", static_cast<TracerMemEventType>(Below(4)), 16,
                    static_cast<int64_t>(Below(3)), 5, 9});
      }
      if (action == 9) return stream.sink().OnPoint({"size", now_ns_, true, BitsOf(2)});
      if (action == 10 && next_to_end_ < next_key_) {
        return stream.EndDetached(next_to_end_++, now_ns_, Outcome::kFinished);
      }
      if (track.open.empty()) return;
      const size_t position = Below(track.open.size());
      if (action == 11) return stream.Detach(track, position, now_ns_, next_key_++);
      if (action == 12)
        return stream.EndAt(track, position, now_ns_ - static_cast<int64_t>(Below(2)) * 500,
                            Outcome::kFinished);
      stream.End(track, now_ns_);
    }

    void Begin(Track& track) {
      track.adopter = Below(4) == 0
                          ? &stage_.SiteOf("job", TracerEventType::Pass, EventRole::kSpecial)
                          : nullptr;
      stage_.stream.Begin(track, AnySite(), now_ns_, 0);
      const size_t detail = Below(8);
      if (detail == 0) {
        stage_.stream.MarkInstant(track.open.back());
        stage_.stream.End(track, now_ns_);
      } else if (detail == 1) {
        stage_.stream.AddArgument(track.open.back(), "op_type", std::string("mm"));
        stage_.stream.AddArgument(track.open.back(), "input_shapes", std::to_string(Below(3)));
      }
    }

    void AddDeviceWork(const Track& track) {
      const uint32_t thread = Below(8) == 0 ? 99 : track.thread.os_id;
      const uint64_t id = device_records_.size() + 1;
      const CallRecord call{{thread, now_ns_ + 1, now_ns_ + 3, id},
                            &stage_.SiteOf("launch", TracerEventType::CudaRuntime)};
      const bool captures = Below(5) == 0;
      const OpRecord op{{static_cast<DeviceOpKind>(Below(kDeviceOpKindCount)),
                         Below(2),
                         now_ns_ + 5,
                         now_ns_ + static_cast<int64_t>(5 + Below(3000)),
                         id,
                         Below(id),
                         0,
                         {}},
                        &stage_.SiteOf("op", TracerEventType::CudaRuntime),
                        &stage_.SiteOf(Below(2) == 0 ? "0" : "npu:1"),
                        Below(5) == 0 ? &AnySite() : nullptr};
      now_ns_ += 4000;
      device_records_.emplace_back([this, call, op, captures] {
        Sink& sink = stage_.stream.sink();
        if (captures) return sink.OnGraphNode({call.correlation, call.thread, call.begin_ns});
        sink.OnDeviceCall(call);
        sink.OnDeviceOp(op);
      });
    }

    std::mt19937 random_;
    bool has_device_work_;
    Stage stage_;
    std::vector<Track*> tracks_;
    int64_t now_ns_ = kStartNs;
    uint64_t next_key_ = 1;
    uint64_t next_to_end_ = 1;
    std::vector<std::function<void()>> device_records_;
  };

  unsigned seed_;
};

std::string AsChromeJson(const Source& source) {
  StringOutput output;
  ChromeWriter writer(output);
  source.Replay(writer);
  return output.text();
}

class Parts final : public PartedOutput {
 public:
  void Write(std::string_view bytes) override { texts.back() += bytes; }
  void NextPart() override { texts.emplace_back(); }

  std::vector<std::string> texts = {""};
};

TEST(RoundTrip, ChangesNothingInTheReport) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    const RandomRecording recording(seed);
    const std::string report = WholeReportOf(recording);
    const std::string text = AsChromeJson(recording);
    ASSERT_EQ(WholeReportOf(*Imported(text, /*keeps_arguments=*/false)), report) << seed;
    ASSERT_EQ(WholeReportOf(*Imported(AsChromeJson(Bytes(Encode(*Imported(text)))))), report)
        << seed;
  }
}

TEST(RoundTrip, KeepsTheRankAndTheClocksAlignment) {
  const Script script([](Stage& stage) {
    stage.ending.tally.alignment = {~uint64_t{0}, {1, -2}, {3, 4}, 5};
  });
  const ClockAlignment alignment = Imported(AsChromeJson(Bytes(Encode(script))))->tally.alignment;
  EXPECT_EQ(alignment.job_key, ~uint64_t{0});
  EXPECT_EQ(alignment.first.reference_ns, -2);
  EXPECT_EQ(alignment.last.own_ns, 3);
  EXPECT_EQ(alignment.error_ns, 5);
  EXPECT_EQ(Imported(AsChromeJson(Bytes(Encode(RandomRecording(0)))))->info.rank->world_size, 8U);
}

TEST(RoundTrip, PartsFitTheirLimitOpenAloneAndJoinToTheWhole) {
  constexpr size_t kLimit = 6000;
  const RandomRecording recording(1);
  Parts parts;
  ChromeWriter writer(parts, kLimit);
  recording.Replay(writer);
  ASSERT_GT(parts.texts.size(), 5U);

  ChromeImporter importer(/*keeps_arguments=*/true);
  for (const std::string& text : parts.texts) {
    EXPECT_LE(text.size(), kLimit);
    EXPECT_TRUE(Json::Parse(text).Has("traceEvents"));
    EXPECT_THAT(ImportedReport(text)["notices"].items.at(0).text,
                ::testing::HasSubstr("This is only part"));
    StringInput input(text);
    importer.Read(input, "part");
  }
  EXPECT_EQ(WholeReportOf(*importer.Finish()), WholeReportOf(recording));

  ChromeWriter cramped(parts, 100);
  EXPECT_THROW(recording.Replay(cramped), Failure);
}

}  // namespace
}  // namespace stint::test
