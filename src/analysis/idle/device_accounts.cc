#include "analysis/idle/device_accounts.h"

#include <algorithm>
#include <cstdlib>
#include <map>

#include "analysis/steps/lower_median.h"
#include "analysis/summary/numbered_steps.h"
#include "base/arithmetic.h"
#include "base/stable_sort.h"

namespace stint {
namespace {

// A PlaceTree for each kind of account.
class PlaceTrees {
 public:
  PlaceTrees(const Summary& summary, uint32_t backward_path)
      : summary_(summary), backward_path_(backward_path) {}

  void Add(const Account& account, int64_t ns, const LongestEpisodes& episodes = {}) {
    trees_
        .try_emplace({account.use, account.copying}, summary_, account.use, account.copying,
                     backward_path_)
        .first->second.Add(account, ns, episodes);
  }
  std::vector<DeviceTime> Take(int64_t start_ns) {
    std::vector<DeviceTime> times;
    for (auto& [kind, tree] : trees_) {
      for (DeviceTime& time : tree.Take(start_ns)) times.push_back(std::move(time));
    }
    return times;
  }

 private:
  const Summary& summary_;
  uint32_t backward_path_;
  std::map<std::pair<DeviceUse, Copying>, PlaceTree> trees_;
};

int64_t WorkIn(const LoggedStep& step) { return step.stats.busy_ns - step.stats.comm_exposed_ns; }

template <typename Figure>
int64_t MedianOver(const std::vector<const LoggedStep*>& steps, Figure figure) {
  std::vector<int64_t> values;
  values.reserve(steps.size());
  for (const LoggedStep* step : steps) values.push_back(figure(*step));
  return LowerMedian(std::move(values));
}

// What a step had beyond the usual ones, in each place where any of them has time.
std::map<Account, int64_t> ExcessOf(NsByAccount LoggedStep::*figures, const LoggedStep& slow,
                                    const std::vector<const LoggedStep*>& usual,
                                    const Summary& summary) {
  // Numbered steps have paths of their own, so places are compared by their names.
  std::map<std::vector<std::string_view>, uint32_t> first_paths;
  std::map<Account, std::vector<int64_t>> by_step;  // The slow one is last.
  for (size_t index = 0; index <= usual.size(); ++index) {
    const NsByAccount& sums = (index == usual.size() ? slow : *usual[index]).*figures;
    for (const auto& [own, ns] : std::map<Account, int64_t>(sums.begin(), sums.end())) {
      std::vector<std::string_view> names;
      for (uint32_t path = own.path; path != Summary::kRootPath;
           path = summary.paths()[path].parent)
        names.push_back(NameInPaths(summary.sites()[summary.paths()[path].site]));
      Account account = own;
      account.path = first_paths.try_emplace(std::move(names), own.path).first->second;
      int64_t& sum_ns = by_step.try_emplace(account, usual.size() + 1).first->second[index];
      sum_ns = SaturatingAdd(sum_ns, ns);
    }
  }
  std::map<Account, int64_t> excess;
  for (auto& [account, values] : by_step) {
    const int64_t own_ns = values.back();
    values.pop_back();
    excess[account] = own_ns - LowerMedian(std::move(values));
  }
  return excess;
}

}  // namespace

DeviceAccounts::DeviceAccounts(size_t max_bytes)
    : steps_(max_bytes / 8 * 3),
      max_totals_(max_bytes / 2 / (sizeof(Total) + sizeof(Key) + 32)),
      max_losses_(std::max<size_t>(max_bytes / 8 / 48, 1024)) {}

StepList* DeviceAccounts::StepsOf(uint32_t device) {
  if (device < devices_.size() && devices_[device].pid)
    return steps_.OfProcess(*devices_[device].pid);
  return steps_.by_process().size() == 1 ? &steps_.by_process().begin()->second : nullptr;
}

void DeviceAccounts::AddLaunch(uint32_t device, uint32_t pid, int64_t launch_ns,
                               const Account& work, int64_t work_ns) {
  if (device >= devices_.size()) devices_.resize(device + 1);
  Device& own = devices_[device];
  own.pid = pid;
  StepList* const list = steps_.OfProcess(pid);
  if (list == nullptr) return;
  own.steps_reached = std::max(own.steps_reached, list->CountBegunBy(launch_ns));
  list->ForEachOpenAt(launch_ns, [&](LoggedStep& step) {
    step.stats.gpu_ns = SaturatingAdd(step.stats.gpu_ns, work_ns);
    AddWithin(max_losses_ / 64, work, work_ns, step.work);
  });
}

void DeviceAccounts::Add(const Charge& charge, const Summary& summary) {
  StepList* const list = StepsOf(charge.device);
  // A device that lags behind its host is still in the step whose work it has.
  const size_t reached =
      charge.device < devices_.size() ? devices_[charge.device].steps_reached : 0;
  for (int64_t from_ns = charge.from_ns; from_ns < charge.to_ns;) {
    const size_t begun = list == nullptr ? 0 : list->CountBegunBy(from_ns);
    int64_t to_ns = charge.to_ns;
    if (list != nullptr) {
      if (begun < list->steps().size()) to_ns = std::min(to_ns, list->steps()[begun].begin_ns);
      list->ForEachOpenAt(from_ns, [&](LoggedStep& step) {
        AddToStep(charge, Elapsed(from_ns, std::min(to_ns, step.end_ns)), step);
      });
    }
    Total& total = TotalFor(charge, std::min(begun, reached), summary);
    const int64_t ns = Elapsed(from_ns, to_ns);
    total.ns = SaturatingAdd(total.ns, ns);
    if (!charge.account.is_computing())
      total.episodes.Add({charge.episode, from_ns, to_ns, ns, charge.launch_ns});
    from_ns = to_ns;
  }
  if (losses_ > max_losses_) ForgetLosses();
}

// As room runs short, a new path counts for a scope further and further out.
DeviceAccounts::Total& DeviceAccounts::TotalFor(const Charge& charge, size_t steps_begun,
                                                const Summary& summary) {
  constexpr size_t kShallow = 3;
  Key key{charge.account, charge.device,
          static_cast<uint32_t>(std::min(steps_begun, StepList::kMostWarmUpSteps + 1))};
  if (totals_.size() >= max_totals_ / 2 && totals_.count(key) == 0)
    key.account.other = Account::kNothing;
  uint32_t& path = key.account.path;
  while (totals_.size() >= max_totals_ / 4 * 3 && path != Summary::kRootPath &&
         (totals_.size() >= max_totals_ || summary.paths()[path].depth > kShallow) &&
         totals_.count(key) == 0) {
    path = summary.paths()[path].parent;
  }
  return totals_[key];
}

void DeviceAccounts::AddToStep(const Charge& charge, int64_t ns, LoggedStep& step) {
  StepStats& stats = step.stats;
  Account account = charge.account;
  if (!IsIdle(account.use)) stats.busy_ns = SaturatingAdd(stats.busy_ns, ns);
  if (account.use == DeviceUse::kCommunication)
    stats.comm_exposed_ns = SaturatingAdd(stats.comm_exposed_ns, ns);
  account.other = Account::kNothing;
  if (!account.is_computing()) AddWithin(max_losses_ / 32, account, ns, step.losses);
}

void DeviceAccounts::AddWithin(size_t most, Account account, int64_t ns, NsByAccount& sums) {
  if (sums.size() >= most && sums.count(account) == 0)
    account = {account.use, Summary::kRootPath, Account::kNothing, account.copying};
  const auto [entry, is_new] = sums.try_emplace(account, 0);
  entry->second = SaturatingAdd(entry->second, ns);
  losses_ += is_new ? 1 : 0;
}

// It keeps those of the longest steps, which may prove slow, and of the latest, to compare with.
void DeviceAccounts::ForgetLosses() {
  constexpr size_t kKept = 8;
  std::vector<LoggedStep*> steps;
  for (auto& [pid, list] : steps_.by_process()) {
    for (LoggedStep& step : list.steps()) {
      if (!step.losses.empty() || !step.work.empty()) steps.push_back(&step);
    }
  }
  losses_ = 0;
  const auto keep_highest = [&](auto figure) {
    StableSort(steps,
               [&](const LoggedStep* a, const LoggedStep* b) { return figure(*a) < figure(*b); });
    for (size_t count = 0; count < kKept && !steps.empty(); ++count, steps.pop_back())
      losses_ += steps.back()->losses.size() + steps.back()->work.size();
  };
  keep_highest([](const LoggedStep& step) { return step.begin_ns; });
  keep_highest([](const LoggedStep& step) { return WeightOfStep(step.stats); });
  for (LoggedStep* step : steps) {
    NsByAccount().swap(step->losses);
    NsByAccount().swap(step->work);
  }
}

void DeviceAccounts::TellTotals(uint32_t device, const std::string& name,
                                std::optional<size_t> warm_up_steps, int64_t start_ns,
                                Summary& summary) const {
  // In order, so that equal recordings give equal results.
  std::map<std::pair<uint32_t, Account>, const Total*> own;
  bool has_steady = false;
  for (const auto& [key, total] : totals_) {
    if (key.device != device) continue;
    own[{key.steps_begun, key.account}] = &total;
    has_steady |= warm_up_steps && key.steps_begun > *warm_up_steps;
  }
  for (const RunPart part : {RunPart::kSteady, RunPart::kWarmUp}) {
    PlaceTrees trees(summary, backward_path_);
    for (const auto& [key, total] : own) {
      const bool is_warm_up = has_steady && key.first <= warm_up_steps;
      if (is_warm_up == (part == RunPart::kWarmUp))
        trees.Add(key.second, total->ns, total->episodes);
    }
    for (DeviceTime& time : trees.Take(start_ns)) {
      time.device = name;
      time.part = part;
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
  StepStats typical;
  typical.ns = MedianOver(usual, [](const LoggedStep& step) { return step.stats.ns; });
  typical.gpu_ns = MedianOver(usual, [](const LoggedStep& step) { return step.stats.gpu_ns; });
  // A step without figures may have had them forgotten, so those come last.
  const auto oddness = [&typical](const LoggedStep* step) {
    return std::pair(step->losses.empty() && step->work.empty(),
                     std::abs(step->stats.ns - typical.ns));
  };
  StableSort(usual,
             [&](const LoggedStep* a, const LoggedStep* b) { return oddness(a) < oddness(b); });
  usual.resize(std::min(usual.size(), kMostCompared));
  StableSort(slow, [](const LoggedStep* a, const LoggedStep* b) {
    return WeightOfStep(a->stats) > WeightOfStep(b->stats);
  });
  slow.resize(std::min(slow.size(), kMostExplained));

  for (const LoggedStep* step : slow) {
    PlaceTrees trees(summary, backward_path_);
    const bool is_on_device = IsSlowOnDeviceAlone(step->stats, typical);
    // What its own launches do not account for is work that it waited for, from another step.
    int64_t other_work_ns = WorkIn(*step) - MedianOver(usual, WorkIn);
    const auto add = [&](const Account& account, int64_t ns) {
      trees.Add(account, ns);
      if (account.use == DeviceUse::kWork) other_work_ns = SaturatingAdd(other_work_ns, -ns);
    };
    for (const auto& [account, ns] : ExcessOf(&LoggedStep::work, *step, usual, summary)) {
      if (is_on_device || account.is_computing()) add(account, is_on_device ? ns : ns / devices);
    }
    if (!is_on_device) {
      for (const auto& [account, ns] : ExcessOf(&LoggedStep::losses, *step, usual, summary))
        add(account, ns / devices);
      if (other_work_ns > 0) trees.Add({DeviceUse::kWork, Summary::kRootPath}, other_work_ns);
    }
    for (DeviceTime& time : trees.Take(start_ns)) {
      time.part = RunPart::kSlowStep;
      time.step_start_ns = step->stats.start_ns;
      summary.Add(time);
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
