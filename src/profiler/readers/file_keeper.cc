#include <mutex>
#include <utility>

#include "profiler/readers/keeper.h"
#include "profiler/readers/metric_tracks.h"
#include "profiler/readers/provisional_end.h"
#include "profiler/readers/rotation.h"
#include "profiler/session/stored_recording.h"
#include "record/read/drainer.h"
#include "trace/file/file_writer.h"

namespace stint {
namespace {

// It writes with the drain mutex held, which in this mode no recording thread ever wants.
class FileKeeper final : public Keeper {
 public:
  explicit FileKeeper(Parts parts)
      : parts_(std::move(parts)),
        writer_(*parts_.output, parts_.output->is_in_parts()),
        stream_(writer_, parts_.info, parts_.recorder->budget().max_detached),
        drainer_(*parts_.recorder, parts_.clock, stream_) {
    RotateWhenFull(drainer_, stream_, writer_, *parts_.output);
  }

  void Work(bool is_tick) override {
    if (!is_tick) return drainer_.DrainFull();
    const std::lock_guard lock(parts_.recorder->workspace().drain_mutex);
    provisional_end_.Checkpoint(stream_, drainer_.DrainAll(), writer_, *parts_.output);
  }

  Kept Snapshot() override { return End(/*for_good=*/false); }
  Kept Finish() override { return End(/*for_good=*/true); }
  Drainer* drainer() override { return &drainer_; }

 private:
  // The last blocks are made in memory, where they also say how much a failed file is missing.
  Kept End(bool for_good) {
    const std::lock_guard lock(parts_.recorder->workspace().drain_mutex);
    Ending ending = drainer_.DrainAll();
    ending.readings = TakeReadings();
    stream_.Checkpoint(ending.tally);
    const std::string tail = stream_.Rehearse(writer_, ending);

    RecordingOutput& output = *parts_.output;
    auto events = std::make_shared<StoredRecording>(output.file(), output.size(), tail);
    if (for_good) output.Write(tail);
    return {std::move(events), nullptr};
  }

  Parts parts_;
  FileWriter writer_;
  Stream stream_;
  Drainer drainer_;
  ProvisionalEnd provisional_end_;
};

}  // namespace

std::unique_ptr<Keeper> KeepInFile(Keeper::Parts parts) {
  return std::make_unique<FileKeeper>(std::move(parts));
}

}  // namespace stint
