#include "analysis/summary/summary_builder.h"

#include <algorithm>
#include <string>
#include <tuple>

#include "base/arithmetic.h"
#include "base/stable_sort.h"
#include "trace/chunk/call_walk.h"
#include "trace/model/argument_text.h"
#include "trace/model/request.h"

namespace stint {
namespace {

// Counts a call, unless that needs memory or would take the sum out of its range. No other total
// is above the sum, so the caller can then add to them unchecked.
STINT_INLINE bool TryCount(CallStats& stats, int64_t end_ns, int64_t duration_ns) {
  const int64_t sum_ns = WrappingAdd(stats.sum_ns, duration_ns);
  if (STINT_UNLIKELY(sum_ns < 0) || STINT_UNLIKELY(end_ns < stats.first_end_ns) ||
      STINT_UNLIKELY(!stats.durations.TryAdd(duration_ns))) {
    return false;
  }
  stats.sum_ns = sum_ns;
  return true;
}

STINT_INLINE bool IsPartOf(int64_t part_ns, int64_t whole_ns) {
  return static_cast<uint64_t>(part_ns) <= static_cast<uint64_t>(whole_ns);
}

STINT_INLINE void AddParts(CallStats& stats, int64_t self_ns, int64_t name_ns, int64_t type_ns) {
  stats.self_ns = WrappingAdd(stats.self_ns, self_ns);
  stats.name_total_ns = WrappingAdd(stats.name_total_ns, name_ns);
  stats.type_total_ns = WrappingAdd(stats.type_total_ns, type_ns);
}

bool IsInWorkOnRequest(const Summary& summary, uint32_t path) {
  for (; path != Summary::kRootPath; path = summary.paths()[path].parent) {
    if (IsWorkOnRequest(summary.sites()[summary.paths()[path].site])) return true;
  }
  return false;
}

bool IsFailedPass(const Scope& scope) {
  if (scope.site->type != TracerEventType::Pass) return false;
  const auto args = scope.args();
  return std::any_of(args.begin(), args.end(), [](const auto& arg) {
    return arg.first == kFailedKey && arg.second == ArgValue(true);
  });
}

void AddStatesOfCall(const ScopeEnd& end, CallStats& stats) {
  const CallStates* const states = end.states();
  if (states == nullptr) return;
  const StateTotals call{1, states->times};
  stats.states.Merge(call);
  for (size_t outer = 0; outer < end.position; ++outer) {
    if (end.track->open[outer].site->name == end.scope.site->name) return;
  }
  stats.outer_states.Merge(call);
}

}  // namespace

SummaryBuilder::SummaryBuilder(size_t max_bytes, Half half)
    : half_(half),
      summary_(max_bytes),
      cache_(WorkingBytesFor(max_bytes) / 32),
      device_bytes_(WorkingBytesFor(max_bytes)) {}

SummaryBuilder::SummaryBuilder(const SummaryBuilder& other)
    : Sink(other),
      half_(other.half_),
      asked_keys_(other.asked_keys_),
      looks_for_keys_(other.looks_for_keys_),
      summary_(other.summary_),
      start_ns_(other.start_ns_),
      thread_id_base_(other.thread_id_base_),
      highest_thread_id_(other.highest_thread_id_),
      tracks_(other.tracks_),
      current_(other.current_),
      last_serial_(other.last_serial_),
      cache_(0),
      name_totals_(other.name_totals_),
      type_totals_(other.type_totals_),
      detached_(other.detached_),
      last_calls_(other.last_calls_),
      device_bytes_(other.device_bytes_) {
  if (other.devices_) devices_.emplace(*other.devices_, summary_);
  if (other.attributor_ != nullptr) attributor_ = &devices_->attributor();
  for (TrackState& state : tracks_) {
    for (Frame& frame : state.frames) frame.target.stats = &summary_.StatsAt(frame.target.cell);
  }
}

void SummaryBuilder::NoteWindows(const std::function<TimeWindow(uint32_t pid)>& window_of) {
  for (uint32_t thread = 0; thread < summary_.threads().size(); ++thread) {
    const ThreadInfo& info = summary_.threads()[thread].info;
    if (thread != Summary::kOtherThread && info.id <= thread_id_base_) continue;
    const TimeWindow window = window_of(info.pid);
    summary_.SetRecordedNs(thread, Elapsed(std::max(window.from_ns, kept_.from_ns),
                                           std::min(window.to_ns, kept_.to_ns)));
  }
}

Summary SummaryBuilder::Take() {
  for (const auto& [process, latest] : readings_by_process_) summary_.readings.Add(latest.second);
  thread_joiner_.Join(summary_);
  return std::move(summary_);
}

bool SummaryBuilder::ReadsArgument(std::string_view key) const {
  const std::vector<std::string>& keys = summary_.info.by;
  // Any of a ring's calls may prove to be one of the last, which are listed with their arguments.
  return last_calls_ || StatisticsDependOn(key) || (attributor_ != nullptr && key == "step") ||
         std::find(keys.begin(), keys.end(), PlainKey(key)) != keys.end();
}

void SummaryBuilder::OnStart(const RecordingInfo& info) {
  if (summary_.recording_count++ == 0) {
    summary_.info = info;
    summary_.info.by = asked_keys_.value_or(info.by);
    looks_for_keys_ = !asked_keys_ && !info.by.empty();
  }
  start_ns_ = info.start_ns;
  process_key_ = info.process_key != 0 ? info.process_key : summary_.recording_count;
  thread_id_base_ = highest_thread_id_;
  tracks_.assign(1, {});
  current_ = 0;
  constexpr size_t kMaxNotes = 20;
  if (!info.note.empty() && summary_.notes.size() < kMaxNotes) summary_.notes.push_back(info.note);
  if (info.process_key != 0 && !recordings_.emplace(info.process_key, info.start_ns).second &&
      !std::exchange(has_repeat_, true)) {
    summary_.notes.emplace_back(
        "Some of these files are of the same recording. Calls that they share count more than "
        "once.");
  }
  const bool is_ring = info.mode == Mode::kRing || info.half == Half::kEvents;
  last_calls_ = is_ring ? std::optional(LastCalls()) : std::nullopt;
  if (!info.traces_devices) return;
  attributor_ = &Devices().attributor();
  devices_->OnStart(info);
}

void SummaryBuilder::OnThread(const Track& track) {
  if (track.index >= tracks_.size()) tracks_.resize(track.index + 1);
  TrackState& state = tracks_[track.index];
  if (last_calls_) last_calls_->SetThread(track, Renumbered(track.thread));
  if (state.serial != 0) {
    summary_.RenameThread(state.thread, track.thread.name);
    return;
  }
  state.serial = ++last_serial_;
  const ThreadInfo info = Renumbered(track.thread);
  const std::optional<uint32_t> bare =
      devices_ ? devices_->TakeBareThread(info.os_id) : std::nullopt;
  state.thread = bare ? *bare : summary_.AddThread(info);
  if (bare) {
    summary_.Renumber(*bare, info.id);
    summary_.RenameThread(*bare, info.name);
  }
  if (attributor_ != nullptr) attributor_->OnThread(track, summary_.KeyOf(state.thread));
}

// Each recording's threads follow those of the ones before.
ThreadInfo SummaryBuilder::Renumbered(ThreadInfo thread) {
  if (thread.id != 0) thread.id += thread_id_base_;
  highest_thread_id_ = std::max(highest_thread_id_, thread.id);
  return thread;
}

void SummaryBuilder::OnThreadEnd(const Track& track) {
  TrackState& state = tracks_[track.index];
  summary_.EndThread(state.thread);
  if (last_calls_) last_calls_->EndThread(track);
  if (attributor_ != nullptr) attributor_->OnThreadEnd(track);
  state = {};
}

SummaryBuilder::Call SummaryBuilder::MakeCall(int64_t end_ns, int64_t duration_ns, int64_t self_ns,
                                              int64_t name_gain, int64_t type_gain) {
  return {end_ns, duration_ns, std::max<int64_t>(self_ns, 0), Elapsed(name_gain, duration_ns),
          Elapsed(type_gain, duration_ns)};
}

SummaryBuilder::Call SummaryBuilder::Close(const Frame& frame, int64_t end_ns, int64_t duration_ns,
                                           int64_t self_ns) {
  int64_t& name_total = name_totals_[frame.target.name];
  int64_t& type_total = type_totals_[frame.target.type];
  const Call call =
      MakeCall(end_ns, duration_ns, self_ns, WrappingSubtract(name_total, frame.name_mark),
               WrappingSubtract(type_total, frame.type_mark));
  name_total = WrappingAdd(name_total, call.name_total_ns);
  type_total = WrappingAdd(type_total, call.type_total_ns);
  return call;
}

// FoldSlowly() for the usual case, in calls that make no others. As a local variable it keeps its
// state in registers. It refuses what needs a look-up, more memory, or a figure held within its
// range.
class SummaryBuilder::Folder {
 public:
  Folder(SummaryBuilder& builder, Stack<Frame>& frames)
      : top_(frames.top()),
        limit_(frames.limit()),
        cache_(builder.cache_.view()),
        name_totals_(builder.name_totals_.data()),
        type_totals_(builder.type_totals_.data()) {}

