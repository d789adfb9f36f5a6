#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "analysis/steps/step_log.h"
#include "analysis/summary/steps_and_device_times.h"
#include "base/arithmetic.h"

namespace stint {

// Lists the steps of recordings without device work. A summary does not follow those by itself,
// since that would slow every report.
class StepLister final : public Sink {
 public:
  explicit StepLister(size_t max_bytes) : max_bytes_(max_bytes), listed_(max_bytes) {}

  const std::vector<StepStats>& steps() const { return listed_.steps(); }

  bool ReadsArgument(std::string_view key) const override { return key == "step"; }
  void OnStart(const RecordingInfo& info) override {
    info_ = info;
    log_ = StepLog(max_bytes_ / 2);
  }
  void OnEdges(const Track& track, Edges edges) override { log_.OnEdges(track, edges); }
  void OnDetach(const Track& track, size_t position) override { log_.OnDetach(track, position); }
  void OnEnd(const ScopeEnd& end) override { log_.OnEnd(end); }
  void OnFinish(const Tally& /*tally*/) override {
    log_.Finish();
    for (auto& [pid, list] : log_.by_process()) {
      list.Mark(/*may_warm_up=*/!info_.has_wrapped);
      for (LoggedStep& step : list.steps()) {
        step.stats.start_ns = WrappingSubtract(step.begin_ns, info_.start_ns);
        if (step.is_finished) listed_.Add(step.stats);
      }
    }
  }

 private:
  size_t max_bytes_;
  RecordingInfo info_;
  StepLog log_{0};
  StepsAndDeviceTimes listed_;
};

}  // namespace stint
