#include "profiler/controller.h"

#include <stint/error.h>
#include <unistd.h>

#include <utility>

#include "base/error.h"
#include "base/os/file.h"
#include "base/os/output_path.h"
#include "metrics/reads.h"
#include "metrics/settings.h"
#include "profiler/environment.h"
#include "record/warn.h"

namespace stint {
namespace {

using Disposal = Session::Disposal;

Profile NoProfile(std::string why) { return MakeProfile({}, Status(std::move(why))); }

}  // namespace

Controller& Controller::Get() {
  static auto* const kController = new Controller;
  return *kController;
}

Controller::Controller() : environment_(ReadEnvironment()) {}

void Controller::OnLoad() {
  {
    const Lock lock(*this);
    StartSampleClock();
    Registry::Get();  // Now, so that no fork can find it half made.
    ChangeSettings([](Settings& /*settings*/) {});
    if (!session_) FollowFlags(/*keep_if_empty=*/false);
  }
  FollowControl();
}

void Controller::OnExit() {
  has_exited_ = true;
  FollowControl();
  const Lock lock(*this);
  if (ObserverCount() == 0 && *Resolve(OwnCode()).nvtx) {
    Warn("there were no NVTX ranges: --stint_nvtx needs the program to link stint::cuda");
  }
  if (HasWrites()) BeginInherited();  // A child that has only counted.
  Retire(Disposal::kCommit);
}

void Controller::AddTracer(const std::string& device_type, std::unique_ptr<DeviceTracer> tracer) {
  const Lock lock(*this);
  AddDeviceTracer(device_type, std::move(tracer));
  if (session_) session_->StartTracers();
}

void Controller::AddObserver(std::unique_ptr<ScopeObserver> observer) {
  if (!observer) throw Error(ErrorCode::kInvalidArgument, "cannot register a null scope observer");
  ChangeSettings([&](Settings& /*settings*/) {
    if (stint::AddObserver(std::move(observer))) return;
    throw Error(ErrorCode::kPreconditionNotMet, "cannot register a fifth scope observer");
  });
}

void Controller::SetFlag(const OptionSpec& spec, std::string_view text) {
  ApplyFlag(spec, text);
  FollowControl();
}

void Controller::ApplyFlag(const OptionSpec& spec, std::string_view text) {
  const Lock lock(*this);
  const Options before = Resolve({});
  const bool had_mode_flag = settings_.flags.mode.has_value();
  ChangeSettings([&](Settings& settings) { spec.parse(text, settings.flags); });

  Options changed;
  spec.parse(text, changed);
  const bool asks_anew =
      !settings_.running && (changed.mode || changed.output || ImpliedMode(changed));
  flags_await_capture_ |= changed.mode || ImpliedMode(changed);
  const bool reshapes = settings_.running && !HaveSameShape(before, Resolve({}));
  // A command line comes one flag at a time. The empty recordings on the way must leave no trace.
  if (!settings_.code && (asks_anew || reshapes)) {
    FollowFlags(/*keep_if_empty=*/had_mode_flag && changed.mode == Mode::kOff);
  }
  FollowTriggers();
}

void Controller::FollowControl() {
  const InsideStint inside;
  control_.Follow([this] {
    Options options = Resolve({});
    if (has_exited_) options.control = false;
    return options;
  });
}

void Controller::FollowTriggers() {
  if (!session_) return;
  Options options = Resolve(OwnCode());
  options.mode = session_->options().mode;
  session_->ConfigureTriggers(options);
  if (const std::string idle = DescribeIdleOption(options); !idle.empty()) WarnOnce(idle);
}

void Controller::FollowFlags(bool keep_if_empty) {
  const Options options = Resolve({});
  if (options.mode == Mode::kOff) return Retire(keep_if_empty ? Disposal::kCommit : KeepIfUsed());
  try {
    Replace(options, std::nullopt);
  } catch (const std::exception& exception) {
    if (KeepIfUsed() == Disposal::kDiscard) Retire(Disposal::kDiscard);
    WarnOnce(std::string(exception.what()) + (session_
                                                  ? ". The recording goes on as it was."
                                                  : ". Nothing is recorded until that changes."));
  }
}

Disposal Controller::KeepIfUsed() const {
  return session_ && session_->HasEvents() ? Disposal::kCommit : Disposal::kDiscard;
}

Status Controller::Start(const Options& options) {
  Status status = StartForCode(options);
  FollowControl();
  return status;
}

Status Controller::StartForCode(const Options& options) {
  const Lock lock(*this);
  if (settings_.code && !is_inherited_ && !HasCapturesRecording()) {
    return Status("cannot start: a recording is already running, and must be stopped first");
  }
  try {
    CheckOptions(options);
    if (options.mode == Mode::kOff) {
      throw Failure("Options::mode cannot be off: it must be trace, ring or summary");
    }
    Options resolved = Resolve(options);
    if (resolved.mode == Mode::kOff) resolved.mode = ImpliedMode(resolved).value_or(Mode::kTrace);
    Replace(resolved, options);
    ChangeSettings([&](Settings& settings) {
      if (options.control) settings.flags.control = options.control;
      if (options.control_dir) settings.flags.control_dir = options.control_dir;
    });
    return {};
  } catch (const std::exception& exception) {
    return Status(exception.what());
  }
}

// The old recording ends only once the new one is sure to begin, unless it holds the same file.
void Controller::Replace(const Options& options, const std::optional<Options>& code,
                         Access access) {
  CheckCombination(options);
  const auto shares = [&](std::optional<std::string> Options::*file) {
    return session_ && !(options.*file)->empty() && session_->options().*file == options.*file;
  };
  if (shares(&Options::output) || (options.mode == Mode::kRing && shares(&Options::ring_file))) {
    CheckFolderOf(ExpandOwnPattern(*options.output));
    if (options.mode == Mode::kRing) CheckFolderOf(ExpandOwnPattern(*options.ring_file));
    Retire(KeepIfUsed());
  }
  Options for_child = options;
  for_child.output = PatternForChild(*options.output);
  for_child.ring_file = PatternForChild(*options.ring_file);
  for_child.dump_output = AbsolutePattern(*options.dump_output);
  auto session =
      std::make_unique<Session>(options, settings_.measured, Session::Opening::kNow, access);
  Retire(KeepIfUsed());

  // The level goes on first, or a thread could record one scope and then miss the next.
  ChangeSettings([&](Settings& settings) {
    settings.code = code;
    settings.running = std::move(for_child);
  });
  session_ = std::move(session);
  session_->Begin();
  if (!code) last_mode_ = *options.mode;
  last_warning_.clear();
  FollowTriggers();
}

Profile Controller::Stop() {
  const Lock lock(*this);
  BeginInherited();
  if (!session_) return NoProfile("cannot stop: no recording is running");
  return Finish(Disposal::kCommit, /*is_claimed=*/true);
}

Profile Controller::Snapshot() {
  const Lock lock(*this);
  BeginInherited();
  if (!session_) return NoProfile("cannot take a snapshot: no recording is running");
  try {
    return session_->Snapshot();
  } catch (const std::exception& exception) {
    return NoProfile(std::string("cannot take a snapshot: ") + exception.what());
  }
}

// Ends a recording whose profile nobody is waiting for.
void Controller::Retire(Disposal disposal) {
  const bool prints = session_ && !settings_.code && session_->options().output->empty() &&
                      disposal != Disposal::kDiscard;
  const Profile profile = Finish(disposal, /*is_claimed=*/false);
  if (!prints) return;
  try {
    ReportOptions options;
    options.width = TerminalWidth(STDERR_FILENO);
    WriteToDescriptor(STDERR_FILENO, profile.Report(options));
  } catch (const std::exception& exception) {
    Warn(std::string("cannot print the report: ") + exception.what());
  }
}

Profile Controller::Finish(Disposal disposal, bool is_claimed) {
  ChangeSettings([](Settings& settings) {
    settings.code.reset();
    settings.running.reset();
    settings.capture.reset();
  });
  if (!is_waking_) SetLateOpener(nullptr);
  last_output_.clear();
  is_inherited_ = false;
  const std::unique_ptr<Session> session = std::move(session_);
  // Of a recording that nobody was handed, the file is all that there is.
  const auto spare_earlier = [&](const std::string& path) {
    last_output_ = path;
    if (unclaimed_outputs_.erase(path) != 0) MoveAside(path);
    if (!is_claimed) unclaimed_outputs_.insert(path);
  };
  try {
    return session ? session->Finish(disposal, spare_earlier) : MakeProfile({});
  } catch (const std::exception& exception) {
    const std::string message = std::string("cannot finish the recording: ") + exception.what();
    Warn(message);
    return NoProfile(message);
  }
}

void Controller::WarnOnce(const std::string& message) {
  if (std::exchange(last_warning_, message) != message) Warn(message);
}

}  // namespace stint
