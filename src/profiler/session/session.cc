#include "profiler/session/session.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <limits>
#include <tuple>
#include <utility>

#include "base/error.h"
#include "base/os/launcher.h"
#include "base/os/output_path.h"
#include "base/text/text.h"

namespace stint {
namespace {

// Device records must come while the scopes around them are still remembered.
constexpr int64_t kTracerPeriodNs = 50'000'000;
constexpr int64_t kSignOfLifePeriodNs = 100'000'000;
constexpr int64_t kTapPeriodNs = 5'000'000;

struct Plan {
  Retention retention;
  std::unique_ptr<Keeper> (*make_keeper)(Keeper::Parts);
};

Plan ChoosePlan(Mode mode, std::optional<OutputFormat> format) {
  if (mode == Mode::kRing) return {Retention::kOverwrite, &KeepInMemory};
  if (mode == Mode::kSummary || format == OutputFormat::kText) {
    return {Retention::kFold, &KeepSummary};
  }
  if (!format) return {Retention::kKeep, &KeepInMemory};
  return {Retention::kStream, format == OutputFormat::kStint ? &KeepInFile : &KeepSummary};
}

RecordingOutput::Rotation RotationOf(const Options& options) {
  if (ChoosePlan(*options.mode, FormatOfPath(*options.output)).retention != Retention::kStream)
    return {};
  return {static_cast<uint64_t>(*options.rotate_mb) << 20,
          static_cast<size_t>(*options.rotate_files)};
}

RecordingInfo Describe(const Options& options, const TickSource& ticks, ClockMap& clock) {
  RecordingInfo info;
  info.mode = *options.mode;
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

}  // namespace

void CheckCombination(const Options& options) {
  if (options.mode == Mode::kSummary &&
      FormatOfPath(*options.output) == OutputFormat::kChromeJson) {
    throw Failure(fmt::format(
        "stint_output cannot be \"{}\" in summary mode, which keeps no events for a Chrome trace: "
        "it must end in .stint or .txt",
        *options.output));
  }
}

bool HaveSameShape(const Options& a, const Options& b) {
  const auto shape = [](const Options& each) {
    const RecordingOutput::Rotation rotation = RotationOf(each);
    return std::tuple(each.mode, each.output, each.memory_mb, each.gpu,
                      each.mode == Mode::kRing ? *each.ring_file : "", rotation.part_bytes,
                      rotation.part_bytes == 0 ? 0 : rotation.kept_parts);
  };
  return shape(a) == shape(b);
}

std::string DescribeIdleOption(const Options& options) {
  for (const auto& [flag, value] : {std::pair("stint_ring_file", *options.ring_file),
                                    std::pair("stint_trigger", *options.trigger)}) {
    if (value.empty() || options.mode == Mode::kRing) continue;
    return fmt::format("{} needs ring mode, and does nothing in {} mode", flag,
                       ModeName(*options.mode));
  }
  if (*options.rotate_mb == 0 || options.output->empty() || RotationOf(options).part_bytes != 0)
    return "";
  return "stint_rotate_mb does nothing but in trace mode, with a .stint or .json output";
}

Session::Session(const Options& options, const MeasuredClock& measured, Opening opening,
                 Access access)
    : options_(options) {
  CheckCombination(options);
  const Plan plan = ChoosePlan(*options.mode, FormatOfPath(*options.output));
  const Budget budget(static_cast<size_t>(*options.memory_mb) << 20, plan.retention,
                      plan.make_keeper == &KeepSummary, *options.gpu);
  const bool is_ring = options.mode == Mode::kRing;
  recorder_ = Recorder::Create(budget, plan.retention, options.clock,
                               is_ring ? ExpandOwnPattern(*options.ring_file) : "");
  if (!options.output->empty()) {
    output_.emplace(ExpandOwnPattern(*options.output), is_ring ? Access::kOwner : access,
                    RotationOf(options));
  }

  ClockMap clock = recorder_->NewClockMap();
  info_ = Describe(options, recorder_->workspace().clock, clock);
  SetAlignment(measured);
  if (is_ring) {
    triggers_
        .emplace(*recorder_, clock,
                 [this] {
                   FlushOtherSources();
                   return keeper_->Borrow();
                 })
        .Configure(options);
  }
  keeper_ = plan.make_keeper({recorder_, recorder_->LeaseChunks(), std::move(clock), info_,
                              output_ ? &*output_ : nullptr});
  devices_.emplace(*recorder_, *options.gpu);
  if (plan.retention != Retention::kFold) tracks_.emplace(*recorder_);
  if (output_ && opening == Opening::kNow) output_->Open();
  try {
    if (RingFile* const ring_file = recorder_->workspace().ring_file.get()) ring_file->Publish();
    collector_.emplace(recorder_->workspace().bell, [this](bool is_tick) { return Work(is_tick); });
  } catch (const Failure&) {
    DiscardFiles();
    throw;
  }
}

void Session::Begin() {
  recorder_->Open();
  StartTracers();
}

void Session::SetAlignment(const MeasuredClock& measured) {
  Workspace& workspace = recorder_->workspace();
  const bool is_own_clock = measured.clock == workspace.clock.nanoseconds();
  workspace.front.totals.job.Store(
      {info_.rank, is_own_clock ? measured.alignment : ClockAlignment{}});
}

void Session::DiscardFiles() {
  if (output_) output_->Discard();
  if (const RingFile* const ring_file = recorder_->workspace().ring_file.get()) ring_file->Remove();
}

int64_t Session::Work(bool is_tick) {
  EnsureOutputIsOpen();
  devices_->Poll();
  int64_t rest_ns = tracks_ ? tracks_->Poll() : std::numeric_limits<int64_t>::max();
  keeper_->Work(is_tick);
  if (keeper_->drainer() == nullptr && FollowTap()) rest_ns = std::min(rest_ns, kTapPeriodNs);
  if (triggers_) rest_ns = std::min(rest_ns, triggers_->Poll());
  if (recorder_->workspace().ring_file) rest_ns = std::min(rest_ns, kSignOfLifePeriodNs);
  return *options_.gpu ? std::min(rest_ns, kTracerPeriodNs) : rest_ns;
}

void Session::EnsureOutputIsOpen() {
  if (output_) std::call_once(output_once_, [this] { output_->OpenQuietly(); });
}

void Session::FlushOtherSources() {
  devices_->Flush();
  if (tracks_) tracks_->Write();
}

Profile Session::Snapshot() {
  EnsureOutputIsOpen();
  FlushOtherSources();
  return MakeProfile(keeper_->Snapshot());
}

Kept Session::Peek() {
  EnsureOutputIsOpen();
  FlushOtherSources();
  std::shared_ptr<ChunkRecording> events = keeper_->Borrow();
  return events ? Kept{std::move(events), nullptr} : keeper_->Snapshot();
}

std::shared_ptr<const Tap> Session::BeginTap(size_t max_bytes) {
  EnsureOutputIsOpen();
  devices_->Flush();
  Drainer* const drainer = keeper_->drainer();
  const std::lock_guard lock(recorder_->workspace().drain_mutex);
  auto tap = std::make_shared<Tap>(*recorder_, info_, max_bytes);
  if (drainer != nullptr) {
    drainer->DrainAll();
    drainer->SetTap(tap.get());
  } else {
    tap->Follow();
    recorder_->workspace().bell.Ring();
  }
  return tap_ = std::move(tap);
}

bool Session::FollowTap() {
  const std::lock_guard lock(recorder_->workspace().drain_mutex);
  if (tap_) tap_->Follow();
  return tap_ != nullptr;
}

void Session::EndTap() {
  if (!tap_) return;
  if (!recorder_->workspace().closed) FlushOtherSources();
  std::shared_ptr<const Readings> readings = TakeReadings();
  const std::lock_guard lock(recorder_->workspace().drain_mutex);
  Ending ending;
  if (Drainer* const drainer = keeper_->drainer()) {
    ending = drainer->DrainAll();
    drainer->SetTap(nullptr);
  } else {
    ClockMap& clock = tap_->clock();
    std::vector<Ending::LateEnd> late_ends = recorder_->CopyLateEnds(clock);
    tap_->Follow();
    ending = recorder_->MakeEnding(std::move(late_ends), clock);
  }
  ending.readings = std::move(readings);
  std::exchange(tap_, nullptr)->Close(std::move(ending));
}

Profile Session::Finish(Disposal disposal,
                        const std::function<void(const std::string&)>& before_commit) {
  devices_->Stop();
  if (tracks_ && disposal != Disposal::kDiscard) tracks_->Write();
  recorder_->Close();
  collector_.reset();
  EndTap();
  if (disposal == Disposal::kDiscard) {
    DiscardFiles();
    return MakeProfile({});
  }
  if (triggers_) triggers_->Finish();
  devices_->WarnIfNoTracer();
  EnsureOutputIsOpen();
  Kept kept = keeper_->Finish();
  if (!output_) return MakeProfile(std::move(kept));
  if (output_->status().ok()) before_commit(output_->final_path());
  output_->Commit();
  return MakeProfile(std::move(kept), output_->status());
}

}  // namespace stint