  const Frame* top() const { return top_; }
  bool is_full() const { return top_ == limit_; }
  STINT_INLINE const Target* Find(const Site* site) const {
    return cache_.Find(top_->target.context, site);
  }

  STINT_INLINE void Enter(const Target& target) {
    ++top_;
    top_->name_mark = name_totals_[target.name];
    top_->type_mark = type_totals_[target.type];
    top_->target = target;
  }

  // In a walk, no part of a call can be more than the whole.
  template <bool kChecksParts = false>
  STINT_INLINE bool End(int64_t end_ns, int64_t duration_ns, int64_t self_ns) {
    int64_t& name_total = name_totals_[top_->target.name];
    int64_t& type_total = type_totals_[top_->target.type];
    const int64_t name_after = WrappingAdd(top_->name_mark, duration_ns);
    const int64_t type_after = WrappingAdd(top_->type_mark, duration_ns);
    const int64_t name_ns = WrappingSubtract(name_after, name_total);
    const int64_t type_ns = WrappingSubtract(type_after, type_total);
    CallStats& stats = *top_->target.stats;
    if (kChecksParts &&
        STINT_UNLIKELY(!IsPartOf(name_ns, duration_ns) || !IsPartOf(type_ns, duration_ns) ||
                       !IsPartOf(self_ns, duration_ns))) {
      return false;
    }
    if (STINT_UNLIKELY(!TryCount(stats, end_ns, duration_ns))) return false;
    AddParts(stats, self_ns, name_ns, type_ns);
    name_total = name_after;
    type_total = type_after;
    --top_;
    return true;
  }

