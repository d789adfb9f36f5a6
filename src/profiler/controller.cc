#include "profiler/controller.h"

#include <algorithm>
#include <new>
#include <utility>

#include "base/error.h"
#include "base/os/closed_in_child.h"
#include "base/os/output_path.h"
#include "base/os/pages.h"
#include "metrics/reads.h"
#include "metrics/settings.h"
#include "profiler/endings/signals.h"
#include "profiler/environment.h"
#include "record/states/run_queue.h"
#include "record/warn.h"
#include "render/export.h"

namespace stint {
namespace {

Profile NoProfile(std::string why) { return MakeProfile({}, Status(std::move(why))); }

constexpr size_t kBytesToFinish = size_t{32} << 20;

void AdaptForChild(Options& options) {
  options.output = PatternForChild(*options.output);
  options.ring_file = PatternForChild(*options.ring_file);
  options.dump_output = AbsolutePattern(*options.dump_output);
}

}  // namespace

Controller& Controller::Get() {
  static auto* const kController = new Controller;
  return *kController;
}

Controller::Controller() : environment_(ReadEnvironment()), settings_(environment_) {}

void Controller::OnLoad() {
  {
    const Lock lock(*this);
    StartSampleClock();
    Registry::Get();                                  // Now, so that no fork can find it half made.
    settings_.Change([](Settings& /*settings*/) {});  // Everyone hears of the environment.
    if (!session_) FollowFlags(Empty::kDiscard);
  }
  FollowControl();
}

void Controller::OnExit() {
  // A signal handler has called exit() in the middle of malloc or a call of ours, with any lock
  // held.
  if (IsHandlingAbort() || (InsideStint().is_nested() && !OwnThread::IsExitingForHost()))
    return static_cast<void>(RunLastAct(Cause::kEnd));
  // The last act has memory that was set aside before the host used up the rest.
  if (IsLastActOffered() && !OwnThread::IsExitingForHost() && !HasMemoryLeft(kBytesToFinish))
    return static_cast<void>(RunLastAct(Cause::kEnd));
  has_exited_ = true;
  FollowControl();
  const Lock lock(*this);
  if (ObserverCount() == 0 && *settings_.Read()->layers.Current().nvtx) {
    Warn("there were no NVTX ranges: --stint_nvtx needs the program to link stint::cuda");
  }
  if (HasWrites()) BeginInherited();  // A child that has only counted.
  Finish(Empty::kKeep, Claim::kNone);
}

void Controller::SetFlag(const OptionSpec& spec, std::string_view text) {
  ApplyFlag(spec, text);
  FollowControl();
}

void Controller::ApplyFlag(const OptionSpec& spec, std::string_view text) {
  const Lock lock(*this);
  if (const std::optional<Empty> empty = NoteFlag(spec, text)) FollowFlags(*empty);
  FollowTriggers();
}

// Not inline, so that its options have left the stack before a recording begins or ends.
__attribute__((noinline)) std::optional<Empty> Controller::NoteFlag(const OptionSpec& spec,
                                                                    std::string_view text) {
  const auto before = settings_.Read();
  settings_.Change([&](Settings& settings) { spec.parse(text, settings.layers.flags); });
  Options changed;
  spec.parse(text, changed);
  flags_have_asked_ |= changed.mode || ImpliedMode(changed);
  // After a Stop(), only a flag that calls for a recording starts another.
  const bool matters = before->running
                           ? Decide(before->layers.Resolve(), settings_.Read()->layers.Resolve()) !=
                                 Transition::kNone
                           : changed.mode || changed.output || ImpliedMode(changed);
  if (!matters || before->layers.code) return std::nullopt;
  // A command line comes one flag at a time. The empty recordings on the way must leave no trace.
  const bool is_turned_off = before->layers.flags.mode && changed.mode == Mode::kOff;
  return is_turned_off ? Empty::kKeep : Empty::kDiscard;
}

bool Controller::TakeRequestOfFlags() {
  return std::exchange(flags_have_asked_, false) && !has_exited_;
}

void Controller::FollowControl() {
  const InsideStint inside;
  const Uncancellable uncancellable;
  control_.Follow([this] {
    Options options = settings_.Read()->layers.Resolve();
    if (has_exited_) options.control = false;
    return options;
  });
}

void Controller::FollowTriggers() {
  if (!session_) return;
  Options options = settings_.Read()->layers.Current();
  options.mode = session_->options().mode;
  session_->triggers().Configure(options);
  if (const std::string idle = DescribeIdleOption(options); !idle.empty()) WarnOnce(idle);
}

void Controller::FollowFlags(Empty empty) {
  Options options = settings_.Read()->layers.Resolve();
  if (options.mode == Mode::kOff) return static_cast<void>(Finish(empty, Claim::kNone));
  try {
    Record(std::move(options), nullptr);
  } catch (const std::exception& exception) {
    if (!session_ || !session_->HasEvents()) Finish(Empty::kDiscard, Claim::kNone);
    WarnOnce(std::string(exception.what()) + (session_
                                                  ? ". The recording goes on as it was."
                                                  : ". Nothing is recorded until that changes."));
  }
}

Status Controller::Start(const Options& options) {
  Status status = StartForCode(options);
  FollowControl();
  return status;
}

Status Controller::StartForCode(const Options& options) {
  const Lock lock(*this);
  const auto before = settings_.Read();
  if (before->layers.code && !is_inherited_ && !before->capture_has_own_recording) {
    return Status("cannot start: a recording is already running, and must be stopped first");
  }
  try {
    CheckOptions(options);
    if (options.mode == Mode::kOff) {
      throw Failure("Options::mode cannot be off: it must be trace, ring, summary or ring+summary");
    }
    Options resolved = before->layers.Resolve(options);
    if (resolved.mode == Mode::kOff) resolved.mode = ImpliedMode(resolved).value_or(Mode::kTrace);
    Record(std::move(resolved), &options);
    settings_.Change([&](Settings& settings) {
      if (options.control) settings.layers.flags.control = options.control;
      if (options.control_dir) settings.layers.flags.control_dir = options.control_dir;
    });
    return {};
  } catch (const std::exception& exception) {
    return Status(exception.what());
  }
}

void Controller::Record(Options&& options, const Options* code, Access access) {
  CheckCombination(options);
  if (options.clock == nullptr) options.clock = InjectedClock();
  Transition transition = Transition::kNewLog;
  if (session_ && !code && session_->CanGoOn()) transition = Decide(session_->options(), options);

  std::shared_ptr<Session> next;
  if (transition == Transition::kNewLog) {
    next = PrepareSession(options, access);
    Finish(Empty::kDiscard, Claim::kNone);
  } else if (transition == Transition::kNextRecording) {
    session_->BeginNextRecording(options);
  }
  // The level goes on first, or a thread could record one scope and then miss the next.
  AdaptForChild(options);
  settings_.Change([&](Settings& settings) {
    settings.layers.code.reset();
    if (code != nullptr) settings.layers.code = *code;
    settings.running = options;
  });
  if (next) (session_ = std::move(next))->Begin(/*prints=*/!code);
  if (!code) last_mode_of_flags_ = *options.mode;
  last_warning_.clear();
  FollowTriggers();
}

// The old session ends only once the new one is sure to begin, unless it holds the same file.
std::shared_ptr<Session> Controller::PrepareSession(const Options& options, Access access) {
  if (session_) session_->CatchUp();
  const auto shares = [&](std::optional<std::string> Options::*file) {
    return session_ && !(options.*file)->empty() && session_->options().*file == options.*file;
  };
  if (shares(&Options::output) || shares(&Options::ring_file)) {
    CheckFolderOf(ExpandOwnPattern(*options.output));
    CheckFolderOf(ExpandOwnPattern(*options.ring_file));
    Finish(Empty::kDiscard, Claim::kNone);
  }
  return std::make_shared<Session>(options, settings_.Read()->measured, unclaimed_outputs_,
                                   Session::Opening::kNow, access);
}

Profile Controller::Stop() {
  const Lock lock(*this);
  BeginInherited();
  if (!session_) return NoProfile("cannot stop: no recording is running");
  return Finish(Empty::kKeep, Claim::kProfileAndFile).profile;
}

Kept Controller::Peek(Contents contents) {
  const Lock lock(*this);
  BeginInherited();
  if (!session_) throw Failure("no recording is running");
  return session_->Peek(contents);
}

Profile Controller::Snapshot(Contents contents) {
  try {
    return MakeProfile(Peek(contents));
  } catch (const std::exception& exception) {
    return NoProfile(std::string("cannot take a snapshot: ") + exception.what());
  }
}

std::string Controller::Dump(const std::string& path) {
  const InsideStint inside;
  const Uncancellable uncancellable;
  const detail::ProfileData data(Peek(), {});
  return ExportToFile(data.source(), path, kHostSummaryBytes, Access::kOwner);
}

Ended Controller::Finish(Empty empty, Claim claim) {
  settings_.Change([&claim](Settings& settings) {
    // The program's own recording is not printed, even if the program never stops it.
    if (settings.layers.code) claim = std::max(claim, Claim::kProfile);
    settings.running = settings.layers.code = settings.layers.capture = std::nullopt;
    settings.capture_has_own_recording = false;
    if (!settings.awaits_first_scope) SetLateOpener(nullptr);
  });
  is_inherited_ = false;
  const std::shared_ptr<Session> session = std::move(session_);
  try {
    return session ? session->Finish(empty, claim) : Ended{MakeProfile({}), ""};
  } catch (const std::exception& exception) {
    const std::string message = std::string("cannot finish the recording: ") + exception.what();
    Warn(message);
    return {NoProfile(message), ""};
  }
}

// Only the forking thread exists here, and it may be about to exec: so no thread, and no file, yet.
void Controller::AfterForkInChild() {
  AbandonRecorderAfterFork();  // First, since a ring file's lanes are not mapped here.
  const bool has_work = settings_.AfterForkInChild();
  ForgetMetricsAfterFork();
  OwnThread::ForgetAllAfterFork();
  ClosedInChild::CloseAll();
  CloseRunQueueFilesAfterFork();
  control_.AbandonAfterFork();
  // Another thread may have been using these, so they are given up rather than destroyed.
  if (session_) parent_session_ = session_.get();
  new (&mutex_) std::mutex;
  new (&session_) std::shared_ptr<Session>;
  new (&unclaimed_outputs_) UnclaimedOutputs;
  new (&last_warning_) std::string;
  is_inherited_ = settings_.RunningMode() != Mode::kOff;
  if (has_work) SetLateOpener([]() noexcept { Get().WakeInChild(); });
}

void Controller::Inherit(const Options& options) {
  const Lock lock(*this);
  if (settings_.Read()->layers.code) return;
  Finish(Empty::kDiscard, Claim::kNone);
  is_inherited_ = true;
  SetLateOpener([]() noexcept { Get().WakeInChild(); });
  settings_.Change([&options](Settings& settings) {
    settings.layers.is_child = true;
    settings.layers.flags.control = options.control;
    settings.layers.flags.control_dir = options.control_dir;
    settings.running = settings.layers.code = WithDefaults(options);
  });
}

void Controller::WakeInChild() noexcept {
  try {
    {
      const Lock lock(*this);
      settings_.Change([](Settings& settings) { settings.awaits_first_scope = false; });
      BeginInherited();
      SetLateOpener(nullptr);
    }
    FollowControl();
  } catch (const std::exception& exception) {
    Warn("this child process is not being recorded: ", exception.what());
  }
}

void Controller::BeginInherited() {
  if (!is_inherited_ || session_) return;
  try {
    const auto settings = settings_.Read();
    Options options = *settings->running;
    options.trigger = settings->layers.Current().trigger;  // It may have changed since the start.
    session_ = std::make_shared<Session>(options, settings->measured, unclaimed_outputs_,
                                         Session::Opening::kByCollector, Access::kAnyone);
    session_->Begin(/*prints=*/!settings->layers.code);
    SetLateOpener(nullptr);
  } catch (const std::exception& exception) {
    Finish(Empty::kDiscard, Claim::kNone);
    Warn(std::string(exception.what()) + ". This child process is not being recorded.");
  }
}

void Controller::WarnOnce(const std::string& message) {
  if (std::exchange(last_warning_, message) != message) Warn(message);
}

}  // namespace stint
