#include "analysis/ranks/detours.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "analysis/ranks/rank_timeline.h"
#include "analysis/summary/numbered_steps.h"
#include "analysis/why/name_list.h"
#include "base/stable_sort.h"
#include "trace/model/communication.h"

namespace stint {
namespace {

// Each may take two ranks' files to be read again.
constexpr size_t kMostDetours = 128;
constexpr size_t kMostActivityNames = 8192;  // In one step.

// What a rank did in some time, by name. A scope has its children's time too, but not that of
// collectives.
struct Activity {
  using Times = std::unordered_map<NameId, int64_t>;

  void Add(const Activity& other) {
    for (const auto& [name, ns] : other.scopes) scopes[name] = SaturatingAdd(scopes[name], ns);
    for (const auto& [name, ns] : other.work) work[name] = SaturatingAdd(work[name], ns);
  }

  Times scopes;
  Times work;  // On its devices. NameList::kNone has all of it.
};

struct ActivityWindow {
  int64_t begin_ns;
  int64_t end_ns;
  Activity* activity;
};

class ActivityMeter final : public Sink {
 public:
  // The windows are in order, and do not overlap.
  ActivityMeter(const std::vector<ActivityWindow>& windows, NameList& names)
      : windows_(windows), names_(names) {}

  bool ReadsArgument(std::string_view /*key*/) const override { return false; }
  void OnStart(const RecordingInfo& info) override {
    shift_ns_ = ShiftToWallClock(info);
    frames_of_sites_ = {};
    collective_kernels_ = {};
    open_ = {};
  }
  void OnEdges(const Track& track, Edges edges) override {
    std::vector<Frame>& open = open_[track];
    for (const Edge& edge : edges) {
      if (edge.begins()) open.push_back(FrameOf(*edge.site));
      if (edge.ends()) Close(open, open.size() - 1, edge.begin_ns(), edge.time_ns);
    }
  }
  void OnDetach(const Track& track, size_t position) override {
    Close(open_[track], position, track.open[position].begin_ns, track.now_ns);
  }
  void OnEnd(const ScopeEnd& end) override {
    if (end.track != nullptr)
      Close(open_[*end.track], end.position, end.scope.begin_ns, end.end_ns);
  }
  void OnRecord(const Record& record) override {
    const auto* const op = record.As<OpRecord>();
    if (op == nullptr || !IsWork(op->kind) || !IsInWindow(op->begin_ns, op->end_ns) ||
        collective_kernels_.Get(*op->site, [op] { return IsCommunication(*op->site); })) {
      return;
    }
    for (const NameId name : {NameList::kNone, FrameOf(*op->site).name})
      Credit(&Activity::work, name, op->begin_ns, op->end_ns, 1);
  }

 private:
  struct Frame {
    NameId name;
    bool is_collective;
  };

  Frame FrameOf(const Site& site) {
    return frames_of_sites_.Get(site, [&] {
      return Frame{names_.Of(NameInPaths(site)), SpansACollective(site)};
    });
  }

  auto FirstWindowAfter(int64_t time_ns) const {
    return std::partition_point(windows_.begin(), windows_.end(), [&](const ActivityWindow& each) {
      return each.end_ns <= WrappingAdd(time_ns, shift_ns_);
    });
  }
  bool IsInWindow(int64_t begin_ns, int64_t end_ns) const {
    const auto window = FirstWindowAfter(begin_ns);
    return window != windows_.end() && window->begin_ns < WrappingAdd(end_ns, shift_ns_);
  }

  void Close(std::vector<Frame>& open, size_t position, int64_t begin_ns, int64_t end_ns) {
    const auto frame = open.begin() + static_cast<ptrdiff_t>(position);
    // Under recursion only the outermost call of a name counts.
    const auto credit = [&](std::vector<Frame>::iterator each, int sign) {
      const auto is_namesake = [each](const Frame& other) { return other.name == each->name; };
      if (std::none_of(open.begin(), each, is_namesake))
        Credit(&Activity::scopes, each->name, begin_ns, end_ns, sign);
    };
    if (IsInWindow(begin_ns, end_ns) &&
        std::none_of(open.begin(), frame, [](const Frame& each) { return each.is_collective; })) {
      if (!frame->is_collective) credit(frame, 1);
      for (auto outer = open.begin(); frame->is_collective && outer != frame; ++outer)
        credit(outer, -1);
    }
    open.erase(frame);
  }

