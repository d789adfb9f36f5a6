#include <mutex>
#include <optional>
#include <utility>

#include "analysis/summary/summary_builder.h"
#include "profiler/readers/keeper.h"
#include "profiler/readers/metric_tracks.h"
#include "profiler/readers/pace.h"
#include "profiler/readers/provisional_end.h"
#include "profiler/readers/rotation.h"
#include "record/read/drainer.h"
#include "render/chrome/chrome_writer.h"
#include "render/export.h"
#include "trace/model/tee_sink.h"

namespace stint {
namespace {

// Where recording threads may want the drain mutex, it is never held for I/O.
class SummaryKeeper final : public Keeper {
 public:
  explicit SummaryKeeper(Parts parts)
      : parts_(std::move(parts)),
        builder_(parts_.recorder->budget().summary_bytes),
        stream_(ChooseSink(), parts_.info, parts_.recorder->budget().max_detached),
        drainer_(*parts_.recorder, parts_.clock, stream_) {
    if (!chrome_) stream_.KeepOnlyShapes();
    Checkpoint();
    if (chrome_) RotateWhenFull(drainer_, stream_, *chrome_, *parts_.output);
  }

  void Work(bool is_tick) override {
    drainer_.DrainFull();
    if (is_tick) Checkpoint();
  }

  Kept Snapshot() override { return {nullptr, std::make_shared<Summary>(Copy())}; }

  Drainer* drainer() override { return &drainer_; }

  Kept Finish() override {
    std::unique_lock lock(drain_mutex());
    Ending ending = drainer_.DrainAll();
    ending.readings = TakeReadings();
    stream_.Finish(ending);
    parts_.recorder->workspace().folder = nullptr;
    lock.unlock();

    auto summary = std::make_shared<Summary>(builder_.Take());
    if (WritesSummary()) Export(*summary, parts_.output->format(), *parts_.output, 0);
    return {nullptr, std::move(summary)};
  }

 private:
  std::mutex& drain_mutex() const { return parts_.recorder->workspace().drain_mutex; }
  bool WritesSummary() const { return parts_.output != nullptr && !chrome_; }

  Sink& ChooseSink() {
    if (parts_.output == nullptr || parts_.output->format() != OutputFormat::kChromeJson) {
      return builder_;
    }
    return tee_.emplace(builder_, chrome_.emplace(*parts_.output, parts_.output->is_in_parts()));
  }

  // The summary as it would be if the recording ended now.
  Summary Copy() {
    drainer_.DrainFull();
    std::unique_lock lock(drain_mutex());
    Ending ending = drainer_.DrainAll();
    SummaryBuilder builder = builder_;
    Stream stream(stream_, builder);
    lock.unlock();
    ending.readings = TakeReadings();
    stream.Finish(ending);
    return builder.Take();
  }

  void Checkpoint() {
    if (WritesSummary() && rewrite_pace_.RunIfDue([this] { Rewrite(); })) return;
    const std::lock_guard lock(drain_mutex());
    const Ending ending = drainer_.DrainAll();
    if (chrome_) provisional_end_.Checkpoint(stream_, ending, *chrome_, *parts_.output);
  }

  void Rewrite() {
    Summary summary = Copy();
    summary.tally.cut_short = 1;
    StringOutput whole;
    Export(summary, parts_.output->format(), whole, 0);
    parts_.output->WriteProvisionalEnd(whole.text());
  }

  Parts parts_;
  SummaryBuilder builder_;
  std::optional<ChromeWriter> chrome_;
  std::optional<TeeSink> tee_;
  Stream stream_;
  Drainer drainer_;
  Pace rewrite_pace_{400'000'000};
  ProvisionalEnd provisional_end_;
};

}  // namespace

std::unique_ptr<Keeper> KeepSummary(Keeper::Parts parts) {
  return std::make_unique<SummaryKeeper>(std::move(parts));
}

}  // namespace stint
