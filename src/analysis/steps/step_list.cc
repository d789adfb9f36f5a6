#include "analysis/steps/step_list.h"

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "analysis/steps/lower_median.h"

namespace stint {
namespace {

// What one figure usually is, over some steps.
struct UsualFigure {
  explicit UsualFigure(std::vector<int64_t> values) : typical_ns(LowerMedian(values)) {
    for (int64_t& ns : values) ns = std::abs(ns - typical_ns);
    spread_ns = LowerMedian(values);
  }
  // To be odd, a step must be a quarter off, and well outside the usual spread.
  bool IsFar(int64_t off_ns) const { return off_ns > typical_ns / 4 && off_ns / 5 > spread_ns; }

  int64_t typical_ns;
  int64_t spread_ns = 0;
};

}  // namespace

uint64_t StepList::Begin(uint64_t thread, int64_t begin_ns) {
  has_several_threads_ |= last_serial_ != 0 && thread != last_thread_;
  last_thread_ = thread;
  const auto place = static_cast<ptrdiff_t>(CountBegunBy(begin_ns));
  steps_.insert(steps_.begin() + place, {begin_ns, LoggedStep::kNever, ++last_serial_});
  return last_serial_;
}

LoggedStep* StepList::Find(uint64_t serial) {
  const auto found = std::find_if(steps_.rbegin(), steps_.rend(), [serial](const LoggedStep& step) {
    return step.serial == serial;
  });
  return found == steps_.rend() ? nullptr : &*found;
}

bool StepList::LeaveOneOut() {
  constexpr size_t kFirstKept = kMostWarmUpSteps + 1;
  if (steps_.size() <= 2 * kFirstKept) return false;
  steps_[kFirstKept - 1].stats.left_out_after += 1 + steps_[kFirstKept].stats.left_out_after;
  steps_.erase(steps_.begin() + kFirstKept);
  return true;
}

size_t StepList::CountBegunBy(int64_t time_ns) {
  const auto has_begun = [time_ns](const LoggedStep& step) { return step.begin_ns <= time_ns; };
  const size_t count = last_count_;
  if (count <= steps_.size() && (count == 0 || has_begun(steps_[count - 1])) &&
      (count == steps_.size() || !has_begun(steps_[count]))) {
    return count;
  }
  return last_count_ = static_cast<size_t>(
             std::partition_point(steps_.begin(), steps_.end(), has_begun) - steps_.begin());
}

size_t StepList::Mark(bool may_warm_up) {
  if (steps_.size() >= 2) {
    StepStats& last = steps_.back().stats;
    const StepStats& before = steps_[steps_.size() - 2].stats;
    if (last.gpu_ns == 0 && before.gpu_ns != 0 && last.ns < before.ns / 10)
      last.mark = StepMark::kFast;
  }
  std::vector<int64_t> times;
  std::vector<int64_t> gpu_times;
  for (const LoggedStep& step : steps_) {
    if (!step.is_finished || IsStub(step.stats)) continue;
    times.push_back(step.stats.ns);
    gpu_times.push_back(step.stats.gpu_ns);
  }
  if (times.empty()) return 0;
  const UsualFigure host(times);
  const UsualFigure gpu(gpu_times);

  size_t warm_up = 0;
  while (may_warm_up && warm_up < std::min(kMostWarmUpSteps, steps_.size()) &&
         host.IsFar(steps_[warm_up].stats.ns - host.typical_ns)) {
    steps_[warm_up++].stats.mark = StepMark::kWarmUp;
  }
  if (times.size() < warm_up + 3) return warm_up;  // Of two, either could be the odd one.
  for (size_t i = warm_up; i < steps_.size(); ++i) {
    StepStats& stats = steps_[i].stats;
    if (!steps_[i].is_finished) continue;
    const int64_t more_gpu_ns = stats.gpu_ns - gpu.typical_ns;
    if (gpu.typical_ns != 0 && gpu.IsFar(more_gpu_ns) && more_gpu_ns > host.typical_ns / 4) {
      stats.mark = StepMark::kSlow;
    } else if (host.IsFar(std::abs(stats.ns - host.typical_ns))) {
      stats.mark = stats.ns > host.typical_ns ? StepMark::kSlow : StepMark::kFast;
    }
  }
  return warm_up;
}

}  // namespace stint
