#include "profiler/session/log.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "base/os/launcher.h"
#include "base/os/output_path.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "options/plan.h"
#include "profiler/readers/metric_tracks.h"
#include "record/warn.h"

namespace stint {
namespace {

RecordingInfo Describe(const Options& options, const TickSource& ticks, ClockMap& clock) {
  RecordingInfo info;
  info.mode = Mode::kRing;  // For whoever looks at the log itself, and not at a recording.
  info.pid = static_cast<uint32_t>(getpid());
  info.host = ToValidUtf8(HostName());
  info.program = ToValidUtf8(KeptPrefix(program_invocation_short_name, chunk::kMaxLabelBytes));
  info.start_ns = clock.ToNs(ticks.Now());
  info.start_wall_ns = options.clock != nullptr ? info.start_ns : WallNs();
  static const auto kFirstWallNs = static_cast<uint64_t>(WallNs());  // Ids repeat, in containers.
  info.process_key = detail::MixWords(kFirstWallNs, info.pid);
  info.traces_devices = *options.gpu;
  if (const auto rank = ReadLaunchedRank()) info.rank = {rank->index, rank->world_size};
  return info;
}

// A ring file makes do with the room that there is.
std::shared_ptr<Recorder> MakeRecorder(const Options& options) {
  const std::string ring_path = ExpandOwnPattern(*options.ring_file);
  if (ring_path.empty()) return Recorder::Create(BudgetOf(options), options.clock, "");
  constexpr uint64_t kTablesBytes = uint64_t{448} << 10;
  constexpr uint64_t kLeastBytes = uint64_t{256} << 10;
  const uint64_t wanted = (static_cast<uint64_t>(*options.memory_mb) << 20) + kTablesBytes;
  const uint64_t room = std::max(RingFile::MakeRoom(ring_path, wanted), kTablesBytes + kLeastBytes);
  if (room < wanted) {
    Warn(fmt::format("the ring in {} gets only {}, to leave room in its file system", ring_path,
                     FormatBytes(static_cast<int64_t>(room))));
  }
  const Readers readers = ReadersOf(options);
  const Budget budget((room - kTablesBytes) / kLeastBytes * kLeastBytes, readers.keeps_events(),
                      readers.folds, *options.gpu);
  return Recorder::Create(budget, options.clock, ring_path);
}

}  // namespace

Budget BudgetOf(const Options& options) {
  const Readers readers = ReadersOf(options);
  return {static_cast<size_t>(*options.memory_mb) << 20, readers.keeps_events(), readers.folds,
          *options.gpu};
}

Log::Log(const Options& options, const MeasuredClock& measured)
    : recorder_(MakeRecorder(options)),
      chunk_lease_(recorder_->LeaseChunks()),
      clock_(recorder_->NewClockMap()),
      info_(Describe(options, recorder_->workspace().clock, clock_)) {
  SetAlignment(measured);
  if (recorder_->workspace().ring_file) post_mortem_.emplace(recorder_->workspace(), info_, clock_);
}

ClockMap Log::CopyClock() {
  const std::lock_guard lock(clock_mutex_);
  return clock_;
}

void Log::SetAlignment(const MeasuredClock& measured) {
  Workspace& workspace = recorder_->workspace();
  const bool is_own_clock = measured.clock == workspace.clock.nanoseconds();
  workspace.front.totals.job.Store(
      {info_.rank, is_own_clock ? measured.alignment : ClockAlignment{}});
}

void Log::Resize(const Budget& budget) {
  recorder_->workspace().Resize((post_mortem_ ? recorder_->budget() : budget).event_bytes);
}

void Log::KeepTime(bool is_tick) {
  if (post_mortem_) post_mortem_->HashChunks(*recorder_);
  const std::lock_guard lock(clock_mutex_);
  if (is_tick) clock_.AddAnchor();
  if (post_mortem_) post_mortem_->ShowLife(clock_);
}

std::shared_ptr<ChunkRecording> Log::Events(Taking taking, const Boundary& start,
                                            const Boundary* end) {
  ClockMap clock = CopyClock();
  std::string open_detached = end != nullptr ? end->open_detached : recorder_->CopyOpenDetached();
  Cut now;
  Ending ending =
      end != nullptr ? Recorder::EndAt(end->losses, clock, start.losses)
                     : recorder_->EndAfter([&] { now = recorder_->CutNow(); }, clock, start.losses);
  std::shared_ptr<ChunkRecording> events =
      TakeEvents(taking, recorder_, chunk_lease_, start.cut, end != nullptr ? end->cut : now);
  events->open_detached = std::move(open_detached);
  events->info = info_;
  events->clock = clock.Frozen();
  events->ending = std::move(ending);
  if (end == nullptr) events->ending.readings = TakeReadings();
  return events;
}

void Log::RetireRingFile(bool is_wanted) {
  if (!post_mortem_) return;
  if (!is_wanted) return recorder_->workspace().ring_file->Remove();
  post_mortem_->ReplaceWith(*Events(Taking::kInPlace));
}

}  // namespace stint
