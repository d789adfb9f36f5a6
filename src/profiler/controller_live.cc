// The Controller's part in triggers, dumps and `stint ctl`.

#include <utility>

#include "base/error.h"
#include "options/trigger_list.h"
#include "profiler/controller.h"
#include "render/export.h"

namespace stint {
namespace {

constexpr const char* kNotRecording = "no recording is running";

// Only fields that the layer has, since one that it lacks is taken from the flags.
void UpdateLayer(Options& layer, const Options& changes) {
  for (const OptionSpec& spec : AllOptions()) {
    const std::optional<std::string> text = spec.print(changes);
    if (text && spec.print(layer)) spec.parse(*text, layer);
  }
}

}  // namespace

Status Controller::SetTrigger(std::string_view name, std::optional<int64_t> limit_ns) {
  if (name.empty()) return Status("a trigger needs a scope's name");
  if (limit_ns.value_or(0) < 0) return Status("a trigger's limit cannot be negative");
  const Lock lock(*this);
  TriggerList triggers =
      *ParseTriggers(*Resolve(HasCapturesRecording() ? Options{} : OwnCode()).trigger);
  if (limit_ns) {
    triggers[std::string(name)] = *limit_ns;
  } else {
    triggers.erase(std::string(name));
  }
  ChangeSettings([&](Settings& settings) {
    // The mode may have been implied by the list.
    if (session_ && !settings.code && !settings.flags.mode)
      settings.flags.mode = session_->options().mode;
    settings.overrides.trigger = FormatTriggers(triggers);
    if (settings.code && !HasCapturesRecording()) settings.code->trigger.reset();
  });
  FollowTriggers();
  return {};
}

Controller::State Controller::CurrentState() {
  const Lock lock(*this);
  State state{
      Resolve(OwnCode()), session_ != nullptr, settings_.code && !HasCapturesRecording(), {}};
  if (!session_) return state;
  state.options.mode = session_->options().mode;
  state.triggers = session_->trigger_counts();
  return state;
}

void Controller::RefuseIfProgramsOwn() const {
  if (!settings_.code) return;
  throw Failure(
      "the program's own code started this recording, and only that can end it or change its mode, "
      "files, budget or GPU tracing");
}

void Controller::Reconfigure(Options changes, bool starts) {
  const Lock lock(*this);
  RefuseIfCapturing();
  if (starts && session_) throw Failure("it is recording already. `set` changes how");
  if (starts && changes.mode == Mode::kOff) throw Failure("it cannot start with mode=off");
  if (starts && !changes.mode) {
    changes.mode =
        ImpliedMode(changes).value_or(last_mode_ != Mode::kOff ? last_mode_ : Mode::kRing);
  }
  // The mode stays, even if it was only implied by what changes now.
  if (session_ && !changes.mode) changes.mode = session_->options().mode;
  const Options after = Resolve(WithFallback(changes, OwnCode()));
  Options running = Resolve(OwnCode());
  running.mode = session_ ? session_->options().mode : Mode::kOff;
  const bool reshapes =
      session_ ? !HaveSameShape(running, after) : changes.mode.value_or(Mode::kOff) != Mode::kOff;
  if (reshapes) {
    RefuseIfProgramsOwn();
    try {
      after.mode == Mode::kOff ? Retire(Session::Disposal::kCommit) : Replace(after, std::nullopt);
    } catch (const Failure&) {
      // It had to end first, since it held the same file.
      if (!session_ && running.mode != Mode::kOff) FollowFlags(/*keep_if_empty=*/false);
      throw;
    }
  }
  if (settings_.code) changes.mode.reset();
  ChangeSettings([&](Settings& settings) {
    settings.flags = WithFallback(changes, settings.flags);
    UpdateLayer(settings.overrides, changes);
    if (settings.code) UpdateLayer(*settings.code, changes);
  });
  FollowTriggers();
}

Controller::Ended Controller::StopForOperator() {
  const Lock lock(*this);
  if (!session_) throw Failure(kNotRecording);
  RefuseIfCapturing();
  RefuseIfProgramsOwn();
  ChangeSettings([](Settings& settings) { settings.flags.mode = Mode::kOff; });
  Profile profile = Finish(Session::Disposal::kCommit, /*is_claimed=*/false);
  return {std::move(profile), last_output_};
}

Kept Controller::Peek() {
  const Lock lock(*this);
  BeginInherited();
  if (!session_) throw Failure(kNotRecording);
  return session_->Peek();
}

std::string Controller::Dump(const std::string& path) {
  const InsideStint inside;
  const Kept kept = Peek();
  return ExportToFile(kept.events ? *kept.events : *kept.summary, path, kHostSummaryBytes,
                      Access::kOwner);
}

}  // namespace stint