  STINT_INLINE bool Leaf(const Target& target, int64_t end_ns, int64_t duration_ns) {
    if (STINT_UNLIKELY(!TryCount(*target.stats, end_ns, duration_ns))) return false;
    AddParts(*target.stats, duration_ns, duration_ns, duration_ns);
    name_totals_[target.name] = WrappingAdd(name_totals_[target.name], duration_ns);
    type_totals_[target.type] = WrappingAdd(type_totals_[target.type], duration_ns);
    return true;
  }

 private:
  Frame* top_;
  const Frame* limit_;
  TargetCache::View cache_;
  int64_t* name_totals_;
  int64_t* type_totals_;
};

// A taker for CallWalk.
struct SummaryBuilder::CallFolder {
  STINT_INLINE bool Begin(size_t slot, int64_t /*time_ns*/) {
    begun = folder.Find(walk.SiteAt(slot));
    return begun != nullptr && !folder.is_full();
  }
  STINT_INLINE bool Values(size_t slot, size_t /*count*/, std::string_view /*values*/) const {
    const LogSite* const keys = walk.SiteAt(slot);
    return keys != nullptr && !keys->is_read;
  }
  STINT_INLINE bool Leaf(int64_t end_ns, int64_t duration_ns) {
    return folder.Leaf(*begun, end_ns, duration_ns);
  }
  STINT_INLINE void Enter() { folder.Enter(*begun); }
  STINT_INLINE static bool Instant() { return true; }
  STINT_INLINE bool End(int64_t end_ns, int64_t duration_ns, int64_t self_ns) {
    return folder.End(end_ns, duration_ns, self_ns);
  }

