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

inline SummaryBuilder::CacheEntry& SummaryBuilder::EntryFor(uint64_t serial,
                                                            uint64_t parent_and_site) {
  return cache_[((parent_and_site + (serial << 17)) * 0x9e3779b97f4a7c15 >> 48) & cache_mask_];
}

inline SummaryBuilder::Call SummaryBuilder::MakeCall(int64_t end_ns, int64_t duration_ns,
                                                     int64_t self_ns, int64_t name_gain,
                                                     int64_t type_gain) {
  return {end_ns, duration_ns, std::max<int64_t>(self_ns, 0), Elapsed(name_gain, duration_ns),
          Elapsed(type_gain, duration_ns)};
}

inline SummaryBuilder::Call SummaryBuilder::Close(const Frame& frame, int64_t end_ns,
                                                  int64_t duration_ns, int64_t self_ns) {
  int64_t& name_total = name_totals_[frame.target.name];
  int64_t& type_total = type_totals_[frame.target.type];
  const Call call = MakeCall(end_ns, duration_ns, self_ns,
                             WrappingSubtract(name_total, frame.name_mark),
                             WrappingSubtract(type_total, frame.type_mark));
  name_total = WrappingAdd(name_total, call.name_total_ns);
  type_total = WrappingAdd(type_total, call.type_total_ns);
  return call;
}

inline void SummaryBuilder::AddSums(CallStats& stats, const Call& call) {
  stats.sum_ns = SaturatingAdd(stats.sum_ns, call.duration_ns);
  stats.self_ns = SaturatingAdd(stats.self_ns, call.self_ns);
  stats.name_total_ns = SaturatingAdd(stats.name_total_ns, call.name_total_ns);
  stats.type_total_ns = SaturatingAdd(stats.type_total_ns, call.type_total_ns);
  stats.first_end_ns = std::min(stats.first_end_ns, call.end_ns);
}

void SummaryBuilder::AddCall(CallStats& stats, const Call& call) {
  AddSums(stats, call);
  summary_.AddDuration(stats, call.duration_ns);
}

void SummaryBuilder::OnSteps(const Track& track, Steps steps) {
  TrackState& state = Select(track);
  state.frames.sentinel().target.path =
      track.adopter == nullptr
          ? Summary::kRootPath
          : summary_.PathFor(Summary::kRootPath, summary_.SiteFor(*track.adopter), /*adopts=*/true);
  for (const Step* step = FoldSteps(state, steps.begin(), steps.end()); step != steps.end();
       step = FoldSteps(state, step + 1, steps.end())) {
    FoldSlowly(state, *step);
  }
}

// The loop makes no call. It stops at a step that needs a look-up or more memory.
const Step* SummaryBuilder::FoldSteps(TrackState& state, const Step* step, const Step* end) {
  Frame* top = state.frames.top();
  const Frame* const limit = state.frames.limit();
  const uint64_t serial = state.serial;
  for (; step != end; ++step) {
    if (step->begins()) {
      const uint64_t key = uint64_t{top->target.path} << 32 | step->site->index;
      const CacheEntry& entry = EntryFor(serial, key);
      if (STINT_UNLIKELY(entry.parent_and_site != key || entry.serial != serial || top == limit)) {
        break;
      }
      ++top;
      top->target = entry.target;
      top->name_mark = name_totals_[entry.target.name];
      top->type_mark = type_totals_[entry.target.type];
    } else {
      const int64_t duration_ns = step->duration_ns;
      CallStats& stats = summary_.StatsAt(top->target.cell);
      if (STINT_UNLIKELY(!stats.durations.TryAdd(duration_ns))) break;
      AddSums(stats, Close(*top, step->time_ns, duration_ns, step->self_ns));
      --top;
    }
  }
  state.frames.SetTop(top);
  return step;
}

void SummaryBuilder::FoldSlowly(TrackState& state, const Step& step) {
  state.frames.Reserve();
  Frame* const top = state.frames.top();
  if (!step.begins()) {
    AddCall(summary_.StatsAt(top->target.cell),
            Close(*top, step.time_ns, step.duration_ns, step.self_ns));
    state.frames.SetTop(top - 1);
    return;
  }
  const Target target = Locate(state, top->target.path, *step.site);
  if (step.site->index != Site::kTransient) {
    const uint64_t key = uint64_t{top->target.path} << 32 | step.site->index;
    EntryFor(state.serial, key) = {state.serial, key, target};
  }
  top[1] = {target, name_totals_[target.name], type_totals_[target.type]};
  state.frames.SetTop(top + 1);
}

SummaryBuilder::Target SummaryBuilder::Locate(const TrackState& state, uint32_t parent,
                                              const Site& site) {
  const uint32_t path = summary_.PathFor(parent, summary_.SiteFor(site), /*adopts=*/false);
  name_totals_.resize(summary_.sites().size() + 1);
  return {summary_.CellFor(state.thread, path), path,
          summary_.sites().NameIndex(summary_.paths()[path].site), static_cast<uint32_t>(site.type)};
}

void SummaryBuilder::OnEnd(const Track& track, size_t position, int64_t end_ns, Outcome outcome) {
  Stack<Frame>& frames = Select(track).frames;
  const Scope& scope = track.open[position];
  if (outcome == Outcome::kFinished) {
    const Frame& frame = frames[position];
    const Call call = Close(frame, end_ns, Elapsed(scope.begin_ns, end_ns), scope.self_ns);
    AddCall(summary_.StatsAt(frame.target.cell), call);
    AddToShapes(scope, call);
    MarkOverlap(track, position, end_ns);
  } else if (outcome == Outcome::kUnfinished) {
    AddUnfinished(scope, track.thread, end_ns);
  }
  frames.Erase(position);
}

// A scope has ended before newer ones, and so has counted all their time until now.
void SummaryBuilder::MarkOverlap(const Track& track, size_t position, int64_t end_ns) {
  Stack<Frame>& frames = tracks_[current_].frames;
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
  state.frames.Erase(position);
}

void SummaryBuilder::OnDetachedEnd(const Scope& scope, const ThreadInfo& origin, int64_t end_ns,
                                   Outcome outcome) {
  const auto [frame, serial, thread] = detached_.extract(scope.key).mapped();
  if (outcome == Outcome::kUnfinished) AddUnfinished(scope, origin, end_ns);
  if (outcome != Outcome::kFinished) return;
  const uint32_t home = thread_serials_[thread] == serial ? thread : Summary::kOtherThread;
  const Call call = MakeCall(end_ns, Elapsed(scope.begin_ns, end_ns), scope.self_ns, frame.name_mark, frame.type_mark);
  AddCall(summary_.StatsAt(summary_.CellFor(home, frame.target.path)), call);
  AddToShapes(scope, call);
}

void SummaryBuilder::AddToShapes(const Scope& scope, const Call& call) {
  if (scope.details == nullptr) return;
  const std::string* const op_type = FindText(scope.details->args, kOpTypeKey);
  const std::string* const shapes = FindText(scope.details->args, kInputShapesKey);
  if (op_type != nullptr && shapes != nullptr) {
    AddCall(summary_.ShapeStatsFor(*op_type, *shapes), call);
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
