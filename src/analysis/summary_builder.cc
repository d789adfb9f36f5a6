#include "analysis/summary_builder.h"

#include <algorithm>
#include <string>
#include <tuple>

#include "base/arithmetic.h"

namespace stint {
namespace {

size_t CacheSize(size_t max_bytes) {
  const size_t wanted = std::clamp<size_t>(max_bytes / 1024, 64, 8192);
  return size_t{1} << (63 - __builtin_clzll(wanted));
}

const std::string* FindText(const Arguments& args, std::string_view key) {
  for (const auto& [name, value] : args) {
    if (name == key) return std::get_if<std::string>(&value);
  }
  return nullptr;
}

}  // namespace

SummaryBuilder::SummaryBuilder(size_t max_bytes)
    : summary_(max_bytes), cache_(CacheSize(max_bytes)), cache_mask_(cache_.size() - 1) {}

void SummaryBuilder::OnStart(const RecordingInfo& info) {
  if (summary_.recording_count++ == 0) summary_.info = info;
  start_ns_ = info.start_ns;
  tracks_.assign(1, {});
  current_ = 0;
}

void SummaryBuilder::OnThread(const Track& track) {
  if (track.index >= tracks_.size()) tracks_.resize(track.index + 1);
  TrackState& state = tracks_[track.index];
  if (state.serial != 0) {
    summary_.RenameThread(state.thread, track.thread.name);
    return;
  }
  state.serial = ++last_serial_;
  state.thread = summary_.AddThread(track.thread);
  if (state.thread >= thread_serials_.size()) thread_serials_.resize(state.thread + 1);
  thread_serials_[state.thread] = state.serial;
}

void SummaryBuilder::OnThreadEnd(const Track& track) {
  TrackState& state = tracks_[track.index];
  if (!summary_.EndThread(state.thread)) thread_serials_[state.thread] = 0;
  state = {};
}

void SummaryBuilder::OnBegin(const Track& track, const Site& site) {
  TrackState& state = Select(track);
  uint32_t parent = Summary::kRootPath;
  if (!state.frames.empty()) {
    parent = state.frames.back().target.path;
  } else if (__builtin_expect(track.adopter != nullptr, 0)) {
    parent = summary_.PathFor(parent, summary_.SiteFor(*track.adopter), /*adopts=*/true);
  }

  const uint64_t key = uint64_t{parent} << 32 | site.index;
  CacheEntry& entry = cache_[((key + (state.serial << 17)) * 0x9e3779b97f4a7c15 >> 48) & cache_mask_];
  if (__builtin_expect(entry.parent_and_site != key || entry.serial != state.serial, 0)) {
    // All transient sites have one index, so their entry must never match.
    const uint64_t serial = site.index == Site::kTransient ? 0 : state.serial;
    entry = {serial, key, Locate(state, parent, site)};
  }
  const Target& target = entry.target;
  state.frames.push_back({target, name_totals_[target.name], type_totals_[target.type]});
}

SummaryBuilder::Target SummaryBuilder::Locate(const TrackState& state, uint32_t parent,
                                              const Site& site) {
  const uint32_t path = summary_.PathFor(parent, summary_.SiteFor(site), /*adopts=*/false);
  name_totals_.resize(summary_.sites().size() + 1);
  return {summary_.CellFor(state.thread, path), path,
          summary_.sites().NameIndex(summary_.paths()[path].site), static_cast<uint32_t>(site.type)};
}

inline SummaryBuilder::Call SummaryBuilder::MakeCall(const Scope& scope, int64_t end_ns,
                                                     int64_t name_gain, int64_t type_gain) {
  const int64_t duration = Elapsed(scope.begin_ns, end_ns);
  return {end_ns, duration, Elapsed(name_gain, duration), Elapsed(type_gain, duration)};
}

inline void SummaryBuilder::AddCall(CallStats& stats, const Scope& scope, const Call& call) {
  stats.sum_ns = SaturatingAdd(stats.sum_ns, call.duration_ns);
  stats.self_ns = SaturatingAdd(stats.self_ns, std::max<int64_t>(scope.self_ns, 0));
  stats.name_total_ns = SaturatingAdd(stats.name_total_ns, call.name_total_ns);
  stats.type_total_ns = SaturatingAdd(stats.type_total_ns, call.type_total_ns);
  stats.first_end_ns = std::min(stats.first_end_ns, call.end_ns);
  summary_.AddDuration(stats, call.duration_ns);
}

void SummaryBuilder::OnEnd(const Track& track, size_t position, int64_t end_ns, Outcome outcome) {
  std::vector<Frame>& frames = Select(track).frames;
  const Frame& frame = frames[position];
  const Scope& scope = track.open[position];
  if (__builtin_expect(outcome == Outcome::kFinished, 1)) {
    int64_t& name_total = name_totals_[frame.target.name];
    int64_t& type_total = type_totals_[frame.target.type];
    const Call call = MakeCall(scope, end_ns, WrappingSubtract(name_total, frame.name_mark),
                               WrappingSubtract(type_total, frame.type_mark));
    name_total = WrappingAdd(name_total, call.name_total_ns);
    type_total = WrappingAdd(type_total, call.type_total_ns);
    AddCall(summary_.StatsAt(frame.target.cell), scope, call);
    if (__builtin_expect(scope.details == nullptr && &frame == &frames.back(), 1)) {
      frames.pop_back();
      return;
    }
    AddToShapes(scope, call);
    MarkOverlap(track, position, end_ns);
  } else if (outcome == Outcome::kUnfinished) {
    AddUnfinished(scope, track.thread, end_ns);
  }
  frames.erase(frames.begin() + static_cast<ptrdiff_t>(position));
}

// A scope has ended before newer ones, and so has counted all their time until now.
void SummaryBuilder::MarkOverlap(const Track& track, size_t position, int64_t end_ns) {
  std::vector<Frame>& frames = tracks_[current_].frames;
  const Target ended = frames[position].target;
  for (size_t newer = position + 1; newer < frames.size(); ++newer) {
    const int64_t overlap = Elapsed(track.open[newer].begin_ns, end_ns);
    if (frames[newer].target.name == ended.name) {
      frames[newer].name_mark = WrappingSubtract(name_totals_[ended.name], overlap);
    }
    if (frames[newer].target.type == ended.type) {
      frames[newer].type_mark = WrappingSubtract(type_totals_[ended.type], overlap);
    }
  }
}

void SummaryBuilder::OnDetach(const Track& track, size_t position) {
  TrackState& state = Select(track);
  Frame frame = state.frames[position];
  FlipMarks(frame);
  detached_[track.open[position].key] = {frame, state.serial, state.thread};
  state.frames.erase(state.frames.begin() + static_cast<ptrdiff_t>(position));
}

void SummaryBuilder::OnDetachedEnd(const Scope& scope, const ThreadInfo& origin, int64_t end_ns,
                                   Outcome outcome) {
  const auto [frame, serial, thread] = detached_.extract(scope.key).mapped();
  if (outcome == Outcome::kUnfinished) AddUnfinished(scope, origin, end_ns);
  if (outcome != Outcome::kFinished) return;
  const uint32_t home = thread_serials_[thread] == serial ? thread : Summary::kOtherThread;
  const Call call = MakeCall(scope, end_ns, frame.name_mark, frame.type_mark);
  AddCall(summary_.StatsAt(summary_.CellFor(home, frame.target.path)), scope, call);
  AddToShapes(scope, call);
}

void SummaryBuilder::AddToShapes(const Scope& scope, const Call& call) {
  if (scope.details == nullptr) return;
  const std::string* const op_type = FindText(scope.details->args, kOpTypeKey);
  const std::string* const shapes = FindText(scope.details->args, kInputShapesKey);
  if (op_type != nullptr && shapes != nullptr) {
    AddCall(summary_.ShapeStatsFor(*op_type, *shapes), scope, call);
  }
}

void SummaryBuilder::AddUnfinished(const Scope& scope, const ThreadInfo& thread, int64_t end_ns) {
  summary_.unfinished.push_back(
      {summary_.SiteFor(*scope.site), thread, scope.begin_ns, Elapsed(scope.begin_ns, end_ns)});
}

void SummaryBuilder::OnMemory(const Track& /*track*/, const MemoryEvent& event) {
  MemoryTotals& totals = summary_.MemoryTotalsFor(event.place);
  const MemoryFlow change = IsFree(event.type) ? MemoryFlow{0, 1, 0, event.bytes, event.peak_bytes}
                                               : MemoryFlow{1, 0, event.bytes, 0, event.peak_bytes};
  (IsReserved(event.type) ? totals.reserved : totals.allocated).Merge(change);
}

void SummaryBuilder::OnPathTotals(const Track& track, const CallPath& path,
                                  const CallStats& stats) {
  uint32_t index = Summary::kRootPath;
  for (const PathStep& step : path) {
    const bool adopts = step.adopts && &step == &path.front() && path.size() > 1;
    index = summary_.PathFor(index, summary_.SiteFor(*step.site), adopts);
  }
  summary_.Merge(summary_.StatsAt(summary_.CellFor(tracks_[track.index].thread, index)), stats);
}

void SummaryBuilder::OnShapeTotals(std::string_view op_type, std::string_view shapes,
                                   const CallStats& stats) {
  summary_.Merge(summary_.ShapeStatsFor(op_type, shapes), stats);
}

void SummaryBuilder::OnMemoryTotals(std::string_view place, const MemoryTotals& totals) {
  MemoryTotals& own = summary_.MemoryTotalsFor(place);
  own.allocated.Merge(totals.allocated);
  own.reserved.Merge(totals.reserved);
}

void SummaryBuilder::OnFinish(const Tally& tally) {
  for (const auto counter : kTallyCounters) summary_.tally.*counter += tally.*counter;
  summary_.tally.end_ns = tally.end_ns;
  summary_.duration_ns = std::max(summary_.duration_ns, Elapsed(start_ns_, tally.end_ns));
  // They ended newest first.
  std::reverse(summary_.unfinished.begin(), summary_.unfinished.end());
  std::stable_sort(summary_.unfinished.begin(), summary_.unfinished.end(),
                   [](const Summary::Unfinished& a, const Summary::Unfinished& b) {
                     return std::tie(a.thread.id, a.begin_ns) < std::tie(b.thread.id, b.begin_ns);
                   });
}

void SummaryBuilder::SwitchTo(size_t index) {
  for (Frame& frame : tracks_[current_].frames) FlipMarks(frame);
  current_ = index;
  for (Frame& frame : tracks_[current_].frames) FlipMarks(frame);
}

// Turns marks into gains, and gains back into marks.
void SummaryBuilder::FlipMarks(Frame& frame) const {
  frame.name_mark = WrappingSubtract(name_totals_[frame.target.name], frame.name_mark);
  frame.type_mark = WrappingSubtract(type_totals_[frame.target.type], frame.type_mark);
}

Summary Summarize(const Source& source, size_t max_bytes) {
  SummaryBuilder builder(max_bytes);
  source.Replay(builder);
  return builder.Take();
}

}  // namespace stint
