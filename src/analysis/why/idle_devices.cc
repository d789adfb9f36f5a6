#include "analysis/why/idle_devices.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "analysis/summary/summary_builder.h"
#include "analysis/why/device_findings.h"
#include "base/stable_sort.h"
#include "base/text/units.h"
#include "trace/model/filter.h"

namespace stint {
namespace {

// Spares a recording without devices the cost of a summary.
class DeviceGate final : public Filter {
 public:
  using Filter::Filter;

  void OnStart(const RecordingInfo& info) override {
    is_open_ = info.traces_devices;
    Filter::OnStart(info);
  }
  void BeforeEdges(const Track& track) override {
    if (is_open_) Filter::BeforeEdges(track);
  }
  void OnEdges(const Track& track, Edges edges) override {
    if (is_open_) Filter::OnEdges(track, edges);
  }
  void OnDetach(const Track& track, size_t position) override {
    if (is_open_) Filter::OnDetach(track, position);
  }
  void OnEnd(const ScopeEnd& end) override {
    if (is_open_) Filter::OnEnd(end);
  }
  void OnRecord(const Record& record) override {
    if (is_open_ || record.As<OpRecord>() != nullptr) Filter::OnRecord(record);
  }

 private:
  bool is_open_ = false;
};

bool HasRequestPaths(const Summary& summary) {
  return std::any_of(summary.paths().begin() + 1, summary.paths().end(),
                     [&](const Summary::Path& path) {
                       return summary.sites()[path.site].type == TracerEventType::Request;
                     });
}

template <typename Item, typename Cost>
void KeepCostliest(std::vector<Item>& items, size_t most, Cost cost) {
  StableSort(items, [&cost](const Item& a, const Item& b) { return cost(a) > cost(b); });
  if (items.size() > most) items.erase(items.begin() + static_cast<ptrdiff_t>(most), items.end());
}

}  // namespace

Summary SummarizeDevices(const Source& source) {
  SummaryBuilder builder(kGrowsWithTheJob, Half::kEvents);
  builder.SplitBy({});
  DeviceGate gate(builder);
  source.Replay(gate);
  return builder.Take();
}

void IdleDevices::Add(const Summary& summary, const std::string& name) {
  constexpr size_t kMostDevices = 2;
  constexpr size_t kMostSteps = 3;
  const size_t recording = recording_count_++;
  const auto named = [&](Explanation explanation) {
    if (names_recordings_) {
      explanation.subject +=
          " of " + (summary.info.rank ? fmt::format("rank {}", summary.info.rank->index) : name);
    }
    return explanation;
  };
  lacks_events_ |= !summary.info.has_events();
  has_imports_ |= summary.info.is_imported;
  has_requests_ |= HasRequestPaths(summary);
  const std::vector<DeviceOutline> outlines = OutlineDevices(summary, RunPart::kSteady);
  if (outlines.empty()) return;
  device_count_ += outlines.size();
  longest_ns_ = std::max(longest_ns_, outlines.front().ns);
  has_steps_ |= !summary.steps_and_times().steps().empty();
  is_incomplete_ |= summary.tally.incomplete() || summary.tally.late_device_ops != 0;

  for (size_t i = 0; i < std::min(outlines.size(), kMostDevices); ++i) {
    devices_.push_back({outlines[i].lost_ns(),
                        named(ExplainDevice(summary, outlines[i], recording)),
                        DescribeWarmUp(summary, outlines[i])});
  }
  KeepCostliest(devices_, kMostDevices, [](const Device& device) { return device.lost_ns; });
  for (Explanation& step : ExplainSlowSteps(summary, recording))
    slow_steps_.push_back(named(std::move(step)));
  KeepCostliest(slow_steps_, kMostSteps, [](const Explanation& step) { return step.ns; });
}

Diagnosis IdleDevices::Take() {
  Diagnosis diagnosis;
  if (devices_.empty()) return diagnosis;
  for (Device& device : devices_) diagnosis.explanations.push_back(std::move(device.explanation));
  for (Explanation& step : slow_steps_) diagnosis.explanations.push_back(std::move(step));
  std::vector<std::string>& notices = diagnosis.notices;
  if (is_incomplete_) {
    notices.emplace_back(
        "Some records were lost or came late, so a device may seem idle where it was not.");
  }
  if (!devices_.front().warm_up.empty()) notices.push_back(devices_.front().warm_up);
  if (device_count_ > devices_.size()) {
    notices.push_back(
        fmt::format("Of {}, these lost most time.", FormatQuantity(device_count_, "device")));
  }
  if (!has_steps_) {
    notices.emplace_back(
        "No steps are marked, so a device's time includes any start-up and warm-up.");
  }
  if (is_whole_story() && !lacks_events_) {
    notices.emplace_back(
        "Only devices and steps were looked at. For the slow calls of any scope, use --name.");
  }
  return diagnosis;
}

}  // namespace stint