  void Credit(Activity::Times Activity::*side, NameId name, int64_t begin_ns, int64_t end_ns,
              int sign) {
    auto window = FirstWindowAfter(begin_ns);
    begin_ns = WrappingAdd(begin_ns, shift_ns_);
    end_ns = WrappingAdd(end_ns, shift_ns_);
    for (; window != windows_.end() && window->begin_ns < end_ns; ++window) {
      Activity::Times& times = window->activity->*side;
      if (times.size() == kMostActivityNames && times.count(name) == 0) continue;
      times[name] = SaturatingAdd(times[name], sign * Elapsed(std::max(begin_ns, window->begin_ns),
                                                              std::min(end_ns, window->end_ns)));
    }
  }

  const std::vector<ActivityWindow>& windows_;
  NameList& names_;
  int64_t shift_ns_ = 0;
  PerSite<Frame> frames_of_sites_;
  PerSite<bool> collective_kernels_;
  PerTrack<std::vector<Frame>> open_;
};

struct ActivityPair {
  Activity late;
  Activity waiting;
  int64_t late_ns = 0;
};

// Of the names that account for half of the delay, the one with least time says most. The host
// comes second, since a slow device holds the host up too.
Detour DetourOf(const ActivityPair& pair, const NameList& names) {
  for (const auto side : {&Activity::work, &Activity::scopes}) {
    std::optional<NameId> best;
    Detour detour;
    for (const auto& [name, own_ns] : pair.late.*side) {
      const auto other = (pair.waiting.*side).find(name);
      const int64_t other_ns =
          other == (pair.waiting.*side).end() ? 0 : std::max<int64_t>(other->second, 0);
      if (own_ns <= 0 || name == NameList::kOther || own_ns - other_ns <= pair.late_ns / 2)
        continue;
      // Names are numbered as they begin, so of two with equal times the later is the inner one.
      if (best && std::pair(own_ns, *best) > std::pair(detour.own_ns, name)) continue;
      best = name;
      detour = {name == NameList::kNone ? "(all device work)" : names[name],
                side == &Activity::work, own_ns, other_ns};
    }
    if (best) return detour;
  }
  return {};
}

}  // namespace

void FindDetours(std::vector<DetourComparison> comparisons, const RankReplayer& replay,
                 Arrivals& arrivals) {
  const auto step_of = [&](const DetourComparison& each) -> Arrivals::Step& {
    return arrivals.steps[each.step];
  };
  StableSort(comparisons,
             [&](const auto& a, const auto& b) { return step_of(a).late_ns > step_of(b).late_ns; });
  // A delay of under 1% of its step is lost in the noise of any scope.
  const auto is_slight = [&](const auto& each) {
    return step_of(each).late_ns < step_of(each).ns / 100;
  };
  comparisons.erase(std::remove_if(comparisons.begin(), comparisons.end(), is_slight),
                    comparisons.end());
  comparisons.resize(std::min(comparisons.size(), kMostDetours));

  std::vector<ActivityPair> pairs(comparisons.size());
  std::map<uint32_t, std::vector<ActivityWindow>> windows;  // By rank.
  for (size_t i = 0; i < comparisons.size(); ++i) {
    const auto& [step, late, waiting] = comparisons[i];
    windows[late.rank].push_back({late.begin_ns, late.end_ns, &pairs[i].late});
    windows[waiting.rank].push_back({waiting.begin_ns, waiting.end_ns, &pairs[i].waiting});
    pairs[i].late_ns = arrivals.steps[step].late_ns;
  }
  NameList names;
  for (auto& [rank, own] : windows) {
    std::sort(own.begin(), own.end(),
              [](const auto& a, const auto& b) { return a.end_ns < b.end_ns; });
    ActivityMeter meter(own, names);
    replay(rank, meter);
  }

  std::map<uint32_t, ActivityPair> by_rank;
  for (size_t i = 0; i < comparisons.size(); ++i) {
    step_of(comparisons[i]).detour = DetourOf(pairs[i], names);
    ActivityPair& sum = by_rank[comparisons[i].late.rank];
    sum.late.Add(pairs[i].late);
    sum.waiting.Add(pairs[i].waiting);
    sum.late_ns = SaturatingAdd(sum.late_ns, pairs[i].late_ns);
    pairs[i] = {};
  }
  for (Arrivals::Rank& rank : arrivals.ranks) {
    const auto sum = by_rank.find(rank.rank);
    if (sum != by_rank.end()) rank.detour = DetourOf(sum->second, names);
  }
}

}  // namespace stint
