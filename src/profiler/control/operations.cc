#include "profiler/control/operations.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.h"
#include "base/os/output_path.h"
#include "profiler/controller.h"
#include "profiler/join/flags.h"
#include "record/write/observers.h"
#include "render/export.h"

namespace stint {
namespace {

// The running recording's options, or with the mode off those that the next would have.
Options RunningOptions(Controller& controller) {
  Options options = controller.settings().Read()->layers.Current();
  options.mode = controller.session() ? controller.session()->options().mode : Mode::kOff;
  return options;
}

void RefuseIfProgramsOwn(const Settings& settings) {
  if (!settings.layers.code) return;
  throw Failure(
      "the program's own code started this recording, and only that can end it or change its mode, "
      "files, budget or GPU tracing");
}

void RefuseIfCapturing(const Settings& settings) {
  if (settings.layers.capture) throw Failure("a capture is running");
}

// A flag may wait for the next one on its command line, but an operator's changes come together.
void RefuseIfIdle(const Options& changes, const Options& wanted) {
  const auto require = [&changes](bool has_effect, std::string_view name, std::string_view need) {
    const OptionSpec& spec = *FindOption(fmt::format("stint_{}", name));
    if (has_effect || spec.print(changes).value_or(spec.default_text) == spec.default_text) return;
    throw Failure(fmt::format("{} would do nothing: it needs {}", name, need));
  };
  for (const char* name : {"output", "ring_file", "trigger"}) {
    require(wanted.mode != Mode::kOff, name, "a recording. Give it to `start`, or with a mode");
  }
  require(ReadersOf(wanted).streams, "rotate_mb", "trace mode, with a .stint or .json output");
  require(RotationOf(wanted).part_bytes != 0, "rotate_files", "a trace with rotate_mb");
  for (const char* name : {"dump_output", "dump_files", "dump_interval"}) {
    require(!wanted.trigger->empty(), name, "a trigger");
  }
  require(*wanted.record_steps != 0, "repeat_steps", "record_steps");
  require(ObserverCount() != 0, "nvtx", "a program that links stint::cuda");
}

void ReconfigureLocked(Controller& controller, Options changes, bool starts) {
  const auto settings = controller.settings().Read();
  const Options running = RunningOptions(controller);
  const bool is_recording = running.mode != Mode::kOff;
  RefuseIfCapturing(*settings);
  if (starts && is_recording) throw Failure("it is recording already. `set` changes how");
  if (starts && changes.mode == Mode::kOff) throw Failure("it cannot start with mode=off");
  if (starts && !changes.mode) {
    const Mode last = controller.last_mode_of_flags();
    changes.mode = ImpliedMode(changes).value_or(last != Mode::kOff ? last : Mode::kRing);
  }
  // The mode stays, even if it was only implied by what changes now.
  if (is_recording && !changes.mode) changes.mode = running.mode;
  Options wanted =
      settings->layers.Resolve(WithFallback(changes, settings->layers.code.value_or(Options{})));
  wanted.mode = changes.mode.value_or(Mode::kOff);
  wanted.clock = running.clock;
  RefuseIfIdle(changes, wanted);
  if (const Transition transition = Decide(running, wanted); transition != Transition::kNone) {
    RefuseIfProgramsOwn(*settings);
    try {
      if (transition == Transition::kStop) controller.Finish(Empty::kKeep, Claim::kNone);
      if (transition != Transition::kStop) controller.Record(std::move(wanted), nullptr);
    } catch (const Failure&) {
      // It had to end first, since it held the same file.
      if (is_recording && !controller.session()) controller.FollowFlags(Empty::kDiscard);
      throw;
    }
  }
  if (settings->layers.code) changes.mode.reset();
  controller.settings().Change([&changes](Settings& own) { own.layers.OverrideAsFlags(changes); });
  ShowInSwitches(changes);
  controller.FollowTriggers();
}

// Whether the capture that began in this session is still running, and so has now been ended.
bool EndCaptureIn(const std::weak_ptr<Session>& session, Controller& controller) {
  if (!controller.session() || controller.session() != session.lock()) return false;
  controller.settings().Change([](Settings& settings) { settings.layers.capture.reset(); });
  return true;
}

std::function<Ended()> BeginOwnRecording(Controller& controller, Options options) {
  // What was chosen for a long run would only cut it short, or take the flags' files.
  Options plain;
  plain.mode = Mode::kTrace;
  plain.ring_file = plain.trigger = "";
  plain.rotate_mb = plain.skip_steps = plain.record_steps = 0;
  options = WithFallback(options, plain);
  controller.Record(controller.settings().Read()->layers.Resolve(options), &options,
                    Access::kOwner);
  controller.settings().Change([](Settings& settings) {
    settings.layers.capture.emplace();
    settings.capture_has_own_recording = true;
  });
  controller.TakeRequestOfFlags();
  return [&controller, session = std::weak_ptr(controller.session())] {
    const Controller::Lock lock(controller);
    if (!EndCaptureIn(session, controller)) throw Failure("the program ended the capture early");
    Ended ended = controller.Finish(Empty::kKeep, Claim::kProfileAndFile);
    if (controller.TakeRequestOfFlags()) controller.FollowFlags(Empty::kDiscard);
    return ended;
  };
}

std::function<Ended()> BeginCopying(Controller& controller, const Options& options) {
  const Options& running = controller.session()->options();
  if (options.gpu.value_or(*running.gpu) != *running.gpu) {
    throw Failure("a capture cannot change the GPU tracing of a running recording: `set` it first");
  }
  const std::string path = ExpandOwnPattern(*options.output);
  CheckFolderOf(path);
  const std::shared_ptr<const CaptureReader> reader = controller.session()->BeginCapture(
      static_cast<size_t>(options.memory_mb.value_or(*running.memory_mb)) << 20);
  controller.settings().Change([&](Settings& settings) { settings.layers.capture = options; });
  return [&controller, session = std::weak_ptr(controller.session()), reader, path] {
    if (const Controller::Lock lock(controller); EndCaptureIn(session, controller))
      controller.session()->EndCapture();
    const std::shared_ptr<const Source> events = reader->events();
    return Ended{
        MakeProfile({events, nullptr}),
        path.empty() ? "" : ExportToFile(*events, path, kHostSummaryBytes, Access::kOwner)};
  };
}

}  // namespace

RecordingState CurrentState() {
  Controller& controller = Controller::Get();
  const Controller::Lock lock(controller);
  const auto settings = controller.settings().Read();
  const std::shared_ptr<Session>& session = controller.session();
  return {RunningOptions(controller), session != nullptr,
          settings->layers.code && !settings->capture_has_own_recording,
          session ? session->triggers().counts() : Triggers::Counts{}};
}

void Reconfigure(Options changes, bool starts) {
  const InsideStint inside;
  Controller& controller = Controller::Get();
  std::shared_ptr<Session> session;
  {
    const Controller::Lock lock(controller);
    ReconfigureLocked(controller, std::move(changes), starts);
    session = controller.session();
  }
  if (session) session->CatchUp();  // Without the lock, so that the program's calls need not wait.
}

Ended StopForOperator() {
  Controller& controller = Controller::Get();
  const Controller::Lock lock(controller);
  if (!controller.session()) throw Failure("no recording is running");
  const auto settings = controller.settings().Read();
  RefuseIfCapturing(*settings);
  RefuseIfProgramsOwn(*settings);
  controller.settings().Change([](Settings& own) { own.layers.flags.mode = Mode::kOff; });
  return controller.Finish(Empty::kKeep, Claim::kProfile);
}

std::function<Ended()> BeginCapture(Options options) {
  static constexpr std::array<std::string_view, 10> kAllowed = {
      "stint_output",        "stint_level",       "stint_types",     "stint_op_info",
      "stint_memory_events", "stint_gpu",         "stint_memory_mb", "stint_skip_steps",
      "stint_record_steps",  "stint_repeat_steps"};
  Controller& controller = Controller::Get();
  const Controller::Lock lock(controller);
  RefuseIfCapturing(*controller.settings().Read());
  for (const OptionSpec& spec : AllOptions()) {
    if (spec.print(options) && std::count(kAllowed.begin(), kAllowed.end(), spec.flag) == 0)
      throw Failure(fmt::format("a capture cannot change {}", spec.flag));
  }
  if (!options.output) options.output = "";
  return controller.session() ? BeginCopying(controller, options)
                              : BeginOwnRecording(controller, std::move(options));
}

}  // namespace stint