  const CallWalk& walk;
  Folder folder;
  const Target* begun = nullptr;
};

SummaryBuilder::TrackState& SummaryBuilder::SelectRooted(const Track& track) {
  TrackState& state = Select(track);
  Target& root = state.frames.sentinel().target;
  root.path = summary_.RootPathFor(track);
  root.context = TargetCache::ContextOf(state.serial, root.path);
  return state;
}

bool SummaryBuilder::TakeCalls(const Track& track, CallWalk& walk) {
  if (last_calls_ || attributor_ != nullptr) return false;
  BeforeEdges(track);
  Stack<Frame>& frames = SelectRooted(track).frames;
  CallFolder taker{walk, Folder(*this, frames)};
  walk.Run(taker);
  frames.SetTop(taker.folder.top());
  return true;
}

void SummaryBuilder::OnEdges(const Track& track, Edges edges) {
  TrackState& state = SelectRooted(track);
  if (last_calls_) last_calls_->AddEdges(track, edges, summary_);
  if (attributor_ == nullptr) return Fold<false>(state, edges);
  if (edges.size() > edge_paths_.size()) edge_paths_.resize(edges.size());
  Fold<true>(state, edges);
  devices_->OnEdges(track, edges, edge_paths_.data());
}

template <bool kNotesPaths>
void SummaryBuilder::Fold(TrackState& state, Edges edges) {
  for (const Edge* edge = FoldEdges<kNotesPaths>(state, edges.begin(), edges); edge != edges.end();
       edge = FoldEdges<kNotesPaths>(state, edge + 1, edges)) {
    const uint32_t path = FoldSlowly(state, *edge);
    if (kNotesPaths) edge_paths_[static_cast<size_t>(edge - edges.begin())] = path;
  }
}

template <bool kNotesPaths>
const Edge* SummaryBuilder::FoldEdges(TrackState& state, const Edge* edge, Edges edges) {
  Folder folder(*this, state.frames);
  for (const Edge* const end = edges.end(); edge != end; ++edge) {
    if (edge->kind == Edge::kEnd) {
      if (!folder.End</*kChecksParts=*/true>(edge->time_ns, edge->duration_ns, edge->self_ns))
        break;
      continue;
    }
    const Target* const target = folder.Find(edge->site);
    if (STINT_UNLIKELY(target == nullptr)) break;
    if (edge->kind == Edge::kLeaf) {
      if (!folder.Leaf(*target, edge->time_ns, edge->duration_ns)) break;
    } else {
      if (STINT_UNLIKELY(folder.is_full())) break;
      folder.Enter(*target);
    }
    if (kNotesPaths) edge_paths_[static_cast<size_t>(edge - edges.begin())] = target->path;
  }
  state.frames.SetTop(folder.top());
  return edge;
}

uint32_t SummaryBuilder::FoldSlowly(TrackState& state, const Edge& edge) {
  state.frames.Reserve();
  Frame* top = state.frames.top();
  if (edge.begins()) {
    const Target* const known = cache_.view().Find(top->target.context, edge.site);
    const Target target = known != nullptr ? *known : Locate(state, top->target.path, *edge.site);
    if (known == nullptr && edge.site->index != Site::kTransient) {
      cache_.Add(top->target.context, edge.site, target);
    }
    *++top = {target, name_totals_[target.name], type_totals_[target.type]};
  }
  const uint32_t path = top->target.path;
  if (edge.ends()) {
    summary_.AddCall(*top->target.stats, Close(*top, edge.time_ns, edge.duration_ns, edge.self_ns));
    --top;
  }
  state.frames.SetTop(top);
  return path;
}

Target SummaryBuilder::Locate(const TrackState& state, uint32_t parent, const Site& site) {
  uint32_t group = summary_.paths()[parent].group;
  if (site.labelling != nullptr) group = summary_.GroupFor(group, site.labelling->labels);
  const uint32_t path = summary_.PathFor(parent, summary_.SiteFor(site), group);
  summary_.AddLocation(path, site.file, site.line);
  return TargetOf(state, path, site.type);
}

Target SummaryBuilder::TargetOf(const TrackState& state, uint32_t path, TracerEventType type) {
  name_totals_.resize(summary_.sites().size() + 1);
  const uint32_t cell = summary_.CellFor(state.thread, path);
  return {TargetCache::ContextOf(state.serial, path),
          &summary_.StatsAt(cell),
          cell,
          path,
          summary_.sites().NameIndex(summary_.paths()[path].site),
          static_cast<uint32_t>(type)};
}

// A scope moves to the path of its values before anything more begins inside it, so that the rest
// inherits them. Only the newest few are looked at, or deep recursion would take quadratic time.
void SummaryBuilder::FollowArguments(const Track& track) {
  constexpr size_t kNewest = 8;
  TrackState& state = Select(track);
  const size_t depth = track.open.size();
  std::pair<uint32_t, uint32_t> last_move;  // From and to. Open children go along.
  for (size_t position = depth - std::min(depth, kNewest); position < depth; ++position) {
    Target& target = state.frames[position].target;
    const Scope& scope = track.open[position];
    const uint32_t parent = summary_.paths()[target.path].parent;
    const uint32_t path =
        PathWithArguments(target.path, parent == last_move.first ? last_move.second : parent, scope,
                          IsOutermostWork(track, position));
    if (path == target.path) continue;
    const Target old = std::exchange(target, TargetOf(state, path, scope.site->type));
    target.name = old.name;  // The frame's mark is of this name, even if it now folds.
    MoveChildren(old.cell, target.cell, ChildrenNs(track, position));
    last_move = {old.path, path};
  }
}

uint32_t SummaryBuilder::PathWithArguments(uint32_t path, uint32_t parent, const Scope& scope,
                                           bool is_outermost_work) {
  const Summary::Path& link = summary_.paths()[path];
  const uint32_t around = summary_.paths()[parent].group;
  uint32_t group = parent == link.parent ? link.group : around;
  const ArgumentList args = scope.args();
  // The path also knows of work around it that has left the thread.
  is_outermost_work = is_outermost_work && !IsInWorkOnRequest(summary_, parent);
  // From the values that yield to all others, to those that yield to none.
  if (is_outermost_work || HasCarriedOver(args)) {
    group = summary_.GroupFor(group, args, is_outermost_work ? Giver::kScope : Giver::kOuterWork);
    if (around != 0) group = summary_.GroupFor(group, summary_.LabelsOf(around));
    group = summary_.GroupFor(group, args, Giver::kOuterScope);
  }
  if (!is_outermost_work) group = summary_.GroupFor(group, args, Giver::kScope);
  if (group == link.group && parent == link.parent) return path;
  path = summary_.PathFor(parent, link.site, group);
  summary_.AddLocation(path, scope.site->file, scope.site->line);
  return path;
}

int64_t SummaryBuilder::ChildrenNs(const Track& track, size_t position) const {
  const Scope& scope = track.open[position];
  if (scope.begin_ns < start_ns_) return 0;  // Its children may be in an earlier recording.
  const int64_t until_ns =
      position + 1 < track.open.size() ? track.open[position + 1].begin_ns : track.now_ns;
  return Elapsed(scope.self_ns, Elapsed(scope.begin_ns, until_ns));
}

void SummaryBuilder::MoveChildren(uint32_t from_cell, uint32_t to_cell, int64_t children_ns) {
  int64_t& from_ns = summary_.StatsAt(from_cell).moved_ns;
  int64_t& to_ns = summary_.StatsAt(to_cell).moved_ns;
  from_ns = WrappingSubtract(from_ns, children_ns);
  to_ns = WrappingAdd(to_ns, children_ns);
}

uint32_t SummaryBuilder::FinalCell(uint32_t thread, uint32_t cell, const Scope& scope,
                                   int64_t children_ns, bool is_outermost_work) {
  if (!looks_for_keys_) return cell;
  const uint32_t old_path = summary_.cell(cell).path;
  const uint32_t path =
      PathWithArguments(old_path, summary_.paths()[old_path].parent, scope, is_outermost_work);
  if (path == old_path) return cell;
  const uint32_t final_cell = summary_.CellFor(thread, path);
  MoveChildren(cell, final_cell, children_ns);
  return final_cell;
}

void SummaryBuilder::OnEnd(const ScopeEnd& end) {
  const Scope& scope = end.scope;
  const bool is_detached = end.track == nullptr;
  uint32_t shapes = 0;
  std::optional<uint32_t> path;
  if (end.is_finished()) {
    const auto [cell, call] = is_detached ? CloseDetached(end) : CloseOnThread(end);
    summary_.AddCall(summary_.StatsAt(cell), call);
    path = summary_.cell(cell).path;
    AddStatesOfCall(end, summary_.StatsAt(cell));
    if (IsFailedPass(scope)) summary_.AddFailure(cell);
    shapes = AddToShapes(scope, call);
    if (is_detached && IsRequest(*scope.site)) AddQueueing(end, summary_.cell(cell).path);
    if (last_calls_) {
      const uint32_t site = summary_.SiteFor(*scope.site);
      is_detached ? last_calls_->AddDetached(Renumbered(end.thread), site, end.end_ns,
                                             call.duration_ns, scope.args())
                  : last_calls_->Add(*end.track, site, end.end_ns, call.duration_ns, scope.args());
    }
  } else if (end.outcome == Outcome::kUnfinished) {
    summary_.unfinished.push_back({summary_.SiteFor(*scope.site), Renumbered(end.thread),
                                   scope.begin_ns, end.duration_ns(), is_detached,
                                   UsersArguments(scope.args())});
  }
  if (is_detached) {
    detached_.erase(scope.key);
  } else {
    Select(*end.track).frames.Erase(end.position);
  }
  if (attributor_ != nullptr) devices_->OnEnd(end, shapes, path);
}

std::pair<uint32_t, Summary::Call> SummaryBuilder::CloseOnThread(const ScopeEnd& end) {
  TrackState& state = Select(*end.track);
  Stack<Frame>& frames = state.frames;
  const Target ended = frames[end.position].target;
  const Call call = Close(frames[end.position], end.end_ns, end.duration_ns(), end.scope.self_ns);
  // Newer scopes that are still open must not count again the time that they shared with it.
  for (size_t newer = end.position + 1; newer < frames.size(); ++newer) {
    const int64_t overlap = Elapsed(end.track->open[newer].begin_ns, end.end_ns);
    if (frames[newer].target.name == ended.name) {
      frames[newer].name_mark = WrappingSubtract(name_totals_[ended.name], overlap);
    }
    if (frames[newer].target.type == ended.type) {
      frames[newer].type_mark = WrappingSubtract(type_totals_[ended.type], overlap);
    }
  }
  return {FinalCell(state.thread, ended.cell, end.scope, ChildrenNs(*end.track, end.position),
                    IsOutermostWork(*end.track, end.position)),
          call};
}

std::pair<uint32_t, Summary::Call> SummaryBuilder::CloseDetached(const ScopeEnd& end) {
  const auto& [frame, thread_key, children_ns, is_outermost_work] = detached_.at(end.scope.key);
  Call call =
      MakeCall(end.end_ns, end.duration_ns(), end.scope.self_ns, frame.name_mark, frame.type_mark);
  if (end.scope.FindText(kNestedKey) != nullptr) call.name_total_ns = call.type_total_ns = 0;
  const uint32_t thread = summary_.ThreadOf(thread_key);
  return {FinalCell(thread, summary_.CellFor(thread, frame.target.path), end.scope, children_ns,
                    is_outermost_work),
          call};
}

void SummaryBuilder::OnDetach(const Track& track, size_t position) {
  TrackState& state = Select(track);
  Frame frame = state.frames[position];
  FlipMarks(frame);
  detached_[track.open[position].key] = {frame, summary_.KeyOf(state.thread),
                                         ChildrenNs(track, position),
                                         IsOutermostWork(track, position)};
  state.frames.Erase(position);
  if (attributor_ != nullptr) devices_->OnDetach(track, position);
}

void SummaryBuilder::AddQueueing(const ScopeEnd& request, uint32_t path) {
  const std::optional<int64_t> queued_ns = FindInteger(request.scope, kQueuedKey);
  if (!queued_ns) return;
  const int64_t ns = std::clamp<int64_t>(*queued_ns, 0, request.duration_ns());
  const uint32_t thread = summary_.ThreadOf(detached_.at(request.scope.key).thread_key);
  const uint32_t cell =
      summary_.CellFor(thread, summary_.PathFor(path, summary_.SiteFor(kQueuedSite)));
  summary_.AddCall(summary_.StatsAt(cell), {request.end_ns, ns, /*self_ns=*/0, ns, 0});
}

uint32_t SummaryBuilder::AddToShapes(const Scope& scope, const Call& call) {
  const std::string* const op_type = scope.FindText(kOpTypeKey);
  const std::string* const shapes = scope.FindText(kInputShapesKey);
  if (op_type == nullptr || shapes == nullptr) return 0;
  summary_.AddCall(summary_.ShapeStatsFor(*op_type, *shapes), call);
  return attributor_ == nullptr ? 0 : devices_->ShapesId(*op_type, *shapes);
}

void SummaryBuilder::OnRecord(const Record& record) {
  if (const auto* const op = record.As<OpRecord>()) return Devices().OnOp(*op);
  if (const auto* const call = record.As<CallRecord>()) return Devices().OnCall(*call);
  if (const auto* const node = record.As<GraphNodeRecord>()) {
    return Devices().attributor().OnGraphNode(*node);
  }
  if (const auto* const process = record.As<ProcessInfo>()) return summary_.AddProcess(*process);
  if (const auto* const totals = record.As<PathTotals>()) return AddPath(*record.track(), *totals);
  if (const auto* const data = record.As<MetricData>()) return readings_.AddMetric(*data);
  if (const auto* const counter = record.As<CounterValue>()) {
    return readings_.AddCounter(counter->name, counter->value);
  }
  summary_.Add(record);
}

void SummaryBuilder::AddPath(const Track& track, const PathTotals& totals) {
  uint32_t path = Summary::kRootPath;
  for (const PathLink& link : totals.path) path = summary_.PathFor(path, link);
  for (const auto& [file, line] : totals.locations) summary_.AddLocation(path, file, line);
  if (totals.has_folded_value) summary_.NoteFoldedValues();
  summary_.AddCalls(tracks_[track.index].thread, path, totals.stats, totals.failures);
}

void SummaryBuilder::OnFinish(const Tally& tally) {
  if (devices_) devices_->Finish(highest_thread_id_);
  thread_joiner_.EndRecording(process_key_, highest_thread_id_);
  devices_.reset();
  attributor_ = nullptr;
  if (const auto known = readings_by_process_.find(process_key_);
      known == readings_by_process_.end() || known->second.first <= start_ns_) {
    readings_by_process_[process_key_] = {start_ns_, std::move(readings_)};
  }
  readings_ = {};
  summary_.tally.Add(tally);
  summary_.tally.end_ns = tally.end_ns;
  if (summary_.recording_count == 1) summary_.tally.alignment = tally.alignment;  // As `info` is.
  if (last_calls_) summary_.last_calls = last_calls_->Take(tally.end_ns);
  summary_.duration_ns = std::max(summary_.duration_ns, Elapsed(start_ns_, tally.end_ns));
  kept_ = {SaturatingAdd(start_ns_, static_cast<int64_t>(tally.overwritten_ns)), tally.end_ns};
  NoteWindows([](uint32_t /*pid*/) { return TimeWindow(); });
  // Those on a thread ended newest first, and detached ones in no order.
  std::reverse(summary_.unfinished.begin(), summary_.unfinished.end());
  const auto order = [this](const Summary::Unfinished& scope) {
    return std::tuple(scope.thread.id, scope.begin_ns, scope.is_detached,
                      scope.is_detached ? summary_.sites()[scope.site].name : std::string_view());
  };
  StableSort(summary_.unfinished,
             [&order](const auto& a, const auto& b) { return order(a) < order(b); });
}

void SummaryBuilder::SwitchTo(size_t index) {
  for (Frame& frame : tracks_[current_].frames) FlipMarks(frame);
  current_ = index;
  for (Frame& frame : tracks_[current_].frames) FlipMarks(frame);
}

// Switches a frame between its two forms: what the running totals were when it began, and what they
// have gained since. Only the second stays right while other threads add to the totals.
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
