#include "analysis/idle/device_accounts.h"

#include <algorithm>
#include <cstdlib>
#include <map>

#include "analysis/steps/lower_median.h"
#include "base/arithmetic.h"

namespace stint {
namespace {

// A total's key. A step's losses have the same, with only the first two set.
struct AccountKey {
  static AccountKey Unpack(uint64_t bits) {
    return {static_cast<uint32_t>(bits), static_cast<DeviceUse>(bits >> 32 & 0xff),
            bits >> 40 & 0xff, bits >> 48};
  }
  uint64_t Packed() const {
    return path | static_cast<uint64_t>(use) << 32 | steps_begun << 40 | device << 48;
  }

  uint32_t path;
  DeviceUse use;
  uint64_t steps_begun = 0;  // Up to the first that cannot be warm-up.
  uint64_t device = 0;
};

int64_t WorkIn(const LoggedStep& step) { return step.stats.busy_ns - step.stats.comm_exposed_ns; }

template <typename Figure>
int64_t MedianOver(const std::vector<const LoggedStep*>& steps, Figure figure) {
  std::vector<int64_t> values;
  values.reserve(steps.size());
  for (const LoggedStep* step : steps) values.push_back(figure(*step));
  return LowerMedian(std::move(values));
}

// What a step had beyond the usual ones, in each place where either lost time.
std::map<uint64_t, int64_t> ExcessLosses(const LoggedStep& slow,
                                         const std::vector<const LoggedStep*>& usual) {
  std::map<uint64_t, int64_t> excess(slow.losses.begin(), slow.losses.end());
  for (const LoggedStep* step : usual) {
    for (const auto& [key, ns] : step->losses) excess.try_emplace(key, 0);
  }
  for (auto& [key, ns] : excess) {
    ns -= MedianOver(usual, [key = key](const LoggedStep& step) {
      const auto found = step.losses.find(key);
      return found == step.losses.end() ? 0 : found->second;
    });
  }
  return excess;
}

}  // namespace

DeviceAccounts::DeviceAccounts(size_t max_bytes)
    : steps_(max_bytes / 8 * 3),
      max_totals_(max_bytes / 2 / (sizeof(Total) + 40)),
      max_losses_(std::max<size_t>(max_bytes / 8 / 40, 1024)) {}

StepList* DeviceAccounts::StepsOf(uint32_t device) {
  if (device < pids_.size() && pids_[device]) return steps_.OfProcess(*pids_[device]);
  return steps_.by_process().size() == 1 ? &steps_.by_process().begin()->second : nullptr;
}

void DeviceAccounts::AddLaunch(uint32_t device, uint32_t pid, int64_t launch_ns, int64_t work_ns) {
  if (device >= pids_.size()) pids_.resize(device + 1);
  pids_[device] = pid;
  StepList* const list = steps_.OfProcess(pid);
  if (list == nullptr) return;
  list->ForEachOpenAt(launch_ns, [work_ns](LoggedStep& step) {
    step.stats.gpu_ns = SaturatingAdd(step.stats.gpu_ns, work_ns);
  });
}

void DeviceAccounts::Add(const Charge& charge, const Summary& summary) {
  StepList* const list = StepsOf(charge.device);
  for (int64_t from_ns = charge.from_ns; from_ns < charge.to_ns;) {
    const size_t begun = list == nullptr ? 0 : list->CountBegunBy(from_ns);
    int64_t to_ns = charge.to_ns;
    if (list != nullptr) {
      if (begun < list->steps().size()) to_ns = std::min(to_ns, list->steps()[begun].begin_ns);
      list->ForEachOpenAt(from_ns, [&](LoggedStep& step) {
        AddToStep(charge, Elapsed(from_ns, std::min(to_ns, step.end_ns)), step);
      });
    }
    Total& total = TotalFor(charge, begun, summary);
    const int64_t ns = Elapsed(from_ns, to_ns);
    total.ns = SaturatingAdd(total.ns, ns);
    if (charge.use != DeviceUse::kWork) total.episodes.Add({charge.episode, from_ns, to_ns, ns});
    from_ns = to_ns;
  }
  if (losses_ > max_losses_) ForgetLosses();
}

// As room runs short, a new path counts for a scope further and further out.
DeviceAccounts::Total& DeviceAccounts::TotalFor(const Charge& charge, size_t steps_begun,
                                                const Summary& summary) {
  constexpr size_t kShallow = 3;
  AccountKey key{charge.path, charge.use, std::min(steps_begun, StepList::kMostWarmUpSteps + 1),
                 charge.device};
  while (totals_.size() >= max_totals_ / 4 * 3 && key.path != Summary::kRootPath &&
         (totals_.size() >= max_totals_ || summary.paths()[key.path].depth > kShallow) &&
         totals_.count(key.Packed()) == 0) {
    key.path = summary.paths()[key.path].parent;
  }
  return totals_[key.Packed()];
}

void DeviceAccounts::AddToStep(const Charge& charge, int64_t ns, LoggedStep& step) {
  StepStats& stats = step.stats;
  if (!IsIdle(charge.use)) stats.busy_ns = SaturatingAdd(stats.busy_ns, ns);
  if (charge.use == DeviceUse::kCommunication)
    stats.comm_exposed_ns = SaturatingAdd(stats.comm_exposed_ns, ns);
  if (charge.use == DeviceUse::kWork) return;
  AccountKey key{charge.path, charge.use};
  if (step.losses.size() >= max_losses_ / 32 && step.losses.count(key.Packed()) == 0)
    key.path = Summary::kRootPath;
  const auto [entry, is_new] = step.losses.try_emplace(key.Packed(), 0);
  entry->second = SaturatingAdd(entry->second, ns);
  losses_ += is_new ? 1 : 0;
}

// It keeps those of the longest steps, which may prove slow, and of the latest, to compare with.
void DeviceAccounts::ForgetLosses() {
  constexpr size_t kKept = 8;
  std::vector<LoggedStep*> steps;
  for (auto& [pid, list] : steps_.by_process()) {
    for (LoggedStep& step : list.steps()) {
      if (!step.losses.empty()) steps.push_back(&step);
    }
  }
  losses_ = 0;
  const auto keep_highest = [&](auto figure) {
    std::stable_sort(steps.begin(), steps.end(), [&](const LoggedStep* a, const LoggedStep* b) {
      return figure(*a) < figure(*b);
    });
    for (size_t count = 0; count < kKept && !steps.empty(); ++count, steps.pop_back())
      losses_ += steps.back()->losses.size();
  };
  keep_highest([](const LoggedStep& step) { return step.begin_ns; });
  keep_highest([](const LoggedStep& step) { return step.stats.ns; });
  for (LoggedStep* step : steps) decltype(step->losses)().swap(step->losses);
}

void DeviceAccounts::TellTotals(uint32_t device, const std::string& name,
                                std::optional<size_t> warm_up_steps, int64_t start_ns,
                                Summary& summary) const {
  // In order, so that equal recordings give equal results.
  std::map<uint64_t, const Total*> own;
  bool has_steady = false;
  for (const auto& [bits, total] : totals_) {
    const AccountKey key = AccountKey::Unpack(bits);
    if (key.device != device) continue;
    own[bits] = &total;
    has_steady |= warm_up_steps && key.steps_begun > *warm_up_steps;
  }
  std::map<std::pair<RunPart, DeviceUse>, PlaceTree> trees;
  for (const auto& [bits, total] : own) {
    const AccountKey key = AccountKey::Unpack(bits);
    const bool is_warm_up = has_steady && key.steps_begun <= warm_up_steps;
    trees
        .try_emplace({is_warm_up ? RunPart::kWarmUp : RunPart::kSteady, key.use}, summary, key.use,
                     backward_path_)
        .first->second.Add(key.path, total->ns, total->episodes);
  }
  for (auto& [kind, tree] : trees) {
    for (DeviceTime& time : tree.Take(start_ns)) {
      time.device = name;
      time.part = kind.first;
      summary.Add(time);
    }
  }
}

void DeviceAccounts::TellSlowSteps(StepList& list, int64_t devices, int64_t start_ns,
                                   Summary& summary) const {
  constexpr size_t kMostExplained = 3;
  constexpr size_t kMostCompared = 7;
  std::vector<const LoggedStep*> slow;
  std::vector<const LoggedStep*> usual;
  for (const LoggedStep& step : list.steps()) {
    if (step.stats.mark == StepMark::kSlow) slow.push_back(&step);
    if (step.stats.mark == StepMark::kUsual && step.is_finished) usual.push_back(&step);
  }
  // A step without losses may have had them forgotten, so those come last.
  const int64_t typical_ns =
      MedianOver(usual, [](const LoggedStep& step) { return step.stats.ns; });
  std::stable_sort(usual.begin(), usual.end(), [&](const LoggedStep* a, const LoggedStep* b) {
    return std::pair(a->losses.empty(), std::abs(a->stats.ns - typical_ns)) <
           std::pair(b->losses.empty(), std::abs(b->stats.ns - typical_ns));
  });
  usual.resize(std::min(usual.size(), kMostCompared));
  std::stable_sort(slow.begin(), slow.end(), [](const LoggedStep* a, const LoggedStep* b) {
    return a->stats.ns > b->stats.ns;
  });
  slow.resize(std::min(slow.size(), kMostExplained));

  for (const LoggedStep* step : slow) {
    std::map<DeviceUse, PlaceTree> trees;
    const auto add = [&](const AccountKey& key, int64_t ns) {
      trees.try_emplace(key.use, summary, key.use, backward_path_).first->second.Add(key.path, ns);
    };
    add({Summary::kRootPath, DeviceUse::kWork}, WorkIn(*step) - MedianOver(usual, WorkIn));
    for (const auto& [bits, ns] : ExcessLosses(*step, usual))
      add(AccountKey::Unpack(bits), ns / devices);
    for (auto& [use, tree] : trees) {
      for (DeviceTime& time : tree.Take(start_ns)) {
        time.part = RunPart::kSlowStep;
        time.step_start_ns = step->stats.start_ns;
        summary.Add(time);
      }
    }
  }
}

void DeviceAccounts::Finish(const std::vector<std::string>& names, const RecordingInfo& info,
                            Summary& summary) {
  if (names.empty()) return;
  steps_.Finish();
  std::map<const StepList*, size_t> warm_up_steps;
  for (auto& [pid, list] : steps_.by_process()) {
    int64_t devices = 0;
    for (uint32_t device = 0; device < names.size(); ++device)
      devices += StepsOf(device) == &list ? 1 : 0;
    devices = std::max<int64_t>(devices, 1);
    warm_up_steps[&list] = list.Mark(/*may_warm_up=*/!info.has_wrapped);
    for (LoggedStep& step : list.steps()) {
      if (!step.is_finished) continue;
      StepStats& stats = step.stats;
      stats.start_ns = WrappingSubtract(step.begin_ns, info.start_ns);
      stats.busy_ns = std::min(stats.busy_ns / devices, stats.ns);
      stats.comm_exposed_ns = std::min(stats.comm_exposed_ns / devices, stats.busy_ns);
      summary.Add(stats);
    }
    TellSlowSteps(list, devices, info.start_ns, summary);
  }
  for (uint32_t device = 0; device < names.size(); ++device) {
    const auto found = warm_up_steps.find(StepsOf(device));
    TellTotals(device, names[device],
               found == warm_up_steps.end() ? std::nullopt : std::optional(found->second),
               info.start_ns, summary);
  }
}

}  // namespace stint
