#include "analysis/narrowing/event_selection.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <set>

#include "analysis/narrowing/labeller.h"
#include "analysis/narrowing/step_finder.h"
#include "base/arithmetic.h"

namespace stint {

class EventSelection::FirstPass final : public Sink {
 public:
  FirstPass(EventSelection& selection, const Sink& reader)
      : selection_(selection), narrowing_(selection.narrowing_), reader_(reader) {}

  bool Reads(Half half) const override { return reader_.Reads(half); }
  bool ReadsArgument(std::string_view key) const override { return key == "step"; }
  void OnStart(const RecordingInfo& info) override { traces_devices_ = info.traces_devices; }

  void OnThread(const Track& track) override {
    std::optional<Thread>& thread = threads_[track];
    if (!thread) thread.emplace();
    thread->info = track.thread;
  }

  void OnThreadEnd(const Track& track) override { Settle(threads_[track]); }

  void OnEdges(const Track& track, Edges edges) override {
    if (edges.empty()) return;
    Thread& thread = *threads_[track];
    thread.first_ns = std::min(thread.first_ns, edges.begin()->begin_ns());
    if (!narrowing_.steps) return;
    for (const Edge& edge : edges) {
      if (!IsStep(*edge.site)) continue;
      if (edge.begins()) ++thread.open_steps;
      if (!edge.ends()) continue;
      AddStep(track.thread, *edge.site, {}, edge.begin_ns(), edge.time_ns,
              --thread.open_steps != 0);
    }
  }

  void OnEnd(const ScopeEnd& end) override {
    if (!IsStep(*end.scope.site)) return;
    if (end.track != nullptr) --threads_[*end.track]->open_steps;
    bool is_nested = false;
    for (size_t outer = 0; end.track != nullptr && outer < end.position && !is_nested; ++outer) {
      is_nested = IsStep(*end.track->open[outer].site);
    }
    AddStep(end.thread, *end.scope.site, end.scope.args(), end.scope.begin_ns, end.end_ns,
            is_nested);
  }

  void OnDetach(const Track& track, size_t position) override {
    if (IsStep(*track.open[position].site)) --threads_[track]->open_steps;
  }

  void OnRecord(const Record& record) override {
    if (const auto* const call = record.As<CallRecord>()) callers_.insert(call->thread);
  }

  void OnFinish(const Tally& tally) override {
    if (narrowing_.last_ns) {
      selection_.asked_window_.from_ns = SaturatingAdd(tally.end_ns, -*narrowing_.last_ns);
    }
    for (std::optional<Thread>& thread : threads_) Settle(thread);
    for (auto& [os_id, holders] : selection_.holders_) {
      std::sort(holders.begin(), holders.end(),
                [](const Holder& a, const Holder& b) { return a.first_ns < b.first_ns; });
    }
    if (narrowing_.steps) SettleSteps();
    if (!selection_.HasAllThreads() && selection_.threads_.empty() && !HasBareCaller()) {
      selection_.lack_ =
          names_.empty() ? "has no threads"
                         : fmt::format("has no such thread: it has \"{}\"{}",
                                       fmt::join(names_, "\", \""), has_more_ ? " and more" : "");
    }
  }

 private:
  struct Thread {
    ThreadInfo info;
    int64_t first_ns = std::numeric_limits<int64_t>::max();
    size_t open_steps = 0;
  };

  bool IsStep(const Site& site) const {
    return site.type == TracerEventType::ProfileStep && narrowing_.steps;
  }

  void AddStep(const ThreadInfo& thread, const Site& site, ArgumentList args, int64_t begin_ns,
               int64_t end_ns, bool is_nested) {
    finders_.try_emplace(thread.pid, *narrowing_.steps)
        .first->second.Add(site.name, args, begin_ns, end_ns, is_nested);
  }

