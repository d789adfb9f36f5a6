#include "trace/model/stream.h"

#include <algorithm>
#include <utility>

#include "base/stable_sort.h"
#include "base/text/text.h"

namespace stint {
namespace {

// After a call's last reading comes less than a period, which counts as on the CPU. Any more means
// that readings are missing, or that the call left its thread.
void SettleStates(CallStates& states, int64_t duration_ns) {
  constexpr int64_t kLongestRestNs = kReadingPeriodNs + kReadingPeriodNs / 8;
  const int64_t rest_ns = duration_ns - states.covered_ns;
  if (duration_ns < kReadingPeriodNs || rest_ns < 0 || rest_ns > kLongestRestNs) {
    states.covered_ns = 0;
  } else {
    states.times.on_cpu_ns += rest_ns;
  }
}

}  // namespace

const Site Stream::kUnknownSite{kOtherName, TracerEventType::UserDefined, EventRole::kOrdinary, 0};

Stream::Stream(Sink& sink, const RecordingInfo& info, size_t max_detached)
    : sink_(sink), max_detached_(max_detached) {
  sink_.OnStart(info);
}

Stream::Stream(const Stream& other, Sink& sink)
    : sink_(sink),
      max_detached_(other.max_detached_),
      free_tracks_(other.free_tracks_),
      detached_(other.detached_),
      early_ends_(other.early_ends_),
      late_arguments_(other.late_arguments_),
      early_ends_lost_until_(other.early_ends_lost_until_),
      lost_scopes_(other.lost_scopes_),
      lost_arguments_(other.lost_arguments_) {
  for (const std::unique_ptr<Track>& track : other.tracks_) {
    tracks_.push_back(track ? std::make_unique<Track>(*track) : nullptr);
    if (!track) continue;
    for (Scope& scope : tracks_.back()->open) CopyDetails(scope);
  }
  for (auto& [key, detached] : detached_) CopyDetails(detached.scope);
}

Track& Stream::AddThread(ThreadInfo thread) {
  if (free_tracks_.empty()) {
    free_tracks_.push_back(tracks_.size());
    tracks_.emplace_back();
  }
  const size_t index = free_tracks_.back();
  free_tracks_.pop_back();
  Track& track = *(tracks_[index] = std::make_unique<Track>());
  track.thread = std::move(thread);
  track.index = index;
  sink_.OnThread(track);
  return track;
}

void Stream::RenameThread(Track& track, std::string name) {
  if (name == track.thread.name) return;
  track.thread.name = std::move(name);
  sink_.OnThread(track);
}

void Stream::EndThread(Track& track, int64_t time_ns) {
  while (!track.open.empty()) Detach(track, track.open.size() - 1, time_ns, track.open.back().key);
  sink_.OnThreadEnd(track);
  free_tracks_.push_back(track.index);
  tracks_[free_tracks_.back()].reset();
}

void Stream::Begin(Track& track, const Site& site, int64_t time_ns, uint64_t key) {
  Run run(*this, track);
  run.Begin(site, time_ns, key);
  run.Flush();
  if (site.index == Site::kTransient) OwnSite(track.open.back());
}

void Stream::BeginUnknown(Track& track) {
  Begin(track, kUnknownSite, track.now_ns, 0);
  track.open.back().is_plain = false;
}

void Stream::End(Track& track, int64_t time_ns) {
  EndAt(track, track.open.size() - 1, std::max(time_ns, track.now_ns), Outcome::kFinished);
}

void Stream::Advance(Track& track, int64_t time_ns) {
  time_ns = std::max(time_ns, track.now_ns);
  int64_t& self_ns = track.open.back().self_ns;
  self_ns = WrappingAdd(self_ns, WrappingSubtract(time_ns, track.now_ns));
  track.now_ns = time_ns;
}

void Stream::PassCalls(Track& track, int64_t time_ns, int64_t calls_ns) {
  Advance(track, time_ns);
  track.open.back().self_ns = WrappingSubtract(track.open.back().self_ns, calls_ns);
}

Scope& Stream::KeepOpen(Track& track, const Site& site, uint64_t key) {
  track.open.Push({&site, track.now_ns, 0, key, nullptr, true});
  return track.open.back();
}

void Stream::EndAt(Track& track, size_t position, int64_t time_ns, Outcome outcome) {
  Scope& scope = track.open[position];
  if (scope.instant() && outcome == Outcome::kUnfinished) {
    time_ns = scope.begin_ns;  // The recording ended between an instant's two records.
    outcome = Outcome::kFinished;
  }
  if (scope.site == &kUnknownSite) outcome = std::max(outcome, Outcome::kLost);
  time_ns = std::max(time_ns, scope.begin_ns);
  Advance(track, time_ns);

  // A lost scope keeps no self time, and no scope more than its duration. The parent gets the rest.
  const int64_t limit = outcome >= Outcome::kLost ? 0 : Elapsed(scope.begin_ns, time_ns);
  const int64_t kept = std::clamp<int64_t>(scope.self_ns, 0, limit);
  if (position > 0) {
    int64_t& parent_self_ns = track.open[position - 1].self_ns;
    parent_self_ns = WrappingAdd(parent_self_ns, WrappingSubtract(scope.self_ns, kept));
  }
  scope.self_ns = kept;

  Deliver({scope, track.thread, time_ns, outcome, &track, position});
  if (keeps_inherited_) Bequeath(track, position);
  ReleaseDetails(scope);
  track.open.Erase(position);
}

void Stream::Detach(Track& track, size_t position, int64_t time_ns, uint64_t key) {
  Scope& scope = track.open[position];
  if (scope.site == &kUnknownSite || detached_.count(key) != 0) {
    EndAt(track, position, time_ns, Outcome::kLost);
    return;
  }
  Advance(track, time_ns);
  scope.key = key;
  sink_.OnDetach(track, position);
  if (keeps_inherited_) Bequeath(track, position);
  track.last_detached_key = std::max(track.last_detached_key, key);
  detached_.emplace(key, DetachedScope{scope, track.thread});
  track.open.Erase(position);

  if (!AwaitsArguments(key)) CloseIfEnded(key);
  if (detached_.size() > max_detached_ && !CloseIfEnded(detached_.begin()->first))
    CloseDetached(detached_.begin()->first, time_ns, Outcome::kLost);
}

bool Stream::CloseIfEnded(uint64_t key) {
  const auto end = early_ends_.find(key);
  if (end == early_ends_.end() || detached_.count(key) == 0) return false;
  CloseDetached(key, early_ends_.extract(end).mapped(), Outcome::kFinished);
  return true;
}

void Stream::EndDetached(uint64_t key, int64_t time_ns, Outcome outcome) {
  if (detached_.count(key) != 0 && !AwaitsArguments(key)) {
    CloseDetached(key, time_ns, outcome);
  } else if (outcome == Outcome::kFinished) {
    early_ends_.emplace(key, time_ns);
    if (early_ends_.size() > max_detached_) {
      early_ends_lost_until_ = std::max(early_ends_lost_until_, early_ends_.begin()->second);
      early_ends_.erase(early_ends_.begin());
    }
  }
}

void Stream::CloseDetached(uint64_t key, int64_t time_ns, Outcome outcome) {
  auto node = detached_.extract(key);
  Scope& scope = node.mapped().scope;
  time_ns = std::max(time_ns, scope.begin_ns);
  scope.self_ns = std::clamp<int64_t>(scope.self_ns, 0, Elapsed(scope.begin_ns, time_ns));
  if (Arguments late = TakeLateArguments(key); !late.empty()) {
    const uint64_t lost_before = lost_arguments_;
    size_t added = 0;
    for (auto& [name, value] : late) {
      if (!KeepsArgument(name) &&
          (outcome != Outcome::kUnfinished || !HasSpareRoom(scope.args().size(), detail_bytes_)))
        continue;
      AddArgument(scope, std::move(name), std::move(value));
      ++added;
    }
    DetailsOf(scope).late_count = added - (lost_arguments_ - lost_before);
  }
  Deliver({scope, node.mapped().origin, time_ns, outcome});
  ReleaseDetails(scope);
}

void Stream::Deliver(ScopeEnd end) {
  if (end.outcome == Outcome::kLost) ++lost_scopes_;
  end.is_handed_over = end.outcome == Outcome::kHandedOver;
  if (end.is_handed_over) end.outcome = Outcome::kLost;
  if (end.scope.details != nullptr) SettleStates(end.scope.details->states, end.duration_ns());
  sink_.OnEnd(end);
}

void Stream::AddReading(Track& track, StateReading reading) {
  const Site*& holder = reading.wait.holder;
  if (holder != nullptr && holder->index == Site::kTransient) holder = nullptr;
  for (size_t position = 0; position < std::min(track.open.size(), kMaxMeasuredDepth); ++position) {
    Scope& scope = track.open[position];
    const StateTimes part = reading.Since(scope.begin_ns);
    CallStates& states = DetailsOf(scope).states;
    states.times.Add(part);
    states.covered_ns = SaturatingAdd(states.covered_ns, part.on_cpu_ns + part.off_cpu_ns());
    states.AddWait(reading.wait, part.blocked_ns);
  }
  sink_.OnRecord({reading, &track});
}

void Stream::AddSample(Track& track, const StackSample& sample) {
  const SampleTotals& stack = sample.stack;
  const size_t depth = stack.scopes.size() - (stack.scopes.front().adopts ? 1 : 0);
  const bool has_code = !stack.frames.empty() && stack.frames[0].module->index != Site::kTransient;
  for (size_t position = 0; position < std::min({track.open.size(), depth, kMaxMeasuredDepth});
       ++position) {
    Scope& scope = track.open[position];
    if (has_code && scope.begin_ns <= sample.time_ns)
      DetailsOf(scope).states.AddSample({stack.frames[0], stack.ns, position + 1 == depth});
  }
  sink_.OnRecord({sample, &track});
}

bool Stream::MayHaveEnded(const Scope& detached, const Ending& ending) const {
  return ending.surely_open.count(detached.key) == 0 &&
         detached.begin_ns <= std::max({ending.detached_ends_lost_until, early_ends_lost_until_,
                                        ending.detached_ends_overwritten_until});
}

void Stream::AddArgument(Scope& scope, std::string key, ArgValue value) {
  if (const auto* const ns = std::get_if<int64_t>(&value); ns != nullptr && key == kSelfOffsetKey)
    scope.self_ns = WrappingAdd(scope.self_ns, *ns);
  Arguments& args = DetailsOf(scope).args;
  const auto same =
      std::find_if(args.begin(), args.end(), [&key](const auto& arg) { return arg.first == key; });
  if (same != args.end()) {
    detail_bytes_ -= BytesOfArgument(same->first, same->second);
    args.erase(same);
  }
  if (args.size() == kMaxArguments ||
      detail_bytes_ + BytesOfArgument(key, value) > kMaxDetailBytes) {
    ++lost_arguments_;
    return;
  }
  detail_bytes_ += BytesOfArgument(key, value);
  args.emplace_back(std::move(key), std::move(value));
}

void Stream::OfferArgument(Scope& scope, std::string key, ArgValue value) {
  const ArgumentList args = scope.args();
  if (KeepsArgument(key) || HasSpareRoom(args.size(), detail_bytes_) || HasKey(args, key)) {
    AddArgument(scope, std::move(key), std::move(value));
  } else {
    DetailsOf(scope).lacks_values = true;
  }
}

Scope* Stream::FindOpen(Track* track, uint64_t key) {
  if (const auto detached = detached_.find(key); detached != detached_.end())
    return &detached->second.scope;
  if (track == nullptr) return nullptr;
  Scope* const scope = std::partition_point(track->open.begin(), track->open.end(),
                                            [key](const Scope& each) { return each.key < key; });
  return scope != track->open.end() && scope->key == key ? scope : nullptr;
}

void Stream::AddLateArgument(uint64_t scope_key, LateArguments::Argument argument) {
  RestateLateArgument(scope_key, std::move(argument));
  ++LateArgumentsOf(scope_key).seen;
  if (!AwaitsArguments(scope_key)) CloseIfEnded(scope_key);
}

void Stream::RestateLateArgument(uint64_t scope_key, LateArguments::Argument argument) {
  LateArguments& late = LateArgumentsOf(scope_key);
  auto same = std::find_if(late.latest.begin(), late.latest.end(),
                           [&argument](const auto& each) { return each.key == argument.key; });
  const bool is_new = same == late.latest.end();
  const size_t bytes = BytesOfArgument(argument.key, argument.value);
  if (is_new ? KeepsArgument(argument.key) || HasSpareRoom(late.latest.size(), late_bytes_)
             : same->serial <= argument.serial) {
    if (!is_new) {
      late_bytes_ -= std::min(late_bytes_, BytesOfArgument(same->key, same->value));
      late.latest.erase(same);
    }
    const bool has_room =
        late.latest.size() < kMaxArguments && late_bytes_ + bytes <= kMaxDetailBytes;
    if (has_room) late.latest.push_back(std::move(argument));
    has_room ? late_bytes_ += bytes : ++lost_arguments_;
  } else if (is_new) {
    late.lacks_some = true;
  }
}

void Stream::ExpectLateArguments(uint64_t scope_key, uint64_t count) {
  LateArgumentsOf(scope_key).expected = count;
}

bool Stream::AwaitsArguments(uint64_t key) const {
  const auto late = late_arguments_.find(key);
  return late != late_arguments_.end() && late->second.seen < late->second.expected;
}

// Those of scopes that were lost would otherwise stay for ever.
LateArguments& Stream::LateArgumentsOf(uint64_t key) {
  if (late_arguments_.size() / 2 > max_detached_)
    lost_arguments_ += TakeLateArguments(late_arguments_.begin()->first).size();
  return late_arguments_[key];
}

Arguments Stream::TakeLateArguments(uint64_t key) {
  Arguments arguments;
  const auto late = late_arguments_.extract(key);
  if (!late) return arguments;
  std::vector<LateArguments::Argument>& latest = late.mapped().latest;
  StableSort(latest, [](const auto& a, const auto& b) { return a.serial < b.serial; });
  for (LateArguments::Argument& each : latest) {
    late_bytes_ -= std::min(late_bytes_, BytesOfArgument(each.key, each.value));
    arguments.emplace_back(std::move(each.key), std::move(each.value));
  }
  return arguments;
}

Tally Stream::Finish(const Ending& ending) {
  for (const Ending::LateEnd& late : ending.late_ends) ApplyLateEnd(late.key, late.end_ns);

  Tally tally = ending.tally;
  const bool hands_over = ending.outcome_of_open == Outcome::kHandedOver;
  for (const std::unique_ptr<Track>& track : tracks_) {
    if (track) tally.end_ns = std::max(tally.end_ns, track->now_ns);
  }
  for (const std::unique_ptr<Track>& track : tracks_) {
    if (track && hands_over) tally.handed_over += track->open.size();
    while (track && !track->open.empty()) {
      EndAt(*track, track->open.size() - 1, ending.is_midway ? track->now_ns : tally.end_ns,
            ending.outcome_of_open);
    }
  }
  while (!detached_.empty()) {
    const auto& [key, detached] = *detached_.begin();
    if (!hands_over && CloseIfEnded(key)) continue;
    const bool in_doubt = MayHaveEnded(detached.scope, ending);
    if (in_doubt && detached.scope.begin_ns <= ending.detached_ends_overwritten_until)
      ++tally.overwritten;
    if (hands_over && !in_doubt) ++tally.handed_over;
    CloseDetached(key, ending.is_midway ? detached.scope.begin_ns : tally.end_ns,
                  in_doubt ? Outcome::kLost : ending.outcome_of_open);
  }
  if (ending.readings) {
    for (const auto& [name, value] : ending.readings->counters) {
      sink_.OnRecord(CounterValue{name, value});
    }
    for (const auto& [name, data] : ending.readings->metrics) sink_.OnRecord(data);
  }
  tally = WithOwnLosses(tally);
  sink_.OnFinish(tally);
  return tally;
}

void Stream::ApplyLateEnd(uint64_t key, int64_t time_ns) {
  for (const std::unique_ptr<Track>& track : tracks_) {
    if (!track) continue;
    for (size_t position = track->open.size(); position-- > 0;) {
      if (track->open[position].key == key) {
        EndAt(*track, position, time_ns, Outcome::kFinished);
        return;
      }
    }
  }
}

Details& Stream::DetailsOf(Scope& scope) {
  if (scope.details == nullptr) {
    if (free_details_.empty()) {
      free_details_.push_back(all_details_.emplace_back(std::make_unique<Details>()).get());
    }
    scope.details = free_details_.back();
    scope.is_plain = false;
    free_details_.pop_back();
  }
  return *scope.details;
}

void Stream::OwnSite(Scope& scope) {
  Details& details = DetailsOf(scope);
  constexpr size_t kShortName = 64;
  const std::string_view name = scope.site->name;
  details.own_name = KeptPrefix(name, detail_bytes_ < kMaxDetailBytes ? name.size() : kShortName);
  if (details.own_name.size() < name.size()) details.own_name += kCutMark;
  const size_t name_size = details.own_name.size();
  if (detail_bytes_ < kMaxDetailBytes) details.own_name += scope.site->file;
  detail_bytes_ += details.own_name.size();
  details.own_site = *scope.site;
  details.own_site.name = std::string_view(details.own_name).substr(0, name_size);
  details.own_site.file = std::string_view(details.own_name).substr(name_size);
  scope.site = &details.own_site;
}

void Stream::CopyDetails(Scope& scope) {
  const Details* const original = std::exchange(scope.details, nullptr);
  if (original == nullptr) return;
  DetailsOf(scope).args = original->args;
  scope.details->instant = original->instant;
  scope.details->states = original->states;
  for (const auto& [key, value] : original->args) detail_bytes_ += BytesOfArgument(key, value);
  if (scope.site == &original->own_site) OwnSite(scope);
}

void Stream::ReleaseDetails(const Scope& scope) {
  if (scope.details == nullptr) return;
  for (const auto& [key, value] : scope.details->args) detail_bytes_ -= BytesOfArgument(key, value);
  detail_bytes_ -= scope.details->own_name.size();
  for (const auto& [key, value] : std::exchange(scope.details->inherited, {}))
    inherited_bytes_ -= BytesOfArgument(key, value);
  scope.details->args.clear();
  scope.details->own_name.clear();
  // Keep the usual small buffers for the next scope, and no more.
  if (scope.details->args.capacity() > 4) scope.details->args.shrink_to_fit();
  if (scope.details->own_name.capacity() > 64) scope.details->own_name.shrink_to_fit();
  scope.details->late_count = 0;
  scope.details->instant = false;
  scope.details->lacks_values = false;
  scope.details->states.Clear();
  free_details_.push_back(scope.details);
}

Tally Stream::WithOwnLosses(Tally tally) const {
  tally.dropped += lost_scopes_;
  tally.dropped_details += lost_arguments_;
  return tally;
}

}  // namespace stint
