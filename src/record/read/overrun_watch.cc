#include "record/read/overrun_watch.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace stint {
namespace {

// In place of a name that is in `own_names_`.
constexpr NameRef kOwnName = ~NameRef{0};

int64_t TicksBetween(uint64_t begin, uint64_t end) { return static_cast<int64_t>(end - begin); }

}  // namespace

OverrunWatch::OverrunWatch(Recorder& recorder, TriggerList limits, ClockMap clock)
    : recorder_(recorder),
      pool_(recorder.workspace().pool),
      limits_(std::move(limits)),
      clock_(std::move(clock)),
      first_position_(ChunkPool::NextPosition()),
      first_ticks_(recorder.workspace().clock.Now()) {}

void OverrunWatch::Scan(const Listener& listener) {
  listener_ = &listener;
  shortest_ticks_ = ShortestLimitTicks();
  // Before the lanes: whatever has ended by then is in them.
  const ring::Totals& totals = recorder_.workspace().front.totals;
  const uint64_t closed_ticks = totals.closed_ticks.load(std::memory_order_relaxed);
  const uint64_t now_ticks = closed_ticks != 0 ? closed_ticks : recorder_.workspace().clock.Now();
  lanes_.resize(recorder_.lane_count());
  for (size_t index = 0; index < lanes_.size(); ++index) {
    Lane* const lane = recorder_.lane(index);
    if (lane == nullptr) continue;
    const std::vector<Mailbox::Letter> letters = lane->mailbox().Copy();
    ScanLane(lane->records(), lanes_[index]);
    JudgeLetters(lanes_[index], letters);
  }
  MatchDetachedEnds();
  has_fallen_behind_ |= totals.losses.scopes.load(std::memory_order_relaxed) != 0;
  doubt_until_ticks_ =
      std::max(doubt_until_ticks_, totals.lost_detached_end_ticks.load(std::memory_order_relaxed));
  JudgeOpen(now_ticks);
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

void OverrunWatch::ScanLane(const LaneWriter& writer, LaneState& lane) {
  const auto lose_track = [&] {
    lane.is_lost = has_fallen_behind_ = true;
    doubt_until_ticks_ = recorder_.workspace().clock.Now();
  };
  lane.follower.Read(pool_, writer, first_position_,
                     [&](uint64_t position, std::string_view records, bool is_after_gap) {
                       if (is_after_gap) lose_track();
                       ScanRecords(lane, position, records);
                     });
  if (lane.follower.is_in_gap()) lose_track();
}

void OverrunWatch::ScanRecords(LaneState& lane, uint64_t position, std::string_view records) {
  const auto word_at = [records](size_t offset) {
    return static_cast<uint32_t>(detail::LoadWord<uint32_t>(&records[offset]));
  };
  const auto shortest = static_cast<int64_t>(shortest_ticks_);
  for (size_t offset = 0; offset < records.size();) {
    const uint32_t word = word_at(offset);
    if (word < detail::kBeginTag) {
      const Open& scope = lane.open.back();
      if (TicksBetween(scope.begin_ticks, lane.window + word) >= shortest ||
          scope.name == kOwnName) {
        End(scope, lane.window + word, lane.thread);
      }
      lane.open.pop_back();
      offset += detail::kEndBytes;
    } else if (word < chunk::kLongTag) {
      const uint32_t ticks = word_at(offset + 4);
      const size_t after = offset + detail::kBeginBytes;
      // Most scopes are short and have nothing inside them.
      if (after < records.size() && word_at(after) < detail::kBeginTag &&
          int64_t{word_at(after)} - ticks < shortest) {
        offset = after + detail::kEndBytes;
        continue;
      }
      lane.open.push_back({position + offset, lane.window + ticks, word - detail::kBeginTag});
      offset = after;
    } else {
      const size_t size = chunk::SizeOf(word);
      ScanLong(lane, chunk::KindOf(word), position + offset,
               ByteReader(records.substr(offset + 4, size)));
      offset += chunk::RecordBytes(size);
    }
  }
}

void OverrunWatch::ScanLong(LaneState& lane, chunk::Kind kind, uint64_t position,
                            ByteReader record) {
  const auto take = [&lane](uint64_t index) {
    const Open scope = lane.open[index];
    lane.open.erase(lane.open.begin() + static_cast<ptrdiff_t>(index));
    return scope;
  };
  if (kind == chunk::Kind::kPrologue) {
    if (std::exchange(lane.is_lost, false)) Restate(lane, record);
  } else if (kind == chunk::Kind::kWindow) {
    lane.window = record.Fixed<chunk::Window>().ticks;
  } else if (kind == chunk::Kind::kThread) {
    record.Fixed<chunk::Thread>();
    lane.thread = record.Rest();
  } else if (kind == chunk::Kind::kThreadEnd) {
    for (const Open& scope : std::exchange(lane.open, {})) Detach(scope);
  } else if (kind == chunk::Kind::kNamedBegin) {
    const uint64_t ticks = record.Fixed<chunk::NamedBegin>().ticks;
    const auto limit = limits_.find(record.Rest());
    if (limit != limits_.end()) own_names_[position] = limit->first;
    lane.open.push_back({position, ticks, limit != limits_.end() ? kOwnName : 0});
  } else if (kind == chunk::Kind::kEndAt) {
    const auto end = record.Fixed<chunk::EndAt>();
    End(take(end.position), end.ticks, lane.thread);
  } else if (kind == chunk::Kind::kDetach) {
    Detach(take(record.Fixed<chunk::Detach>().position));
  } else if (kind == chunk::Kind::kDetachedEnd) {
    detached_ends_.push_back(record.Fixed<chunk::DetachedEnd>());
  }
}

void OverrunWatch::Restate(LaneState& lane, ByteReader record) {
  for (const Open& scope : lane.open) own_names_.erase(scope.token);
  lane.open.assign(record.Fixed<chunk::Prologue>().depth, Open{});
  for (size_t index = 0; !record.empty(); ++index) lane.open[index] = record.Fixed<Open>();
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

void OverrunWatch::End(const Open& scope, uint64_t ticks, std::string_view thread) {
  if (TicksBetween(first_ticks_, ticks) >= 0) Judge(scope, ticks, thread, /*is_open=*/false);
  if (scope.name == kOwnName) own_names_.erase(scope.token);
}

void OverrunWatch::Judge(const Open& scope, uint64_t ticks, std::string_view thread, bool is_open) {
  if (TicksBetween(scope.begin_ticks, ticks) < static_cast<int64_t>(shortest_ticks_)) return;
  const auto limit = LimitOf(scope);
  if (limit == limits_.end()) return;
  const int64_t duration_ns = Elapsed(clock_.ToNs(scope.begin_ticks), clock_.ToNs(ticks));
  if (duration_ns > limit->second) {
    (*listener_)({scope.token, limit->first, thread, duration_ns, limit->second, is_open});
  }
}

TriggerList::const_iterator OverrunWatch::LimitOf(const Open& scope) const {
  if (scope.name == 0) return limits_.end();
  return limits_.find(scope.name == kOwnName ? std::string_view(own_names_.at(scope.token))
                                             : recorder_.workspace().names.Get(scope.name).text);
}

}  // namespace stint
