#pragma once

#include <stint/scope_observer.h>

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "options/option_table.h"
#include "profiler/control/control_endpoint.h"
#include "profiler/session/session.h"
#include "record/write/selection.h"
#include "record/write/thread_state.h"
#include "stint/profile.h"

namespace stint {

// The process's one recording, and the layers of options that decide it. Thread-safe.
// controller.cc starts and stops it, and each other controller_*.cc has one more concern.
class Controller {
 public:
  // It is never destroyed, so it works at any stage of the process's life.
  static Controller& Get();

  const Options& environment() const { return environment_; }

  // Begins the recording that the environment asks for, unless there is one by now.
  void OnLoad();
  void OnExit();
  // The text has been checked.
  void SetFlag(const OptionSpec& spec, std::string_view text);
  void Override(std::optional<bool> Options::*field, bool enabled);
  // For the option with this flag.
  Status Override(std::string_view flag, const std::string& text);
  // The result puts them back.
  std::function<void()> SaveMetricOverrides();

  // Both throw Error.
  void AddTracer(const std::string& device_type, std::unique_ptr<DeviceTracer> tracer);
  void AddObserver(std::unique_ptr<ScopeObserver> observer);

  Status Start(const Options& options);
  Profile Stop();
  Profile Snapshot();
  bool IsRecording() { return RunningMode() != Mode::kOff; }
  Mode RunningMode();

  // The clock that a recording has, or would have, and what is known of it.
  MeasuredClock CurrentClock();
  // For this recording, and all later ones with that clock.
  void SetMeasuredClock(const MeasuredClock& measured);

  // With no limit, it removes the trigger.
  Status SetTrigger(std::string_view name, std::optional<int64_t> limit_ns);

  // For an operator, who may do all that flags can. Those that return no status throw Failure.
  struct State {
    Options options;  // Every one is set.
    bool is_recording;
    bool is_programs_own;
    Triggers::Counts triggers;
  };
  struct Ended {
    Profile profile;
    std::string path;  // Of its output, if it had one.
  };
  State CurrentState();
  // All of the changes, or none.
  void Reconfigure(Options changes, bool starts);
  Ended StopForOperator();
  // The result ends it.
  std::function<Ended()> BeginCapture(Options options);
  Kept Peek();                                // See Session::Peek().
  std::string Dump(const std::string& path);  // Returns the path that it wrote.

  // For pthread_atfork(). A child goes on recording, afresh, from its first event.
  void BeforeFork();
  void AfterForkInParent();
  void AfterForkInChild();

 private:
  // A capture in progress. It taps the running recording, or else has one of its own, as the code.
  struct Capturing {
    Options options;  // They win over all others.
    Selection selection_before;
    bool has_own_recording;
  };

  // What a child inherits. It is guarded by its own mutex, though whether `code` and `running` are
  // set changes only under the main one too.
  struct Settings {
    Options flags;
    Options overrides;               // From the Enable, Disable and Set calls.
    std::optional<Options> code;     // Set while a recording that Start() began runs.
    std::optional<Options> running;  // What the recording would begin with in a child.
    Selection selection;             // Of all the above.
    std::optional<Capturing> capture;
    MeasuredClock measured;  // Changed under the main mutex too.
  };

  class Lock {
   public:
    explicit Lock(Controller& controller) : lock_(controller.mutex_) {}

   private:
    InsideStint inside_;
    std::lock_guard<std::mutex> lock_;
  };

  Controller();
  ~Controller() = default;
  void ChangeSettings(const std::function<void(Settings&)>& change);
  Options Resolve(const Options& code);
  Options OwnCode();  // Empty if a flag began the recording.
  Session::Disposal KeepIfUsed() const;
  void ApplyFlag(const OptionSpec& spec, std::string_view text);
  Status StartForCode(const Options& options);
  void FollowFlags(bool keep_if_empty);
  void Replace(const Options& options, const std::optional<Options>& code,
               Access access = Access::kAnyone);
  void Retire(Session::Disposal disposal);
  Profile Finish(Session::Disposal disposal, bool is_claimed);
  void BeginInherited();
  void WakeInChild() noexcept;
  void FollowTriggers();
  // Without the main mutex, which the server's thread may be waiting for.
  void FollowControl();
  void RefuseIfProgramsOwn() const;
  void RefuseIfCapturing() const;
  bool HasCapturesRecording() const {
    return settings_.capture && settings_.capture->has_own_recording;
  }
  std::function<Ended()> BeginOwnCapture(Options options);
  std::function<Ended()> BeginTapCapture(Options options);
  Selection SelectionNow() const;
  template <typename T>
  T Pick(std::optional<T> Options::*field) const;
  void WarnOnce(const std::string& message);

  const Options environment_;
  // A fork takes only the second, so it never waits for a recording to be written.
  std::mutex mutex_;
  std::mutex settings_mutex_;
  Settings settings_;
  std::unique_ptr<Session> session_;
  bool is_child_ = false;
  bool is_inherited_ = false;          // The recording is a parent's, carried on after a fork.
  Session* parent_session_ = nullptr;  // Beyond saving, but not a leak.
  std::set<std::string> unclaimed_outputs_;  // Written without a call to Stop().
  std::string last_warning_;
  std::string last_output_;  // Of the recording that was finished last.
  Mode last_mode_ = Mode::kOff;
  uint64_t captures_ = 0;
  bool flags_await_capture_ = false;  // They asked for a recording while a capture had its own.

  ControlEndpoint control_;
  std::atomic<bool> wants_control_{false};
  std::atomic<bool> is_waking_{false};  // A child whose next scope opens its socket.
  std::atomic<bool> has_exited_{false};
};

}  // namespace stint
