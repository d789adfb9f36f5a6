#include "profiler/settings.h"

#include <limits>

#include "instruction/settings.h"
#include "metrics/settings.h"
#include "options/option_table.h"
#include "record/write/observers.h"

namespace stint {
namespace {

Selection SelectionOf(const Settings& settings) {
  Options options = settings.layers.Merged();
  FillInDefaults(options);
  Selection selection;
  selection.observed = ObserverCount() != 0 && *options.nvtx;
  if (!settings.running) return selection;
  if (settings.running->clock != nullptr) selection.clock = settings.running->clock;
  selection.level = *options.level;
  selection.types = *ParseTypes(*options.types);
  selection.op_info = *options.op_info;
  selection.memory_events = *options.memory_events;
  selection.schedule = {static_cast<uint64_t>(*options.skip_steps),
                        static_cast<uint64_t>(*options.record_steps), *options.repeat_steps};
  return selection;
}

}  // namespace

std::unique_ptr<const Settings> SharedSettings::Read() const {
  const std::lock_guard lock(mutex_);
  return std::make_unique<const Settings>(value_);
}

void SharedSettings::Change(const std::function<void(Settings&)>& change) {
  const std::lock_guard lock(mutex_);
  change(value_);
  selection_ = SelectionOf(value_);
  if (value_.running) value_.awaits_first_scope = false;
  if (!value_.awaits_first_scope) Select(selection_);
  const Options options = value_.layers.Merged();
  wants_control_ = options.control.value_or(false);
  ConfigureMetrics(options.metrics_samples.value_or(0), options.metrics_percentiles.value_or(""));
  ConfigureInstructions({options.self_check_accuracy.value_or(""),
                         options.self_check_accuracy_num.value_or(0),
                         options.stop_at_nan.value_or(false), options.sync_run.value_or(false)});
}

Mode SharedSettings::RunningMode() const {
  const std::lock_guard lock(mutex_);
  return value_.running ? *value_.running->mode : Mode::kOff;
}

void SharedSettings::BeforeFork() {
  mutex_.lock();
  SettingsMutex().lock();
  SelectionMutex().lock();
}

void SharedSettings::AfterForkInParent() {
  SelectionMutex().unlock();
  SettingsMutex().unlock();
  mutex_.unlock();
}

bool SharedSettings::AfterForkInChild() {
  AfterForkInParent();
  value_.layers.is_child = true;
  if (value_.layers.capture) {  // It is the parent's alone.
    if (value_.capture_has_own_recording) value_.running = value_.layers.code = std::nullopt;
    value_.capture_has_own_recording = false;
    value_.layers.capture.reset();
    selection_ = SelectionOf(value_);
  }
  value_.awaits_first_scope = wants_control_ && !value_.running;
  Selection selection = selection_;
  // Only a scope that is wanted comes to the library, so until the socket is open all are.
  if (value_.awaits_first_scope) {
    selection.level = std::numeric_limits<int>::max();
    selection.types = kAllTypes;
  }
  RestartScheduleInChild();
  Select(selection);
  return value_.running || value_.awaits_first_scope;
}

}  // namespace stint
