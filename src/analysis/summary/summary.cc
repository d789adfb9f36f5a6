#include "analysis/summary/summary.h"

#include <algorithm>
#include <utility>

#include "analysis/summary/numbered_steps.h"
#include "base/arithmetic.h"
#include "base/error.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "trace/model/argument_text.h"
#include "trace/model/stream.h"

namespace stint {
namespace {

// How full the summary may be and still take in each kind of thing. The rest is for histograms.
constexpr size_t kExitedThreadPercent = 40;
constexpr size_t kValuePercent = 50;
constexpr size_t kThreadCellPercent = 55;
constexpr size_t kPathPercent = 65;
constexpr size_t kNamePercent = 75;

constexpr size_t kShapePercent = 20;  // Their own share: shapes that vary must not crowd out paths.

constexpr size_t kOpPercent = 45;  // Likewise for device operations, whose names can be very long.

constexpr size_t kFilePercent = 3;  // And for the names of source files.

// A report holds this many more copies of each name that it shows.
constexpr size_t kReportCopies = 5;
constexpr size_t kNodeBytes = 80;  // An entry in a map, with the heap's overhead.
constexpr size_t kCellBytes = sizeof(Summary::Cell) + kNodeBytes;
// A path pays in advance for its cell on the thread "(other)", so that one is never refused.
constexpr size_t kPathBytes = sizeof(Summary::Path) + kNodeBytes + kCellBytes;

template <typename T>
T& EntryFor(Summary::ByName<T>& entries, std::string_view name, bool has_room, size_t& bytes) {
  auto found = entries.find(name);
  if (found == entries.end() && !has_room) found = entries.find(name = kOtherName);
  if (found != entries.end()) return found->second;
  bytes += kNodeBytes + sizeof(T) + (1 + kReportCopies) * name.size();
  return entries[std::string(name)];
}

}  // namespace

Summary::Summary(size_t max_bytes)
    : max_bytes_(max_bytes), groups_(max_bytes == kGrowsWithTheJob ? SIZE_MAX : kMaxLiveValues) {
  paths_.push_back({kRootPath, kRootPath, 0, 0, false});
  FindPath({kRootPath, OtherSite(TracerEventType::UserDefined)}, true);
  threads_.push_back({{0, 0, std::string(kOtherName)}, {}});
}

bool Summary::IsBelowPercent(size_t percent) const {
  if (max_bytes_ == kGrowsWithTheJob && bytes() > kMostGrownBytes) {
    throw Failure(
        "there are too many names, values and call paths: their statistics would take over " +
        FormatBytes(kMostGrownBytes) +
        ". Read fewer files, or a part with --step, --from, --to, --thread or --where");
  }
  return bytes() < max_bytes_ / 100 * percent;
}

uint32_t Summary::SiteFor(const Site& site) {
  if (const Site* const known = sites_.Find(site.name, site.kind())) return known->index;
  if (!IsBelowPercent(kNamePercent)) return OtherSite(site.type);
  return sites_.Add(site.name, site.kind()).index;
}

uint32_t Summary::OpSiteFor(const Site& site) {
  if (const Site* const known = sites_.Find(site.name, site.kind())) return known->index;
  if (!HasRoomForOps()) return OtherSite(TracerEventType::UserDefined);
  // A report holds two more copies.
  op_bytes_ += kNodeBytes + 3 * site.name.size();
  bytes_ += 2 * site.name.size();
  return SiteFor(site);
}

bool Summary::HasRoomForOps() const {
  return op_bytes_ < max_bytes_ / 100 * kOpPercent && IsBelowPercent(kPathPercent);
}

uint32_t Summary::OtherSite(TracerEventType type) { return KeptSite({kOtherName, type}); }

uint32_t Summary::KeptSite(const Site& site) {
  return sites_.FindOrAdd(site.name, site.kind())->index;
}

uint32_t Summary::GroupFor(uint32_t outer, const Labels& labels) {
  for (size_t key = 0; key < info.by.size(); ++key) {
    if (const auto own = labels.find(info.by[key]); own != labels.end())
      outer = groups_.With(outer, key, own->second, IsBelowPercent(kValuePercent));
  }
  return outer;
}

uint32_t Summary::GroupFor(uint32_t outer, ArgumentList args, Giver giver) {
  for (const auto& [name, value] : args) {
    if (GiverOf(name) != giver) continue;
    const auto key = std::find(info.by.begin(), info.by.end(), PlainKey(name));
    if (key == info.by.end()) continue;
    outer = groups_.With(outer, static_cast<size_t>(key - info.by.begin()), ArgumentText(value),
                         IsBelowPercent(kValuePercent));
  }
  return outer;
}

uint32_t Summary::PathFor(uint32_t parent, uint32_t site, uint32_t group) {
  // The children of all numbered steps share one parent. A child that a report may hide for its
  // role is the exception: it stays under its own step, which then gets its self time.
  if (paths_[parent].shared != 0 && sites_[site].role == EventRole::kOrdinary) {
    parent = paths_[parent].shared;
  }
  if (parent != kOtherPath && paths_[parent].parent != kOtherPath) {
    const bool may_add = IsBelowPercent(kPathPercent) && paths_[parent].depth < kMaxPathDepth;
    if (const uint32_t path = FindPath({parent, site, group}, may_add)) return path;
  }
  if (const uint32_t path = FindPath({kOtherPath, site, group}, IsBelowPercent(kNamePercent))) {
    return path;
  }
  return FindPath({kOtherPath, OtherSite(sites_[site].type)}, true);
}

uint32_t Summary::PathFor(uint32_t parent, const PathLink& link) {
  const uint32_t site = SiteFor(*link.site);
  if (!link.adopts) return PathFor(parent, site, GroupFor(0, link.labels));
  return FindPath({kRootPath, site, /*group=*/0, /*adopts=*/true}, IsBelowPercent(kPathPercent));
}

PathLink Summary::LinkOf(uint32_t path) const {
  return {&sites_[paths_[path].site], paths_[path].adopts, LabelsOf(paths_[path].group)};
}

// NOLINTNEXTLINE(misc-no-recursion): the shared step is not itself numbered.
uint32_t Summary::FindPath(PathKey key, bool may_add) {
  auto found = path_index_.find(key);
  if (found == path_index_.end() && key.group != 0 && !IsBelowPercent(kValuePercent)) {
    key.group = groups_.Folded(key.group);
    found = path_index_.find(key);
  }
  if (found != path_index_.end()) return found->second;
  if (!may_add) return kRootPath;
  const auto [parent, site, group, adopts] = key;
  const uint32_t shared =
      IsNumberedStep(sites_[site]) ? FindPath({parent, KeptSite(kAnyStep), group}, true) : 0;
  const auto depth = static_cast<uint16_t>(paths_[parent].depth + 1);
  const uint32_t caller = paths_[parent].adopts ? kRootPath : parent;
  paths_.push_back({parent, caller, site, depth, adopts, shared, group});
  bytes_ += kPathBytes + kReportCopies * sites_[site].name.size();
  for (const auto& [name, value] : LabelsOf(group)) bytes_ += kNodeBytes + 2 * value.size();
  return path_index_[key] = static_cast<uint32_t>(paths_.size() - 1);
}

// It keeps the first in order of file and line, so that the order of events does not matter.
void Summary::AddLocation(uint32_t path, std::string_view file, uint32_t line) {
  if (line == 0) return;
  const Site* const kept = files_.FindOrAdd(file, 0, max_bytes_ / 100 * kFilePercent);
  if (kept == nullptr) return;
  Line added{kept->index, line};
  for (Line& own : paths_[path].lines) {
    if (added.file == 0 || (own.file == added.file && own.number == added.number)) return;
    if (own.file == 0 || std::pair(files_[added.file].name, added.number) <
                             std::pair(files_[own.file].name, own.number)) {
      std::swap(own, added);
    }
  }
}

std::vector<Location> Summary::LocationsOf(uint32_t path) const {
  std::vector<Location> locations;
  for (const auto [file, number] : paths_[path].lines) {
    if (file != 0) locations.push_back({std::string(files_[file].name), number});
  }
  return locations;
}

uint32_t Summary::CellFor(uint32_t thread, uint32_t path) {
  if (!IsBelowPercent(kThreadCellPercent) && threads_[thread].cells.count(path) == 0) {
    thread = kOtherThread;
  }
  std::unordered_map<uint32_t, uint32_t>& cells = threads_[thread].cells;
  if (const auto found = cells.find(path); found != cells.end()) return found->second;

  if (free_cells_.empty()) {
    const auto first = static_cast<uint32_t>(pages_.size() * kPageSize);
    pages_.emplace_back(kPageSize);
    for (uint32_t offset = kPageSize; offset-- > 0;) free_cells_.push_back(first + offset);
  }
  const uint32_t index = free_cells_.back();
  free_cells_.pop_back();
  CellAt(index).path = path;
  if (thread != kOtherThread) bytes_ += kCellBytes;
  return cells[path] = index;
}

CallStats& Summary::ShapeStatsFor(std::string_view op_type, std::string_view shapes) {
  const size_t before = bytes_;
  const bool has_room =
      IsBelowPercent(kNamePercent) && shape_bytes_ < max_bytes_ / 100 * kShapePercent;
  CallStats& stats =
      EntryFor(EntryFor(shapes_, op_type, has_room, bytes_), shapes, has_room, bytes_);
  constexpr size_t kUsualHistogramBytes = 1024;
  if (bytes_ != before) shape_bytes_ += bytes_ - before + kUsualHistogramBytes;
  return stats;
}

MemoryTotals& Summary::MemoryTotalsFor(std::string_view place) {
  constexpr size_t kMaxPlaces = 1024;
  return EntryFor(memory_, place, memory_.size() < kMaxPlaces, bytes_);
}

void Summary::AddCall(CallStats& stats, const Call& call) {
  stats.sum_ns = SaturatingAdd(stats.sum_ns, call.duration_ns);
  stats.self_ns = SaturatingAdd(stats.self_ns, call.self_ns);
  stats.name_total_ns = SaturatingAdd(stats.name_total_ns, call.name_total_ns);
  stats.type_total_ns = SaturatingAdd(stats.type_total_ns, call.type_total_ns);
  stats.first_end_ns = std::min(stats.first_end_ns, call.end_ns);
  AddDuration(stats.durations, call.duration_ns);
}

void Summary::AddDuration(Histogram& durations, int64_t duration_ns) {
  if (durations.TryAdd(duration_ns)) return;
  bytes_ -= durations.heap_bytes();
  if (IsBelowPercent(100)) {
    durations.Add(duration_ns);
  } else if (!durations.AddWithoutGrowing(duration_ns)) {
    ++tally.rough_calls;
  }
  bytes_ += durations.heap_bytes();
}

// When memory is short, the operation is counted under the launching scope "(other)".
OpTotals& Summary::OpTotalsFor(OpKey key) {
  if (const auto known = ops_.find(key); known != ops_.end()) return known->second;
  if (!HasRoomForOps() && key.scope != 0) key.scope = OtherSite(TracerEventType::UserDefined);
  const auto [entry, is_new] = ops_.try_emplace(key);
  const size_t bytes = is_new ? kNodeBytes + sizeof(OpTotals) + sites_[key.site].name.size() : 0;
  bytes_ += bytes;
  op_bytes_ += bytes;
  return entry->second;
}

void Summary::AddOp(OpTotals& totals, int64_t duration_ns, int64_t bytes) {
  totals.sum_ns = SaturatingAdd(totals.sum_ns, duration_ns);
  totals.bytes = SaturatingAdd(totals.bytes, bytes);
  AddDuration(totals.durations, duration_ns);
}

template <typename Totals>
void Summary::Merge(Totals& own, const Totals& other) {
  bytes_ -= own.durations.heap_bytes();
  own.Merge(other);
  bytes_ += own.durations.heap_bytes();
}

void Summary::AddCalls(uint32_t thread, uint32_t path, const CallStats& stats, uint32_t failures) {
  Cell& own = CellAt(CellFor(thread, path));
  own.failures += failures;
  Merge(own.stats, stats);
}

void Summary::Add(const Record& record) {
  if (const auto* const event = record.As<MemoryEvent>()) {
    MemoryTotals& own = MemoryTotalsFor(event->place);
    (IsReserved(event->type) ? own.reserved : own.allocated)
        .Merge(IsFree(event->type) ? MemoryFlow{0, 1, 0, event->bytes, event->peak_bytes}
                                   : MemoryFlow{1, 0, event->bytes, 0, event->peak_bytes});
  } else if (const auto* const place = record.As<PlaceTotals>()) {
    MemoryTotals& own = MemoryTotalsFor(place->place);
    own.allocated.Merge(place->memory.allocated);
    own.reserved.Merge(place->memory.reserved);
  } else if (const auto* const shapes = record.As<ShapeTotals>()) {
    Merge(ShapeStatsFor(shapes->op_type, shapes->shapes), shapes->stats);
  } else if (const auto* const group = record.As<OpGroupTotals>()) {
    const uint32_t scope = group->scope == nullptr ? 0 : SiteFor(*group->scope);
    Merge(OpTotalsFor({OpSiteFor(*group->site), scope, group->kind, group->attribution}),
          group->totals);
  } else if (const auto* const stats = record.As<DeviceStats>()) {
    const bool has_room = devices_.size() < kMaxDevices || devices_.count(stats->device) != 0;
    DeviceStats& own = EntryFor(devices_, stats->device, has_room, bytes_);
    own.device = has_room ? stats->device : kOtherName;
    for (const auto& [key, figure] : kDeviceFigures) {
      own.*figure = SaturatingAdd(own.*figure, stats->*figure);
    }
  } else {
    queues_and_collectives_.Add(record);
    steps_and_times_.Add(record);
    waits_and_samples_.Add(record);
  }
}

void Summary::AddProcess(const ProcessInfo& process) {
  if (process_names_.size() == kMaxProcesses && process_names_.count(process.pid) == 0) return;
  constexpr size_t kMaxNameBytes = 256;
  std::string name(KeptPrefix(process.name, kMaxNameBytes));
  if (name.size() < process.name.size()) name += kCutMark;
  const auto [known, is_new] = process_names_.try_emplace(process.pid, name);
  // Where two recordings have different processes of one id, neither name is right for both.
  if (!is_new && known->second != name) known->second = recording_count > 1 ? "" : name;
}

std::string_view Summary::ProcessName(uint32_t pid) const {
  const auto known = process_names_.find(pid);
  return known == process_names_.end() ? std::string_view() : known->second;
}

uint32_t Summary::AddThread(const ThreadInfo& thread_info) {
  if (thread_info.id == 0) return kOtherThread;
  if (free_threads_.empty()) {
    free_threads_.push_back(static_cast<uint32_t>(threads_.size()));
    threads_.emplace_back();
    bytes_ += sizeof(Thread) + 2 * kNodeBytes;
  }
  const uint32_t thread = free_threads_.back();
  free_threads_.pop_back();
  threads_[thread].info = thread_info;
  return thread;
}

void Summary::EndThread(uint32_t thread) {
  if (thread == kOtherThread) return;
  if (!threads_[thread].cells.empty() && exited_threads_ < kMaxExitedThreads &&
      IsBelowPercent(kExitedThreadPercent)) {
    ++exited_threads_;
  } else {
    FoldThread(thread, kOtherThread);
  }
}

void Summary::FoldThread(uint32_t thread, uint32_t into) {
  for (const auto& [path, index] : std::exchange(threads_[thread].cells, {})) {
    const Cell freed = std::exchange(CellAt(index), {});
    bytes_ -= kCellBytes + freed.stats.durations.heap_bytes();
    free_cells_.push_back(index);
    AddCalls(into, path, freed.stats, freed.failures);
  }
  int64_t& folded_ns = threads_[into].recorded_ns;
  folded_ns = SaturatingAdd(folded_ns, std::exchange(threads_[thread].recorded_ns, 0));
  threads_[thread].info = {};
  ++threads_[thread].generation;
  free_threads_.push_back(thread);
}

void Summary::ForEachTotal(const std::function<void(const Record&)>& visit) const {
  for (const auto& [op_type, by_shapes] : shapes_) {
    for (const auto& [shapes, stats] : by_shapes) visit(ShapeTotals{op_type, shapes, stats});
  }
  for (const auto& [place, totals] : memory_) visit(PlaceTotals{place, totals});
  std::map<std::tuple<uint32_t, uint32_t, DeviceOpKind, Attribution>, const OpTotals*> in_order;
  for (const auto& [key, totals] : ops_) {
    in_order[{key.site, key.scope, key.kind, key.attribution}] = &totals;
  }
  for (const auto& [key, totals] : in_order) {
    const auto [site, scope, kind, attribution] = key;
    visit(OpGroupTotals{&sites_[site], kind, attribution, scope == 0 ? nullptr : &sites_[scope],
                        *totals});
  }
  for (const auto& [name, stats] : devices_) visit(stats);
  queues_and_collectives_.ForEachRecord(visit);
  steps_and_times_.ForEachRecord(visit);
  waits_and_samples_.ForEachRecord(visit);
}

void Summary::Replay(Sink& sink) const {
  RecordingInfo as_summary = info;
  as_summary.mode = Mode::kSummary;
  as_summary.half = Half::kWhole;

  Stream stream(sink, as_summary, unfinished.size());
  for (const auto& [pid, name] : process_names_) sink.OnProcess({pid, name});

  std::map<uint64_t, Track*> tracks;
  const auto track_of = [&](const ThreadInfo& thread) -> Track& {
    Track*& track = tracks[thread.id];
    if (track == nullptr) track = &stream.AddThread(thread);
    return *track;
  };

  for (const Thread& thread : threads_) {
    // In order of creation, so that parents come first and equal summaries give equal files.
    for (const auto& [path, index] : std::map(thread.cells.begin(), thread.cells.end())) {
      // A special scope that is still open has no calls. Its path is given all the same, since
      // other threads' scopes will be shown under it.
      const bool is_special = sites_[paths_[path].site].role == EventRole::kSpecial;
      if (cell(index).stats.is_empty() && !is_special) continue;
      PathTotals totals{{},
                        cell(index).stats,
                        cell(index).failures,
                        LocationsOf(path),
                        HasFoldedValue(paths_[path].group)};
      for (uint32_t link = path; link != kRootPath; link = paths_[link].parent)
        totals.path.push_back(LinkOf(link));
      std::reverse(totals.path.begin(), totals.path.end());
      sink.OnRecord({totals, &track_of(thread.info)});
    }
  }
  ForEachTotal([&sink](const Record& record) { sink.OnRecord(record); });
  // Unfinished scopes are in order of thread. A file's reader limits the number of live threads, so
  // where there are many, each is ended after its last scope.
  for (size_t i = 0; i < unfinished.size(); ++i) {
    const Unfinished& scope = unfinished[i];
    Track& track = track_of(scope.thread);
    stream.Begin(track, sites_[scope.site], scope.begin_ns, i);
    for (const auto& [key, value] : scope.args) stream.AddArgument(track.open.back(), key, value);
    if (scope.is_detached) stream.Detach(track, track.open.size() - 1, scope.begin_ns, i);
    if (i + 1 < unfinished.size() && unfinished[i + 1].thread.id == scope.thread.id) continue;
    if (tracks.size() > 2 * kMaxExitedThreads) {
      stream.EndThread(track, scope.begin_ns);
      tracks.erase(scope.thread.id);
    }
  }

  Ending ending;
  ending.tally = tally;
  ending.readings = std::make_shared<Readings>(readings);
  stream.Finish(ending);
}

}  // namespace stint
