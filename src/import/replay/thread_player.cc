#include "import/replay/thread_player.h"

#include <limits>

#include "trace/file/file_format.h"

namespace stint {
namespace {

// Ending a span that is not the innermost takes time in proportion to the depth. Deeper than this,
// spans that partly overlap are detached instead.
constexpr size_t kMaxOverlapping = 1024;

}  // namespace

void ThreadPlayer::StartThread() {
  if (track_ == nullptr && !thread_.is_bare) track_ = &stream_.AddThread(thread_.info);
}

void ThreadPlayer::EndThread() {
  if (track_ != nullptr) stream_.EndThread(*std::exchange(track_, nullptr), 0);
}

void ThreadPlayer::PlaySome(size_t count) {
  StartThread();
  for (; count != 0 && !is_done(); --count) Play(*next_++);
  if (is_done()) EndBefore({std::numeric_limits<int64_t>::max(), ~uint32_t{0}});
  Flush();
}

void ThreadPlayer::PlayThrough(int64_t time_ns) {
  StartThread();
  while (!is_done() && next_ns() <= time_ns) Play(*next_++);
  EndBefore({time_ns, 0});
  Flush();
}

void ThreadPlayer::Play(const ImportedEvent& event) {
  EndBefore({event.begin_ns, uint32_t{event.order}});
  if (event.kind == ImportedEvent::kMemory) {
    Flush();
    stream_.sink().OnMemory(*track_, trace_.memory[event.details]);
  } else if (event.kind == ImportedEvent::kFlow) {
    PlayFlow(event);
  } else {
    PlayScope(event);
  }
}

void ThreadPlayer::PlayFlow(const ImportedEvent& event) {
  ByteReader details = trace_.details.Read(event.details);
  FlowPoint point{&trace_.sites[event.site], details.Varint(), event.begin_ns, {}};
  point.phase = static_cast<FlowPoint::Phase>(details.Varint());
  Flush();
  stream_.sink().OnFlow(*track_, point);
}

void ThreadPlayer::PlayScope(const ImportedEvent& event) {
  ByteReader details = trace_.details.Read(event.details);
  const auto placement = event.has_placement ? details.Fixed<Placement>() : Placement{};
  Begin(event, placement.adopter == 0 ? nullptr : &trace_.sites[placement.adopter]);
  if (!details.empty() || event.is_nested || event.kind == ImportedEvent::kInstant) {
    Flush();
    Scope& scope = track_->open.back();
    if (event.is_nested) stream_.AddArgument(scope, std::string(kNestedKey), std::string("yes"));
    if (event.kind == ImportedEvent::kInstant) stream_.MarkInstant(scope);
    trace_.details.CopyArguments(details, stream_, scope);
  }

  const size_t position = open_.size();
  Open scope{&event,
             {WrappingSubtract(event.end_ns, placement.early_ns), uint32_t{event.end_order}},
             position,
             placement.is_detached != 0};
  const bool is_too_deep =
      position >= file::kMaxOpenScopes / 2 ||
      (position >= kMaxOverlapping && open_[open_.back().first_to_leave].leaves < scope.leaves);
  if (event.kind == ImportedEvent::kScope && !is_too_deep) {
    open_.push_back(scope);
    return FindFirstToLeave(position);
  }
  scope.leaves.first = event.begin_ns;
  scope.is_detached = event.kind != ImportedEvent::kInstant;
  Leave(position, scope);
}

void ThreadPlayer::Begin(const ImportedEvent& event, const Site* adopter) {
  if (open_.empty() && adopter != track_->adopter) {
    Flush();
    track_->adopter = adopter;
  }
  if (run_ && !run_->CanBegin()) Flush();
  RunWithRoom().Begin(trace_.sites[event.site], event.begin_ns, 0);
}

// Of those that leave together, the newest goes first.
void ThreadPlayer::FindFirstToLeave(size_t position) {
  const size_t below = position == 0 ? 0 : open_[position - 1].first_to_leave;
  open_[position].first_to_leave = open_[below].leaves < open_[position].leaves ? below : position;
}

void ThreadPlayer::EndBefore(Moment moment) {
  while (!open_.empty() && open_[open_.back().first_to_leave].leaves < moment) {
    size_t position = open_.back().first_to_leave;
    Leave(position, open_[position]);
    open_.erase(open_.begin() + static_cast<ptrdiff_t>(position));
    for (; position < open_.size(); ++position) FindFirstToLeave(position);
  }
}

void ThreadPlayer::Leave(size_t position, const Open& scope) {
  const ImportedEvent& event = *scope.event;
  const bool is_usual = position + 1 == open_.size() && !scope.is_detached &&
                        event.outcome == Outcome::kFinished && event.details == DetailStore::kNone;
  if (is_usual) return RunWithRoom().End(event.end_ns);
  Flush();
  if (!scope.is_detached) return stream_.EndAt(*track_, position, event.end_ns, event.outcome);
  stream_.Detach(*track_, position, scope.leaves.first, ++last_key_);
  stream_.EndDetached(last_key_, event.end_ns, event.outcome);
}

Stream::Run& ThreadPlayer::RunWithRoom() {
  if (run_ && !run_->has_room()) Flush();
  return run_ ? *run_ : run_.emplace(stream_, *track_);
}

void ThreadPlayer::Flush() {
  if (run_) run_->Flush();
  run_.reset();
}

}  // namespace stint