  // A thread goes by its last name, which is the one that reports show.
  void Settle(std::optional<Thread>& thread) {
    if (!thread) return;
    const ThreadInfo& info = thread->info;
    if (!selection_.HasAllThreads() &&
        MatchesPatterns(narrowing_.threads,
                        {info.name, std::to_string(info.id), std::to_string(info.os_id)})) {
      selection_.threads_.insert(info.id);
    }
    if (traces_devices_) {
      selection_.holders_[info.os_id].push_back({info.id, info.pid, thread->first_ns});
    }
    constexpr size_t kListedNames = 8;
    if (names_.size() < kListedNames) names_.insert(info.name);
    has_more_ = has_more_ || names_.count(info.name) == 0;
    thread.reset();
  }

  bool HasBareCaller() const {
    return std::any_of(callers_.begin(), callers_.end(), [this](uint32_t os_id) {
      return selection_.holders_.count(os_id) == 0 && selection_.HasBareThread(os_id);
    });
  }

  void SettleSteps() {
    std::optional<TimeWindow> all;
    StepRange found{StepRange::kLast, 0};
    for (auto& [pid, finder] : finders_) {
      found = {std::min(found.first, finder.found().first),
               std::max(found.last, finder.found().last)};
      const std::optional<TimeWindow> window = finder.Take();
      selection_.steps_by_process_[pid] = window.value_or(kNever);
      if (window) Widen(all, *window);
    }
    selection_.all_steps_ = all.value_or(kNever);
    if (all) return;
    selection_.lack_ = finders_.empty()
                           ? "has no steps, which are scopes of type ProfileStep"
                           : fmt::format("has no {}: it has {}", FormatStepRange(*narrowing_.steps),
                                         FormatStepRange(found));
  }

  static constexpr TimeWindow kNever{std::numeric_limits<int64_t>::min(),
                                     std::numeric_limits<int64_t>::min()};

  EventSelection& selection_;
  const Narrowing& narrowing_;
  const Sink& reader_;
  bool traces_devices_ = false;
  PerTrack<std::optional<Thread>> threads_;
  std::map<uint32_t, StepFinder> finders_;  // By process.
  std::unordered_set<uint32_t> callers_;
  std::set<std::string> names_;
  bool has_more_ = false;
};

EventSelection::EventSelection(const Narrowing& narrowing, const Source& source, const Sink& reader)
    : narrowing_(narrowing) {
  if (!NeedsFirstPass(narrowing)) return;
  FirstPass pass(*this, reader);
  source.Replay(pass);
}

void EventSelection::SetStart(int64_t start_ns) {
  if (narrowing_.from_ns) asked_window_.from_ns = SaturatingAdd(start_ns, *narrowing_.from_ns);
  if (narrowing_.to_ns) asked_window_.to_ns = SaturatingAdd(start_ns, *narrowing_.to_ns);
  // The start is no edge: a scope that was carried over from the last recording began before it.
  if (asked_window_.from_ns <= start_ns) asked_window_.from_ns = TimeWindow().from_ns;
}

TimeWindow EventSelection::WindowOf(uint32_t pid) const {
  const auto own = steps_by_process_.find(pid);
  return own == steps_by_process_.end() ? WindowOfAll() : Clipped(own->second);
}

bool EventSelection::HasMoment(uint32_t os_id, int64_t time_ns) const {
  const auto known = holders_.find(os_id);
  if (known == holders_.end())
    return labeller_ == nullptr && WindowOfAll().Has(time_ns) && HasBareThread(os_id);
  // The latest to have begun by then, or else the earliest, as the Attributor has it.
  const std::vector<Holder>& holders = known->second;
  const Holder& holder = *std::prev(
      std::partition_point(holders.begin() + 1, holders.end(),
                           [time_ns](const Holder& each) { return each.first_ns <= time_ns; }));
  return WindowOf(holder.pid).Has(time_ns) &&
         (HasAllThreads() || threads_.count(holder.thread) != 0) &&
         (labeller_ == nullptr || labeller_->WasInSelected(holder.thread, time_ns));
}

bool EventSelection::HasBareThread(uint32_t os_id) const {
  return HasAllThreads() || MatchesPatterns(narrowing_.threads, {fmt::format("thread {}", os_id),
                                                                 std::to_string(os_id)});
}

TimeWindow EventSelection::Clipped(TimeWindow window) const {
  return {std::max(window.from_ns, asked_window_.from_ns),
          std::min(window.to_ns, asked_window_.to_ns)};
}

}  // namespace stint
