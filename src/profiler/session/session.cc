#include "profiler/session/session.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "base/error.h"
#include "base/os/output_path.h"
#include "base/os/pages.h"
#include "base/os/signals_blocked.h"
#include "profiler/endings/signals.h"
#include "profiler/endings/spare_heap.h"

namespace stint {

Session::Session(const Options& options, const MeasuredClock& measured, UnclaimedOutputs& unclaimed,
                 Opening opening, Access access)
    : options_(options),
      unclaimed_(unclaimed),
      log_(options, measured),
      recordings_(log_, std::make_shared<Recording>(log_, options, access), unclaimed),
      devices_(log_.recorder(), *options.gpu),
      triggers_(log_, recordings_, [this] { FlushOtherSources(); }) {
  triggers_.Configure(options);
  if (opening == Opening::kNow || options.ring_file->empty()) log_.Resize(BudgetOf(options));
  if (opening == Opening::kNow) recordings_.newest()->Open();
  Workspace& workspace = log_.recorder().workspace();
  try {
    if (workspace.ring_file) workspace.ring_file->Publish();
    collector_.emplace(workspace.bell, [this](bool is_tick) { return Work(is_tick); });
  } catch (const Failure&) {
    recordings_.newest()->Discard();
    log_.RetireRingFile(/*is_wanted=*/false);
    throw;
  }
}

void Session::Begin(bool prints) {
  prints_ = prints;
  // Otherwise an ending loses nothing, and the host's signals are left alone.
  if (prints || !options_.output->empty()) {
    offer_.emplace(log_.recorder().workspace().bell, collector_->handle());
    GuardSignals(true);
  }
  has_begun_ = true;
  log_.recorder().workspace().bell.Ring();
  log_.recorder().Open();
  StartTracers();
}

// A ring file's size depends on the mode that it starts in, and a command line may yet change that.
bool Session::CanGoOn() const {
  return !recordings_.is_broken() && (HasEvents() || options_.ring_file->empty());
}

void Session::BeginNextRecording(const Options& options) {
  CheckFolderOf(ExpandOwnPattern(*options.output));
  FlushOtherSources();
  recordings_.Add(std::make_shared<Recording>(log_, options, Access::kAnyone));
  options_ = options;
}

// Returns how soon it wants to be called again.
int64_t Session::Work(bool is_tick) {
  // Device records must come while the scopes around them are still remembered.
  constexpr int64_t kTracerPeriodNs = 50'000'000;
  constexpr int64_t kSignOfLifePeriodNs = 100'000'000;
  if (Cause cause{}; LastActOffer::IsAsked(log_.recorder().workspace().bell, cause)) {
    if (cause != Cause::kCrash) devices_.Flush();
    if (cause != Cause::kMayGoOn) UseSpareHeap();
    WriteTracks();
    recordings_.RunLastAct(cause, prints_);
    return 0;
  }
  // Reading cannot go on once an allocation has failed in the middle of it, so it is put off.
  // And a file that it opened before the signals are guarded could be left unfinished.
  if (!has_begun_ || !HasMemoryLeft()) return kTracerPeriodNs;
  recordings_.CatchUp();
  devices_.Poll();
  watcher_.WarnIfRefused();
  int64_t rest_ns =
      log_.info().traces_devices ? kTracerPeriodNs : std::numeric_limits<int64_t>::max();
  const std::shared_ptr<Recording> newest = recordings_.newest();
  if (MetricTracks* const tracks = newest->tracks()) rest_ns = std::min(rest_ns, tracks->Poll());
  log_.KeepTime(is_tick);
  rest_ns = std::min(rest_ns, recordings_.Work(is_tick));
  if (log_.recorder().workspace().ring_file) rest_ns = std::min(rest_ns, kSignOfLifePeriodNs);
  return std::min(rest_ns, triggers_.Poll());
}

void Session::FlushOtherSources() {
  devices_.Flush();
  WriteTracks();
}

void Session::WriteTracks() {
  const std::shared_ptr<Recording> newest = recordings_.newest();
  if (MetricTracks* const tracks = newest->tracks()) tracks->Write();
}

Kept Session::Peek(Contents contents) {
  FlushOtherSources();
  return recordings_.Peek(contents);
}

std::shared_ptr<const CaptureReader> Session::BeginCapture(size_t max_bytes) {
  CatchUp();
  devices_.Flush();
  auto capture = std::make_shared<CaptureReader>(log_.recorder(), log_.info(), max_bytes);
  recordings_.WithCursor([&capture](LogCursor& cursor) {
    cursor.ReadAll();
    cursor.Attach(*capture);
  });
  return capture_ = std::move(capture);
}

void Session::EndCapture() {
  if (!capture_) return;
  CatchUp();
  if (!log_.recorder().workspace().closed) FlushOtherSources();
  recordings_.WithCursor([this, readings = TakeReadings()](LogCursor& cursor) {
    std::exchange(capture_, nullptr)->Close(cursor, readings);
  });
}

Ended Session::Finish(Empty empty, Claim claim) {
  devices_.Stop();
  // A signal that came now would end the process with its file half written.
  std::optional<SignalsBlocked> blocked;
  if (!options_.output->empty()) blocked.emplace();
  if (offer_) LastActOffer::FinishHere();
  WriteTracks();
  log_.recorder().Close();
  collector_.reset();
  watcher_.Stop();
  CatchUp();
  EndCapture();
  triggers_.Finish();
  const std::shared_ptr<Recording> last = recordings_.Close();
  const bool is_wanted = empty == Empty::kKeep || !last->is_empty();
  if (is_wanted) devices_.WarnIfNoTracer();
  if (!is_wanted) last->Discard();
  Ended ended = is_wanted ? last->Write(claim, unclaimed_) : Ended{MakeProfile({}), ""};
  log_.RetireRingFile(is_wanted || HasEvents());
  if (offer_) GuardSignals(false);
  offer_.reset();
  return ended;
}

}  // namespace stint
