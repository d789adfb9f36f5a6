#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "base/os/uncancellable.h"
#include "options/option_table.h"
#include "profiler/control/control_endpoint.h"
#include "profiler/session/session.h"
#include "profiler/settings.h"
#include "record/write/thread_state.h"

namespace stint {

// The process's state: its settings, its one session and its socket. OptionLayers says which
// options count, and Decide() what to do about a change. This class does it.
class Controller {
 public:
  // It is never destroyed, so it works at any stage of the process's life.
  static Controller& Get();

  // Any thread may call these.
  const Options& environment() const { return environment_; }
  SharedSettings& settings() { return settings_; }
  // Begins the recording that the environment asks for, unless there is one by now.
  void OnLoad();
  void OnExit();
  // The text has been checked.
  void SetFlag(const OptionSpec& spec, std::string_view text);
  Status Start(const Options& options);
  Profile Stop();
  // What the recording has so far. Throws Failure.
  Kept Peek(Contents contents = Contents::kBorrowedEvents);
  Profile Snapshot(Contents contents);
  std::string Dump(const std::string& path);  // Returns the path that it wrote. Throws Failure.

  // For pthread_atfork(). The child goes on recording, afresh, from its first event.
  void AfterForkInChild();
  // The same in a child that was not forked, unless the program has started a recording there.
  void Inherit(const Options& options);

  // The rest need one of these.
  class Lock {
   public:
    explicit Lock(Controller& controller) : lock_(controller.mutex_) {}

   private:
    InsideStint inside_;
    Uncancellable uncancellable_;
    std::lock_guard<std::mutex> lock_;
  };

  const std::shared_ptr<Session>& session() const { return session_; }  // Null if there is none.
  Mode last_mode_of_flags() const { return last_mode_of_flags_; }
  // Records as `options` say, which are resolved. `code` is set if they are the program's own, or
  // a capture's. Throws Failure, and if it can it leaves the recording as it was.
  void Record(Options&& options, const Options* code, Access access = Access::kAnyone);
  // Starts, changes or stops the recording, as the flags now say.
  void FollowFlags(Empty empty);
  // Whether flags have asked for a recording since the last call.
  bool TakeRequestOfFlags();
  void FollowTriggers();
  Ended Finish(Empty empty, Claim claim);

 private:
  Controller();
  ~Controller() = default;
  void ApplyFlag(const OptionSpec& spec, std::string_view text);
  // If the recording must follow the flag, returns what becomes of it should it be empty.
  std::optional<Empty> NoteFlag(const OptionSpec& spec, std::string_view text);
  Status StartForCode(const Options& options);
  std::shared_ptr<Session> PrepareSession(const Options& options, Access access);
  void BeginInherited();
  void WakeInChild() noexcept;
  // Without the lock, which the server's thread may be waiting for.
  void FollowControl();
  void WarnOnce(const std::string& message);

  const Options environment_;
  SharedSettings settings_;
  ControlEndpoint control_;
  std::atomic<bool> has_exited_{false};

  std::mutex mutex_;  // A fork does not take it.
  std::shared_ptr<Session> session_;
  Session* parent_session_ = nullptr;  // Beyond saving, but not a leak.
  bool is_inherited_ = false;          // The recording is a parent's, carried on in its child.
  bool flags_have_asked_ = false;
  Mode last_mode_of_flags_ = Mode::kOff;
  UnclaimedOutputs unclaimed_outputs_;
  std::string last_warning_;
};

}  // namespace stint
