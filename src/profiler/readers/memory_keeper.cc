#include <mutex>
#include <optional>
#include <utility>

#include "profiler/readers/keeper.h"
#include "profiler/readers/metric_tracks.h"
#include "profiler/session/post_mortem.h"
#include "record/read/capture.h"
#include "render/export.h"

namespace stint {
namespace {

// What the output says if the process dies before the recording is written.
class CutAtStart final : public Source {
 public:
  explicit CutAtStart(const RecordingInfo& info) : info_(info) {}

  void Replay(Sink& sink) const override {
    Ending ending;
    ending.tally.cut_short = 1;
    ending.tally.end_ns = info_.start_ns;
    Stream(sink, info_, 0).Finish(ending);
  }

 private:
  const RecordingInfo& info_;
};

class MemoryKeeper final : public Keeper {
 public:
  explicit MemoryKeeper(Parts parts) : parts_(std::move(parts)) {
    if (parts_.recorder->workspace().ring_file)
      post_mortem_.emplace(parts_.recorder->workspace(), parts_.info, parts_.clock);
    if (parts_.output == nullptr) return;
    StringOutput placeholder;
    Export(CutAtStart(parts_.info), parts_.output->format(), placeholder, 0);
    parts_.output->WriteProvisionalEnd(placeholder.text());
  }

  void Work(bool is_tick) override {
    parts_.recorder->workspace().pool.PopulateAhead();
    const std::lock_guard lock(clock_mutex_);
    if (is_tick) parts_.clock.AddAnchor();
    if (post_mortem_) post_mortem_->ShowLife(parts_.clock);
  }

  Kept Snapshot() override { return {Take(CaptureManner::kCopy), nullptr}; }
  std::shared_ptr<ChunkRecording> Borrow() override { return Take(CaptureManner::kBorrow); }

  Kept Finish() override {
    const std::shared_ptr<ChunkRecording> events = Take(CaptureManner::kInPlace);
    if (parts_.output != nullptr) {
      Export(*events, parts_.output->format(), *parts_.output, kHostSummaryBytes);
    }
    if (post_mortem_) post_mortem_->ReplaceWith(*events);
    return {events, nullptr};
  }

 private:
  std::shared_ptr<ChunkRecording> Take(CaptureManner manner) {
    std::unique_lock lock(clock_mutex_);
    ClockMap clock = parts_.clock;
    lock.unlock();
    auto recording =
        Capture(manner, parts_.recorder, parts_.chunk_lease, parts_.info, std::move(clock));
    recording->ending.readings = TakeReadings();
    return recording;
  }

  Parts parts_;
  std::mutex clock_mutex_;
  std::optional<PostMortem> post_mortem_;
};

}  // namespace

std::unique_ptr<Keeper> KeepInMemory(Keeper::Parts parts) {
  return std::make_unique<MemoryKeeper>(std::move(parts));
}

}  // namespace stint
