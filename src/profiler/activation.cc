// Brings Stint to life when it is loaded, and is the way in for the public calls.

#include <pthread.h>
#include <stint/detail/bindings.h>
#include <stint/detail/host_hooks.h>
#include <stint/detail/metrics_path.h>
#include <stint/error.h>
#include <stint/scope_observer.h>

#include "options/option_table.h"
#include "options/trigger_list.h"
#include "profiler/controller.h"
#include "profiler/endings/turn.h"
#include "profiler/join/join.h"
#include "record/warn.h"
#include "stint/detail/hot_path.h"
#include "stint/profiler.h"

namespace stint {

// Defined here so that any program with a scope or a counter links this file, also from a static
// library.
detail::Switches detail::switches;
STINT_THREAD_LOCAL detail::ShardHead* detail::own_shard = nullptr;
std::atomic<detail::ClockPointer> detail::sample_clock{&MonotonicNs};

namespace {

// The first priority that is not reserved. In a static link it puts this before the host's
// constructors, and the next function after its destructors. A shared library has that anyway.
__attribute__((constructor(101))) void OnLoad() noexcept {
  try {
    JoinHost();
    Controller::Get().OnLoad();
    pthread_atfork([] { Controller::Get().settings().BeforeFork(); },
                   [] { Controller::Get().settings().AfterForkInParent(); },
                   [] { Controller::Get().AfterForkInChild(); });
  } catch (const std::exception& exception) {
    Warn(exception.what());
  }
}

__attribute__((destructor(101))) void OnExit() noexcept {
  TakeTurn();
  try {
    Controller::Get().OnExit();
  } catch (const std::exception& exception) {
    Warn(exception.what());
  }
  ShortenTurn();
}

// With no limit, it removes the trigger.
Status ChangeTrigger(std::string_view name, std::optional<int64_t> limit_ns) {
  if (name.empty()) return Status("a trigger needs a scope's name");
  if (limit_ns.value_or(0) < 0) return Status("a trigger's limit cannot be negative");
  Controller& controller = Controller::Get();
  const Controller::Lock lock(controller);
  controller.settings().Change([&](Settings& settings) {
    OptionLayers& layers = settings.layers;
    const bool is_for_later = settings.capture_has_own_recording;
    TriggerList triggers =
        *ParseTriggers(*(is_for_later ? layers.Resolve() : layers.Current()).trigger);
    if (limit_ns) triggers[std::string(name)] = *limit_ns;
    if (!limit_ns) triggers.erase(std::string(name));
    // The mode may have been implied by the list.
    if (controller.session() && !layers.code && !layers.flags.mode)
      layers.flags.mode = controller.session()->options().mode;
    layers.overrides.trigger = FormatTriggers(triggers);
    if (layers.code && !is_for_later) layers.code->trigger.reset();
  });
  controller.FollowTriggers();
  return {};
}

}  // namespace

void detail::OverrideOpInfo(bool enabled) noexcept {
  Controller::Get().settings().Override(&Options::op_info, enabled);
}

void detail::OverrideMemoryEvents(bool enabled) noexcept {
  Controller::Get().settings().Override(&Options::memory_events, enabled);
}

Status detail::SetOption(Options& options, std::string_view name, std::string_view text) {
  const OptionSpec* const spec = FindOption("stint_" + std::string(name));
  if (spec == nullptr) return Status("there is no option called " + std::string(name));
  return spec->parse(text, options) ? Status() : Status(spec->Refusal(name, text));
}

std::vector<std::pair<std::string, std::string>> detail::OptionsForChild() {
  const auto settings = Controller::Get().settings().Read();
  if (!settings->layers.code || settings->capture_has_own_recording) return {};
  Options options = *settings->running;
  options.trigger = settings->layers.Current().trigger;
  std::vector<std::pair<std::string, std::string>> texts;
  for (const OptionSpec& spec : AllOptions()) {
    if (std::optional<std::string> text = spec.print(options))
      texts.emplace_back(std::string_view(spec.flag).substr(std::string_view("stint_").size()),
                         std::move(*text));
  }
  return texts;
}

void detail::InheritRecording(const Options& options) { Controller::Get().Inherit(options); }

void RegisterDeviceTracer(const std::string& device_type, std::unique_ptr<DeviceTracer> tracer) {
  {
    Controller& controller = Controller::Get();
    const Controller::Lock lock(controller);
    AddDeviceTracer(device_type, std::move(tracer));
    if (controller.session()) controller.session()->StartTracers();
  }
  detail::BeginInheritedRecording();  // A forked child's first act may be to use a device.
}

void RegisterScopeObserver(std::unique_ptr<ScopeObserver> observer) {
  if (!observer) throw Error(ErrorCode::kInvalidArgument, "cannot register a null scope observer");
  Controller::Get().settings().Change([&](Settings& /*settings*/) {
    if (AddObserver(std::move(observer))) return;
    throw Error(ErrorCode::kPreconditionNotMet, "cannot register a fifth scope observer");
  });
}

Status Start(const Options& options) { return Controller::Get().Start(options); }
Profile Stop() { return Controller::Get().Stop(); }
Profile Snapshot() { return Controller::Get().Snapshot(Contents::kCopiedEvents); }
bool IsRecording() { return Controller::Get().settings().RunningMode() != Mode::kOff; }

Status Dump(const std::string& path) {
  try {
    Controller::Get().Dump(path);
    return {};
  } catch (const std::exception& exception) {
    return Status(std::string("cannot dump: ") + exception.what());
  }
}

Status SetTrigger(std::string_view scope_name, std::chrono::nanoseconds limit) {
  return ChangeTrigger(scope_name, limit.count());
}

void ClearTrigger(std::string_view scope_name) {
  static_cast<void>(ChangeTrigger(scope_name, std::nullopt));
}

}  // namespace stint
