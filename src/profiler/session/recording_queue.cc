#include "profiler/session/recording_queue.h"

#include <limits>
#include <utility>

#include "base/error.h"
#include "base/os/pages.h"
#include "base/os/signals_blocked.h"
#include "record/warn.h"

namespace stint {
namespace {

constexpr size_t kMaxWaitingRecordings = 1024;
// While ended recordings hold this much, no other is ended.
constexpr size_t kMaxEndedBytes = size_t{8} << 20;

}  // namespace

RecordingQueue::RecordingQueue(Log& log, std::shared_ptr<Recording> first,
                               UnclaimedOutputs& unclaimed)
    : log_(log),
      workspace_(log.recorder().workspace()),
      unclaimed_(unclaimed),
      cursor_(log.recorder()),
      live_{std::move(first)} {
  live_.front()->Begin(cursor_, nullptr);
  workspace_.pool.KeepUnread(live_.front()->readers().needs_every_record());
  TellWriters();
  workspace_.help = [this] { return Help(); };
}

RecordingQueue::~RecordingQueue() {
  const std::lock_guard lock(workspace_.read_mutex);
  workspace_.help = nullptr;
}

std::shared_ptr<Recording> RecordingQueue::oldest() const {
  const std::lock_guard lock(mutex_);
  return live_.front();
}

std::shared_ptr<Recording> RecordingQueue::newest() const {
  const std::lock_guard lock(mutex_);
  return live_.back();
}

void RecordingQueue::Add(std::shared_ptr<Recording> next) {
  std::shared_ptr<const Readings> readings = TakeReadings();
  ClockMap clock = log_.CopyClock();
  std::string open_detached = log_.recorder().CopyOpenDetached();
  std::unique_lock lock(mutex_);
  Cut cut = cursor_.AddCut();
  next->StartAt({std::move(cut), log_.recorder().CountLosses(clock), std::move(open_detached)},
                std::move(readings));
  live_.push_back(std::move(next));
  workspace_.writers_help = !live_.front()->readers().streams;
  const bool is_too_long = live_.size() > kMaxWaitingRecordings;
  lock.unlock();
  workspace_.bell.Ring();
  if (is_too_long) CatchUp();
}

// With the read mutex held. Returns false if reading has broken down, and otherwise what `action`
// does.
template <typename Action>
bool RecordingQueue::Guard(Action action) {
  if (is_broken_) return false;
  try {
    return action();
  } catch (...) {
    is_broken_ = true;
    throw;
  }
}

void RecordingQueue::WithCursor(const std::function<void(LogCursor&)>& action) {
  const SignalsBlocked blocked;  // The last act could not get the mutex from a thread in a handler.
  const std::lock_guard lock(workspace_.read_mutex);
  Guard([&] {
    action(cursor_);
    return true;
  });
}

// Ends the oldest recording, if there is a later one, and room. It needs the read mutex.
bool RecordingQueue::Advance() {
  std::unique_lock lock(mutex_);
  if (live_.size() == 1 || ended_bytes_ >= kMaxEndedBytes) return false;
  const std::shared_ptr<Recording> ending = live_[0];
  const std::shared_ptr<Recording> next = live_[1];
  lock.unlock();

  next->Begin(cursor_, std::make_shared<const Handover>(ending->HandOver(cursor_, *next)));
  cursor_.PassCut(next->readers().needs_every_record());

  lock.lock();
  ended_.push_back(ending);
  ended_bytes_ += ending->bytes();
  live_.pop_front();
  lock.unlock();
  TellWriters();
  return true;
}

// It needs the read mutex.
void RecordingQueue::TellWriters() {
  const std::lock_guard lock(mutex_);
  const Readers& readers = live_.front()->readers();
  cursor_.SetConsumes(readers.decodes());
  workspace_.pool.KeepLatest(readers.keeps_events() || wants_latest_ || workspace_.ring_file);
  workspace_.writers_help = readers.never_drops() || (live_.size() > 1 && !readers.streams);
}

void RecordingQueue::SetWantsLatest(bool wants) {
  const std::lock_guard lock(workspace_.read_mutex);
  wants_latest_ = wants;
  TellWriters();
}

// On a thread of the host's, which must not wait on I/O: its own, or that of whoever holds pins.
bool RecordingQueue::Help() noexcept {
  try {
    return Guard([this] {
      const Readers readers = oldest()->readers();
      if (readers.streams || !HasMemoryLeft()) return false;
      if ((readers.folds && cursor_.ReadOne(ChunkPool::NextPosition())) || Advance()) return true;
      return readers.folds && !cursor_.has_cut() && !workspace_.pool.has_pins();
    });
  } catch (const std::exception&) {
    return false;
  }
}

void RecordingQueue::CatchUp() {
  for (bool has_more = true; has_more;) {
    const std::lock_guard output_lock(output_mutex_);
    WriteEnded();
    std::unique_lock read_lock(workspace_.read_mutex);
    // A writer that helps may have ended another meanwhile, whose file the next may want.
    if (const std::lock_guard lock(mutex_); !ended_.empty()) continue;
    const std::shared_ptr<Recording> current = oldest();
    if (current->readers().streams) current->OpenQuietly();
    has_more = Guard([this] { return Advance(); });
    read_lock.unlock();
    if (!has_more) current->OpenQuietly();
  }
}

void RecordingQueue::WriteEnded() {
  for (std::unique_lock lock(mutex_); !ended_.empty();) {
    const std::shared_ptr<Recording> recording = ended_.front();
    lock.unlock();
    try {
      if (recording->is_empty()) recording->Discard();
      if (!recording->is_empty()) recording->Write(Claim::kNone, unclaimed_);
    } catch (const std::exception& exception) {
      Warn("cannot finish the recording: ", exception.what());
    }
    lock.lock();
    ended_bytes_ -= recording->bytes();
    ended_.pop_front();
  }
}

int64_t RecordingQueue::Work(bool is_tick) {
  // A killed process's trace is at most twice this much behind.
  constexpr int64_t kCheckpointPeriodNs = 50'000'000;
  const std::shared_ptr<Recording> current = oldest();
  const bool streams = current->readers().streams;
  ChunkPool& pool = workspace_.pool;
  try {
    if (can_resize_) log_.Resize(current->budget());
  } catch (const Failure& failure) {
    can_resize_ = false;
    Warn("fewer events are kept than the budget allows: ", failure.what());
  }
  if (current->readers().keeps_events()) pool.PopulateAhead();
  if (is_tick) pool.Trim();

  const uint64_t before = ChunkPool::NextPosition();  // Or busy threads could keep it going.
  for (bool has_read = true; has_read;) {
    const std::lock_guard lock(workspace_.read_mutex);
    if (current->IsStalled()) return kCheckpointPeriodNs;
    has_read = Guard([&] { return cursor_.ReadOne(before); });
  }

  // Each waits for the next time if the recording has been followed by another.
  const auto if_newest = [&](const std::function<void(LogCursor&)>& action) {
    WithCursor([&](LogCursor& cursor) {
      if (current == newest()) action(cursor);
    });
  };
  if (streams ? MonotonicNs() >= next_checkpoint_ns_ : is_tick) {
    next_checkpoint_ns_ = MonotonicNs() + kCheckpointPeriodNs;
    if_newest([&](LogCursor& cursor) { current->Checkpoint(cursor); });
    const std::lock_guard output_lock(output_mutex_);
    current->Rewrite([&] {
      Kept kept;
      if_newest([&](LogCursor& cursor) { kept = current->PeekDecoded(cursor); });
      return kept;
    });
  }
  return streams ? std::max<int64_t>(next_checkpoint_ns_ - MonotonicNs(), 0)
                 : std::numeric_limits<int64_t>::max();
}

void RecordingQueue::RunLastAct(Cause cause, bool prints) {
  CatchUp();
  const std::lock_guard output_lock(output_mutex_);
  std::unique_lock read_lock(workspace_.read_mutex);
  const std::shared_ptr<Recording> current = oldest();
  Kept kept;
  const bool is_read = Guard([&] {
    kept = current->PeekWhole(cursor_);
    return true;
  });
  if (!current->readers().streams) read_lock.unlock();  // Otherwise reading would write to it.
  if (is_read) current->Show(std::move(kept), cause, prints, unclaimed_);
  LastActOffer::Conclude();
  current->Hide();
}

Kept RecordingQueue::Peek(Contents contents) {
  CatchUp();
  if (is_broken_) throw Failure("the collector has stopped");
  const std::shared_ptr<Recording> current = newest();
  Kept kept;
  WithCursor([&](LogCursor& cursor) { kept = current->PeekDecoded(cursor); });
  current->AddEvents(contents, kept);
  return kept;
}

std::shared_ptr<Recording> RecordingQueue::Close() {
  const std::lock_guard lock(workspace_.read_mutex);
  workspace_.help = nullptr;
  std::shared_ptr<Recording> last = oldest();
  last->Close(cursor_, is_broken_);
  return last;
}

}  // namespace stint
