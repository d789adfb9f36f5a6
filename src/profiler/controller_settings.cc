// The Controller's layers of options, and who hears of a change to them.

#include "base/os/output_path.h"
#include "instruction/settings.h"
#include "metrics/settings.h"
#include "profiler/controller.h"

namespace stint {

void Controller::ChangeSettings(const std::function<void(Settings&)>& change) {
  const std::lock_guard lock(settings_mutex_);
  change(settings_);
  settings_.selection = SelectionNow();
  if (settings_.running) is_waking_ = false;
  if (!is_waking_) Select(settings_.selection);
  wants_control_ = Pick(&Options::control);
  ConfigureMetrics(Pick(&Options::metrics_samples), Pick(&Options::metrics_percentiles));
  ConfigureInstructions({Pick(&Options::self_check_accuracy),
                         Pick(&Options::self_check_accuracy_num), Pick(&Options::stop_at_nan),
                         Pick(&Options::sync_run)});
}

Options Controller::Resolve(const Options& code) {
  const std::lock_guard lock(settings_mutex_);
  Options options = WithFallback(code, settings_.overrides);
  options = WithFallback(WithFallback(options, settings_.flags), environment_);
  if (!options.mode) options.mode = ImpliedMode(options);
  options = WithDefaults(options);
  if (options.clock == nullptr) options.clock = InjectedClock();
  if (is_child_ && !code.output) options.output = PatternForChild(*options.output);
  if (is_child_ && !code.ring_file) options.ring_file = PatternForChild(*options.ring_file);
  return options;
}

Options Controller::OwnCode() {
  const std::lock_guard lock(settings_mutex_);
  return settings_.code.value_or(Options{});
}

// The value now, of an option that may change while a recording runs. It needs the settings' mutex.
template <typename T>
T Controller::Pick(std::optional<T> Options::*field) const {
  const Options* const code = settings_.code ? &*settings_.code : nullptr;
  const Options* const capture = settings_.capture ? &settings_.capture->options : nullptr;
  const Options* const running = settings_.running ? &*settings_.running : nullptr;
  for (const Options* layer :
       {capture, code, &settings_.overrides, &settings_.flags, &environment_, running}) {
    if (layer != nullptr && layer->*field) return *(layer->*field);
  }
  return {};
}

// Without the main mutex, which is held while a recording is written.
void Controller::Override(std::optional<bool> Options::*field, bool enabled) {
  ChangeSettings([&](Settings& settings) {
    settings.overrides.*field = enabled;
    if (settings.code) (*settings.code.*field).reset();
  });
}

Status Controller::Override(std::string_view flag, const std::string& text) {
  const OptionSpec& spec = *FindOption(flag);
  if (Options scratch; !spec.parse(text, scratch)) return Status(spec.Refusal(flag, text));
  ChangeSettings([&](Settings& settings) {
    spec.parse(text, settings.overrides);
    if (settings.code) spec.parse(text, *settings.code);
  });
  return {};
}

std::function<void()> Controller::SaveMetricOverrides() {
  const std::lock_guard lock(settings_mutex_);
  return [this, saved = settings_.overrides] {
    ChangeSettings([&saved](Settings& settings) {
      settings.overrides.metrics_samples = saved.metrics_samples;
      settings.overrides.metrics_percentiles = saved.metrics_percentiles;
    });
  };
}

Mode Controller::RunningMode() {
  const std::lock_guard lock(settings_mutex_);
  return settings_.running ? *settings_.running->mode : Mode::kOff;
}

// It needs the settings' mutex.
Selection Controller::SelectionNow() const {
  Selection selection;
  selection.observed = ObserverCount() != 0 && Pick(&Options::nvtx);
  if (!settings_.running) return selection;
  if (settings_.running->clock != nullptr) selection.clock = settings_.running->clock;
  selection.level = Pick(&Options::level);
  selection.types = *ParseTypes(Pick(&Options::types));
  selection.op_info = Pick(&Options::op_info);
  selection.memory_events = Pick(&Options::memory_events);
  selection.schedule = {static_cast<uint64_t>(Pick(&Options::skip_steps)),
                        static_cast<uint64_t>(Pick(&Options::record_steps)),
                        Pick(&Options::repeat_steps)};
  return selection;
}

}  // namespace stint
