// The Controller's part in a fork, and the recording that a child carries on.

#include <limits>
#include <new>

#include "base/os/closed_in_child.h"
#include "metrics/reads.h"
#include "metrics/settings.h"
#include "profiler/controller.h"
#include "profiler/session/own_thread.h"
#include "record/warn.h"

namespace stint {

void Controller::BeforeFork() {
  settings_mutex_.lock();
  SettingsMutex().lock();
  SelectionMutex().lock();
}

void Controller::AfterForkInParent() {
  SelectionMutex().unlock();
  SettingsMutex().unlock();
  settings_mutex_.unlock();
}

// Only the forking thread exists here, and it may be about to exec: so no thread, and no file, yet.
void Controller::AfterForkInChild() {
  AfterForkInParent();
  ForgetMetricsAfterFork();
  // Another thread may have held them.
  new (&mutex_) std::mutex;
  OwnThread::ForgetAllAfterFork();
  AbandonRecorderAfterFork();
  ClosedInChild::CloseAll();
  // Another thread may have been changing these, so they are given up rather than destroyed.
  if (session_) parent_session_ = session_.release();
  new (&unclaimed_outputs_) std::set<std::string>;
  new (&last_warning_) std::string;
  new (&last_output_) std::string;
  control_.AbandonAfterFork();
  is_child_ = true;
  if (settings_.capture) {  // It is the parent's alone.
    if (HasCapturesRecording()) settings_.running = settings_.code = std::nullopt;
    settings_.selection = settings_.capture->selection_before;
    settings_.capture.reset();
  }
  is_inherited_ = settings_.running.has_value();
  // Only a scope that is wanted comes to the library, so until the socket is open all are.
  is_waking_ = wants_control_ && !is_inherited_;
  Selection selection = settings_.selection;
  if (is_waking_) {
    selection.level = std::numeric_limits<int>::max();
    selection.types = kAllTypes;
  }
  RestartScheduleInChild();
  Select(selection);
  if (is_inherited_ || is_waking_) SetLateOpener([]() noexcept { Get().WakeInChild(); });
}

void Controller::WakeInChild() noexcept {
  try {
    {
      const Lock lock(*this);
      if (is_waking_.exchange(false)) ChangeSettings([](Settings& /*settings*/) {});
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
    // Triggers may have changed since the parent's recording began.
    Options options = *settings_.running;
    options.trigger = Resolve(OwnCode()).trigger;
    session_ =
        std::make_unique<Session>(options, settings_.measured, Session::Opening::kByCollector);
    session_->Begin();
    SetLateOpener(nullptr);
  } catch (const std::exception& exception) {
    Retire(Session::Disposal::kDiscard);
    Warn(std::string(exception.what()) + ". This child process is not being recorded.");
  }
}

}  // namespace stint
