#include "record/read/overrun_watch.h"

#include <algorithm>
#include <limits>
#include <type_traits>
#include <utility>

namespace stint {
namespace {

// In place of a name that is in `own_names_`.
constexpr NameRef kOwnName = ~NameRef{0};

int64_t TicksBetween(uint64_t begin, uint64_t end) { return static_cast<int64_t>(end - begin); }

}  // namespace

OverrunWatch::OverrunWatch(Recorder& recorder, TriggerList limits, ClockMap clock,
                           Listener listener)
    : recorder_(recorder),
      clock_(std::move(clock)),
      first_ticks_(recorder.workspace().clock.Now()),
      listener_(std::move(listener)) {
  SetLimits(std::move(limits));
}

void OverrunWatch::SetLimits(TriggerList limits) {
  limits_ = std::move(limits);
  shortest_ticks_ = ShortestLimitTicks();
}

bool OverrunWatch::Scan(LogCursor& cursor) {
  shortest_ticks_ = ShortestLimitTicks();
  // The time and the letters come before the lanes: whatever has ended by then is in one of them.
  const ring::Totals& totals = recorder_.workspace().front.totals;
  const uint64_t closed_ticks = totals.closed_ticks.load(std::memory_order_relaxed);
  const uint64_t now_ticks = closed_ticks != 0 ? closed_ticks : recorder_.workspace().clock.Now();
  std::vector<std::vector<Mailbox::Letter>> letters(recorder_.lane_count());
  for (size_t index = 0; index < letters.size(); ++index) {
    if (Lane* const lane = recorder_.lane(index)) letters[index] = lane->mailbox().Copy();
  }
  cursor.ReadAll();
  MatchDetachedEnds();
  if (cursor.has_cut()) return false;

  for (size_t index = 0; index < letters.size(); ++index)
    JudgeLetters(StateOf(1 + index), letters[index]);
  has_fallen_behind_ |= totals.losses.scopes.load(std::memory_order_relaxed) != 0;
  doubt_until_ticks_ =
      std::max(doubt_until_ticks_, totals.lost_detached_end_ticks.load(std::memory_order_relaxed));
  JudgeOpen(now_ticks);
  return true;
}

// A little under it, so that the inner loop can rule nearly everything out without converting.
uint64_t OverrunWatch::ShortestLimitTicks() {
  constexpr double kMargin = 0.9;
  constexpr double kMostTicks = 4e18;
  int64_t shortest_ns = std::numeric_limits<int64_t>::max();
  for (const auto& [name, limit_ns] : limits_) shortest_ns = std::min(shortest_ns, limit_ns);
  double ticks_in_ns = 1;
  if (!clock_.anchors().empty()) {
    const Anchor first = clock_.anchors().front();
    const Anchor now = TakeAnchor();
    if (now.ticks <= first.ticks || now.ns - first.ns < 10'000) return 0;
    ticks_in_ns =
        static_cast<double>(now.ticks - first.ticks) / static_cast<double>(now.ns - first.ns);
  }
  return static_cast<uint64_t>(
      std::min(kMargin * ticks_in_ns * static_cast<double>(shortest_ns), kMostTicks));
}

OverrunWatch::LaneState& OverrunWatch::StateOf(size_t lane) {
  if (lane >= lanes_.size()) lanes_.resize(lane + 1);
  return lanes_[lane];
}

void OverrunWatch::OnGap(size_t lane) {
  if (lane == chunk::kDeviceLane) return;
  StateOf(lane).is_lost = has_fallen_behind_ = true;
  doubt_until_ticks_ = recorder_.workspace().clock.Now();
}

template <typename Record>
void OverrunWatch::Take(LaneState& lane, uint64_t position, const Record& record,
                        std::string_view text) {
  [[maybe_unused]] const auto remove = [&lane](uint64_t index) {
    const Open scope = lane.open[index];
    lane.open.erase(lane.open.begin() + static_cast<ptrdiff_t>(index));
    return scope;
  };
  if constexpr (std::is_same_v<Record, chunk::Begin>) {
    lane.open.push_back({position, lane.window + record.ticks, record.name});
  } else if constexpr (std::is_same_v<Record, chunk::End>) {
    End(lane.open.back(), lane.window + record.ticks, lane.thread);
    lane.open.pop_back();
  } else if constexpr (std::is_same_v<Record, chunk::Prologue>) {
    if (!std::exchange(lane.is_lost, false)) return;
    for (const Open& scope : lane.open) own_names_.erase(scope.token);
    lane.open = chunk::RestatedScopes(text);
    lane.open.resize(record.depth);
  } else if constexpr (std::is_same_v<Record, chunk::Window>) {
    lane.window = record.ticks;
  } else if constexpr (std::is_same_v<Record, chunk::Thread>) {
    lane.thread = text;
  } else if constexpr (std::is_same_v<Record, chunk::ThreadEnd>) {
    for (const Open& scope : std::exchange(lane.open, {})) Detach(scope);
  } else if constexpr (std::is_same_v<Record, chunk::NamedBegin>) {
    const auto limit = limits_.find(text);
    if (limit != limits_.end()) own_names_[position] = limit->first;
    lane.open.push_back({position, record.ticks, limit != limits_.end() ? kOwnName : 0});
  } else if constexpr (std::is_same_v<Record, chunk::EndAt>) {
    End(remove(record.position), record.ticks, lane.thread);
  } else if constexpr (std::is_same_v<Record, chunk::Detach>) {
    Detach(remove(record.position));
  } else if constexpr (std::is_same_v<Record, chunk::DetachedEnd>) {
    detached_ends_.push_back(record);
  }
}

void OverrunWatch::OnRecords(size_t lane, uint64_t position, std::string_view bytes) {
  if (lane == chunk::kDeviceLane) return;
  LaneState& state = StateOf(lane);
  const auto shortest = static_cast<int64_t>(shortest_ticks_);
  for (chunk::Records records(bytes, position); !records.empty();) {
    // Most scopes are short and have nothing inside them.
    if (records.AtLeaf() && int64_t{records.LeafEnd().ticks} - records.begin().ticks < shortest) {
      records.Skip(chunk::kLeafBytes);
      continue;
    }
    records.VisitNext([&, at = records.position()](const auto& record, std::string_view text) {
      Take(state, at, record, text);
    });
  }
}

void OverrunWatch::Detach(const Open& scope) {
  if (LimitOf(scope) == limits_.end()) return;
  detached_[scope.token] = scope;
}

void OverrunWatch::MatchDetachedEnds() {
  size_t kept = 0;
  for (size_t index = 0; index < detached_ends_.size(); ++index) {
    const chunk::DetachedEnd end = detached_ends_[index];
    if (const auto scope = detached_.extract(end.token)) {
      End(scope.mapped(), end.ticks, {});
    } else if (index >= ends_from_last_scan_) {
      detached_ends_[kept++] = end;
    }
  }
  detached_ends_.resize(ends_from_last_scan_ = kept);
  while (detached_.size() > recorder_.MaxDetached()) {
    own_names_.erase(detached_.begin()->first);
    detached_.erase(detached_.begin());
    has_fallen_behind_ = true;
  }
}

// A scope that another thread has ended stays in its lane until the holder's next event.
void OverrunWatch::JudgeLetters(LaneState& lane, const std::vector<Mailbox::Letter>& letters) {
  if (letters.empty()) return;
  std::map<uint64_t, uint64_t> ends;
  for (const Mailbox::Letter& letter : letters) ends[letter.token] = letter.ticks;
  for (Open& scope : lane.open) {
    const auto end = ends.find(scope.token);
    if (end == ends.end()) continue;
    End(scope, end->second, lane.thread);
    scope.name = 0;
  }
}

void OverrunWatch::JudgeOpen(uint64_t now_ticks) {
  for (const LaneState& lane : lanes_) {
    if (lane.is_lost) continue;
    for (const Open& scope : lane.open) Judge(scope, now_ticks, lane.thread, /*is_open=*/true);
  }
  for (const auto& [token, scope] : detached_) {
    if (doubt_until_ticks_ == 0 || TicksBetween(doubt_until_ticks_, scope.begin_ticks) > 0) {
      Judge(scope, now_ticks, {}, /*is_open=*/true);
    }
  }
}

inline void OverrunWatch::End(const Open& scope, uint64_t ticks, std::string_view thread) {
  if (TicksBetween(scope.begin_ticks, ticks) >= static_cast<int64_t>(shortest_ticks_) &&
      TicksBetween(first_ticks_, ticks) >= 0)
    Judge(scope, ticks, thread, /*is_open=*/false);
  if (scope.name == kOwnName) own_names_.erase(scope.token);
}

void OverrunWatch::Judge(const Open& scope, uint64_t ticks, std::string_view thread, bool is_open) {
  const auto limit = LimitOf(scope);
  if (limit == limits_.end()) return;
  const int64_t duration_ns = Elapsed(clock_.ToNs(scope.begin_ticks), clock_.ToNs(ticks));
  if (duration_ns > limit->second) {
    listener_({scope.token, limit->first, thread, duration_ns, limit->second, is_open});
  }
}

TriggerList::const_iterator OverrunWatch::LimitOf(const Open& scope) const {
  if (scope.name == 0) return limits_.end();
  return limits_.find(scope.name == kOwnName ? std::string_view(own_names_.at(scope.token))
                                             : recorder_.workspace().names.Get(scope.name).text);
}

}  // namespace stint
