#include "analysis/why/call_sampler.h"

#include <algorithm>
#include <memory>

#include "analysis/why/duration_census.h"
#include "base/arithmetic.h"
#include "trace/model/request.h"

namespace stint {
namespace {

constexpr size_t kMaxSampleBytes = size_t{48} << 20;
constexpr size_t kMaxHeldStretches = size_t{1} << 16;
constexpr size_t kMaxNestedGatherings = 64;
constexpr size_t kEntriesBeforeCompacting = 512;
constexpr size_t kLongestValue = 256;

// Turns the time of calls that were too short to measure into slices. It is known to be computing
// only if `around` shows that the thread hardly left the CPU.
void SettlePlainTime(CallParts& parts, const CallStates* around) {
  for (ScopeVisits& visits : parts.visits) {
    const int64_t ns = std::exchange(visits.plain_ns, 0);
    const bool is_known = around != nullptr && around->times.off_cpu_ns() <= ns / 10;
    if (ns == 0) continue;
    parts.slices.push_back({visits.scope, Cause::kCompute,
                            is_known ? TimeSlice::kMeasured : TimeSlice::kUnmeasured,
                            NameList::kNone, ns});
  }
}

// A worker that waits on a condition is most likely waiting for its queue, and so keeps nobody.
bool MayBeIdle(const ScopeEnd& end) {
  const CallStates* const states = end.states();
  if (states == nullptr) return false;
  int64_t busy_ns = states->times.on_cpu_ns;
  for (const auto& [wait, ns] : states->waits) {
    if (wait.kind != WaitKind::kCondition && wait.kind != WaitKind::kUnseen)
      busy_ns = SaturatingAdd(busy_ns, ns);
  }
  return busy_ns < Elapsed(states->times.runnable_ns, end.duration_ns()) / 2;
}

void AddStates(CallStates& sum, const CallStates& more) {
  sum.times.Add(more.times);
  for (const auto& [wait, ns] : more.waits) sum.AddWait(wait, ns);
}

}  // namespace

CallSampler::CallSampler(std::vector<Subject>& subjects, NameList& names)
    : subjects_(subjects),
      names_(names),
      scope_subjects_(names.size()),
      request_subjects_(names.size()),
      slicer_(names),
      joiner_(kMaxHeldStretches) {
  for (Subject& subject : subjects)
    (subject.is_request ? request_subjects_ : scope_subjects_)[subject.name] = &subject;
}

void CallSampler::OnStart(const RecordingInfo& info) {
  ++recordings_;
  info_ = info;
  names_.ForgetSites();
  threads_ = {};
}

// Work on a request goes by the request's name.
inline NameId CallSampler::NameOf(const Site& site) {
  return STINT_UNLIKELY(IsWorkOnRequest(site)) ? names_.Of(RequestNameOf(site)) : names_.Of(site);
}

inline Subject* CallSampler::SubjectOf(NameId name, bool is_request) const {
  const std::vector<Subject*>& subjects = is_request ? request_subjects_ : scope_subjects_;
  return name < subjects.size() ? subjects[name] : nullptr;
}

// A batch has the name of its first request, and the others may be subjects too.
inline bool CallSampler::Gathers(const Site& site, NameId name) const {
  if (STINT_LIKELY(site.type != TracerEventType::Request)) return SubjectOf(name, false) != nullptr;
  return IsWorkOnRequest(site) &&
         std::any_of(subjects_.begin(), subjects_.end(),
                     [](const Subject& subject) { return subject.is_request; });
}

inline void CallSampler::Begin(Thread& thread, const Site& site, NameId name) {
  if (Gathers(site, name) && thread.gatherings.size() < kMaxNestedGatherings) {
    Gathering& gathering = thread.gatherings.emplace_back();
    gathering.position = thread.open.size();
    gathering.from = thread.log.end();
    gathering.compact_at = gathering.from.total() + kEntriesBeforeCompacting;
    if (site.type == TracerEventType::Request) {
      gathering.work = std::make_shared<StretchParts>();
      gathering.work->before = thread.latest;
    }
  }
  thread.open.push_back(name);
}

// Every stretch is used, since only its request's end will tell.
inline std::optional<double> CallSampler::DrawFor(const Thread& thread, const Gathering& gathering,
                                                  int64_t duration_ns) {
  if (gathering.work) return 0;
  return SubjectOf(thread.open[gathering.position], false)->Draw(duration_ns);
}

void CallSampler::OnEdges(const Track& track, Edges edges) {
  Thread& thread = threads_[track];
  for (const Edge& edge : edges) {
    if (edge.begins()) Begin(thread, *edge.site, NameOf(*edge.site));
    if (!edge.ends()) continue;
    const size_t position = thread.open.size() - 1;
    if (!thread.gatherings.empty()) {
      // In place, since a copy would wait for the stores that have just made it.
      ScopeVisits& visits = thread.log.visits.emplace_back();
      visits.scope = thread.open.back();
      visits.parent = thread.NameAbove(position);
      visits.calls = 1;
      visits.plain_ns = edge.self_ns;
      if (const Gathering& own = thread.gatherings.back(); own.position == position) {
        // Nearly all calls are passed over, so their ScopeEnd is made only when it is needed.
        if (const std::optional<double> draw = DrawFor(thread, own, edge.duration_ns)) {
          Use(thread, own,
              {edge.scope(), track.thread, edge.time_ns, Outcome::kFinished, &track, position},
              *draw);
        }
        thread.gatherings.pop_back();
        Tidy(thread);
      }
    }
    if (edge.duration_ns >= kReadingPeriodNs)
      thread.latest.calls.Add(thread.open.back(), edge.begin_ns(), edge.time_ns);
    thread.open.pop_back();
  }
  Tidy(thread);
}

void CallSampler::OnDetach(const Track& track, size_t position) {
  Thread& thread = threads_[track];
  // To its thread it is a call that ends here. As a subject, it counts when it really does.
  const ScopeEnd end{track.open[position], track.thread, track.now_ns,
                     Outcome::kLost,       &track,       position};
  if (!thread.gatherings.empty() && !IsRequest(*end.scope.site)) {
    thread.log.visits.push_back({thread.open[position], thread.NameAbove(position), 1, 0,
                                 std::max<int64_t>(0, end.scope.self_ns)});
  }
  EndGathering(thread, end);
  Remove(thread, position);
}

void CallSampler::OnEnd(const ScopeEnd& end) {
  if (IsRequest(*end.scope.site) && SubjectOf(NameOf(*end.scope.site), true) != nullptr) {
    joiner_.AddRequest(end);
    TakeRequests();
  }
  if (end.track == nullptr) return EndDetached(end);
  Thread& thread = threads_[*end.track];
  if (!thread.gatherings.empty() && end.outcome != Outcome::kLost) Log(thread, end);
  EndGathering(thread, end);
  if (end.is_finished() && end.duration_ns() >= kReadingPeriodNs && !MayBeIdle(end))
    thread.latest.calls.Add(thread.open[end.position], end.scope.begin_ns, end.end_ns);
  Remove(thread, end.position);
  Tidy(thread);
}

void CallSampler::OnRecord(const Record& record) {
  if (const auto* const reading = record.As<StateReading>())
    threads_[*record.track()].latest.wait = {reading->time_ns, reading->times.runnable_ns};
}

void CallSampler::OnFinish(const Tally& tally) {
  const bool has_lost =
      info_.is_imported || tally.dropped > tally.overwritten || tally.damaged_parts != 0;
  has_lost
      ? joiner_.Finish()
      : joiner_.Finish(SaturatingAdd(info_.start_ns, static_cast<int64_t>(tally.overwritten_ns)));
  TakeRequests();
}

void CallSampler::Log(Thread& thread, const ScopeEnd& end) {
  const NameId name = thread.open[end.position];
  const bool is_work = IsWorkOnRequest(*end.scope.site);
  // However many stretches a request has, it is one call.
  ScopeVisits visits{name, thread.NameAbove(end.position), is_work ? 0 : 1, 0, end.scope.self_ns};
  if (const CallStates* const states = end.states()) {
    CallStates inside;
    std::vector<Measured>& measured = thread.measured;
    for (; !measured.empty() && measured.back().position > end.position; measured.pop_back())
      AddStates(inside, measured.back().states);
    slicer_.Add(name, std::exchange(visits.plain_ns, 0), *states, inside, thread.log);
    if (!states->times.hides_page_faults)
      visits.page_faults = Elapsed(inside.times.page_faults, states->times.page_faults);
    if (measured.empty() || measured.back().position != end.position)
      measured.push_back({end.position, {}});
    AddStates(measured.back().states, *states);
  }
  thread.log.visits.push_back(visits);
  // The outermost one's own arguments are read only if it is kept.
  const Gathering& outermost = thread.gatherings.front();
  if (end.position > outermost.position)
    AddArguments(end.scope.args(), name, end.duration_ns(), thread.log);
}

void CallSampler::EndGathering(Thread& thread, const ScopeEnd& end) {
  std::vector<Gathering>& gatherings = thread.gatherings;
  const auto own = std::find_if(gatherings.rbegin(), gatherings.rend(),
                                [&end](const auto& each) { return each.position == end.position; });
  if (own == gatherings.rend()) return;
  if (own->work || HasDuration(end, info_)) {
    if (const std::optional<double> draw = DrawFor(thread, *own, end.duration_ns()))
      Use(thread, *own, end, *draw);
  }
  gatherings.erase(std::next(own).base());
  Tidy(thread);
}

void CallSampler::Use(const Thread& thread, const Gathering& gathering, const ScopeEnd& end,
                      double draw) {
  const auto take = [&](CallParts& parts) {
    parts.Append(thread.log, gathering.from);
    parts.Compact({});
    SettlePlainTime(parts, end.states());
  };
  if (gathering.work) {
    take(*gathering.work);
    joiner_.AddStretch(end, gathering.work);
    return TakeRequests();
  }
  const NameId name = thread.open[end.position];
  Subject& subject = *SubjectOf(name, false);
  SampledCall call = StartCall(draw, end.scope.begin_ns, end.duration_ns());
  call.example.thread = end.thread.id;
  call.example.is_finished = end.is_finished();
  take(call);
  call.args.erase(std::remove_if(call.args.begin(), call.args.end(),
                                 [name](const CallArgument& arg) { return arg.scope == name; }),
                  call.args.end());
  // The nearest scope that has a key gives its value. After a batch of edges the track may have
  // other scopes open, but any that have arguments were open all through it.
  AddArguments(end.scope.args(), NameList::kNone, 0, call);
  for (size_t outer = std::min(end.position, end.track->open.size()); outer-- > 0;)
    AddArguments(end.track->open[outer].args(), NameList::kNone, 0, call);
  if (subject.rule.IsSlow(end.duration_ns())) {
    for (size_t outer = 0; outer < end.position; ++outer) subject.around.insert(thread.open[outer]);
  }
  Keep(subject, std::move(call));
}

void CallSampler::Remove(Thread& thread, size_t position) {
  thread.open.erase(thread.open.begin() + static_cast<std::ptrdiff_t>(position));
  for (Gathering& gathering : thread.gatherings) {
    if (gathering.position > position) --gathering.position;
  }
  // Measured calls inside one that was not are now directly inside its parent.
  std::vector<Measured>& measured = thread.measured;
  while (!measured.empty() && measured.back().position > position) {
    const CallStates inside = std::move(measured.back().states);
    measured.pop_back();
    if (measured.empty() || measured.back().position < position) measured.push_back({position, {}});
    AddStates(measured.back().states, inside);
  }
}

// Keeps the log as small as the number of names in it.
inline void CallSampler::Tidy(Thread& thread) {
  if (thread.gatherings.empty()) {
    thread.log.Clear();
    thread.measured.clear();
    return;
  }
  Gathering& innermost = thread.gatherings.back();
  if (thread.log.end().total() < innermost.compact_at) return;
  thread.log.Compact(innermost.from);
  const size_t size = thread.log.end().total();
  innermost.compact_at = size + 2 * (size - innermost.from.total()) + kEntriesBeforeCompacting;
}

void CallSampler::AddArguments(ArgumentList args, NameId scope, int64_t call_ns, CallParts& parts) {
  for (const auto& [key, value] : args) {
    if (StartsWith(key, "stint_")) continue;  // They are ours.
    const NameId key_name = names_.Of(key);
    if (key_name == NameList::kOther) continue;
    const auto* const text = std::get_if<std::string>(&value);
    if (text != nullptr && text->size() > kLongestValue) {
      parts.args.push_back({scope, key_name, call_ns,
                            std::string(KeptPrefix(*text, kLongestValue)).append(kCutMark)});
    } else {
      parts.args.push_back({scope, key_name, call_ns, value});
    }
  }
}

// Nothing tells what a detached scope was doing, so only its arguments can explain it.
void CallSampler::EndDetached(const ScopeEnd& end) {
  if (end.scope.site->type == TracerEventType::Request) return;
  Subject* const subject = SubjectOf(NameOf(*end.scope.site), false);
  if (subject == nullptr || !HasDuration(end, info_)) return;
  const std::optional<double> draw = subject->Draw(end.duration_ns());
  if (!draw) return;
  SampledCall call = StartCall(*draw, end.scope.begin_ns, end.duration_ns());
  call.example.is_finished = end.is_finished();
  call.visits.push_back({subject->name, NameList::kNone, 1, 0, end.duration_ns()});
  SettlePlainTime(call, nullptr);
  AddArguments(end.scope.args(), NameList::kNone, 0, call);
  Keep(*subject, std::move(call));
}

void CallSampler::TakeRequests() {
  while (const std::optional<PartsJoiner::Joined> request = joiner_.Next()) {
    Subject& subject = *SubjectOf(names_.Of(request->name), true);
    const int64_t duration_ns = Elapsed(request->begin_ns, request->end_ns);
    // One that is open, or has stretches missing, may be slow, but cannot show what is typical.
    if (!(request->is_whole && request->is_finished) && !subject.rule.IsSlow(duration_ns)) continue;
    const std::optional<double> draw = subject.Draw(duration_ns);
    if (!draw) continue;
    SampledCall call = StartCall(*draw, request->begin_ns, duration_ns);
    call.example.is_finished = request->is_finished;
    const auto is_shared = [](const PartsJoiner::Stretch& each) { return each.batch_size > 1; };
    if (std::none_of(request->stretches.begin(), request->stretches.end(), is_shared))
      call.example.request = request->number;
    call.Append(PartsOfRequest(*request, subject.name), {});
    AddArguments(request->args, NameList::kNone, 0, call);
    Keep(subject, std::move(call));
  }
}

SampledCall CallSampler::StartCall(double draw, int64_t begin_ns, int64_t duration_ns) const {
  SampledCall call;
  call.draw = draw;
  call.example.recording = recordings_ - 1;
  call.example.start_ns = WrappingSubtract(begin_ns, info_.start_ns);
  call.example.duration_ns = duration_ns;
  return call;
}

void CallSampler::Keep(Subject& subject, SampledCall call) {
  call.Compact({});
  subject.Keep(call);  // A copy has no spare room.
  for (;;) {
    size_t bytes = 0;
    Subject* largest = &subject;
    for (Subject& each : subjects_) {
      bytes += each.bytes();
      if (each.bytes() > largest->bytes()) largest = &each;
    }
    if (bytes <= kMaxSampleBytes || !largest->Thin()) return;
  }
}

}  // namespace stint
