// The Controller's part in `stint ctl capture`.

#include <fmt/core.h>

#include <utility>

#include "base/error.h"
#include "base/os/output_path.h"
#include "profiler/controller.h"
#include "render/export.h"

namespace stint {

void Controller::RefuseIfCapturing() const {
  if (settings_.capture) throw Failure("a capture is running");
}

std::function<Controller::Ended()> Controller::BeginCapture(Options options) {
  const Lock lock(*this);
  RefuseIfCapturing();
  Options allowed;
  for (const char* flag : {"stint_output", "stint_level", "stint_types", "stint_op_info",
                           "stint_memory_events", "stint_gpu", "stint_memory_mb",
                           "stint_skip_steps", "stint_record_steps", "stint_repeat_steps"}) {
    const OptionSpec& spec = *FindOption(flag);
    spec.parse(spec.default_text, allowed);
  }
  for (const OptionSpec& spec : AllOptions()) {
    if (spec.print(options) && !spec.print(allowed))
      throw Failure(fmt::format("a capture cannot change {}", spec.flag));
  }
  if (!options.output) options.output = "";
  ++captures_;
  return session_ ? BeginTapCapture(std::move(options)) : BeginOwnCapture(std::move(options));
}

std::function<Controller::Ended()> Controller::BeginOwnCapture(Options options) {
  // What was chosen for a long run would only cut it short, or take the flags' files.
  Options plain;
  plain.mode = Mode::kTrace;
  plain.ring_file = plain.trigger = "";
  plain.rotate_mb = plain.skip_steps = plain.record_steps = 0;
  options = WithFallback(options, plain);
  std::unique_lock settings_lock(settings_mutex_);
  const Selection before = settings_.selection;
  settings_lock.unlock();
  Replace(Resolve(options), options, Access::kOwner);
  ChangeSettings([&](Settings& settings) { settings.capture = {{}, before, true}; });
  flags_await_capture_ = false;
  return [this, number = captures_] {
    const Lock lock(*this);
    if (!settings_.capture || number != captures_)
      throw Failure("the program ended the capture early");
    Profile profile = Finish(Session::Disposal::kCommit, /*is_claimed=*/true);
    Ended ended{std::move(profile), last_output_};
    if (flags_await_capture_ && !has_exited_) FollowFlags(/*keep_if_empty=*/false);
    return ended;
  };
}

std::function<Controller::Ended()> Controller::BeginTapCapture(Options options) {
  const Options& running = session_->options();
  if (options.gpu.value_or(*running.gpu) != *running.gpu) {
    throw Failure("a capture cannot change the GPU tracing of a running recording: `set` it first");
  }
  const std::string path = ExpandOwnPattern(*options.output);
  CheckFolderOf(path);
  const std::shared_ptr<const Tap> tap =
      session_->BeginTap(static_cast<size_t>(options.memory_mb.value_or(*running.memory_mb)) << 20);
  ChangeSettings([&](Settings& settings) {
    settings.capture = {options, settings.selection, false};
  });
  return [this, tap, path, number = captures_] {
    {
      const Lock lock(*this);
      if (settings_.capture && number == captures_) {
        ChangeSettings([](Settings& settings) { settings.capture.reset(); });
        session_->EndTap();
      }
    }
    return Ended{MakeProfile({tap->recording(), nullptr}),
                 path.empty()
                     ? ""
                     : ExportToFile(*tap->recording(), path, kHostSummaryBytes, Access::kOwner)};
  };
}

}  // namespace stint
