#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "options/option_layers.h"
#include "profiler/session/log.h"
#include "record/write/selection.h"

namespace stint {

// What the process has been asked to do. A forked child inherits it.
struct Settings {
  OptionLayers layers;
  std::optional<Options> running;  // While there is a recording: how a child would begin its own.
  bool capture_has_own_recording = false;  // Its options are then the layer `code`.
  // A child that records nothing, but whose next scope must open its socket for `stint ctl`.
  bool awaits_first_scope = false;
  MeasuredClock measured;
};

// Tells scopes, metrics and instructions of each change. Its lock is held only for moments, so
// neither a fork nor an Enable call waits for a recording to be written.
class SharedSettings {
 public:
  explicit SharedSettings(const Options& environment) { value_.layers.environment = environment; }

  // A copy, which is too large for the stack of a host's thread.
  std::unique_ptr<const Settings> Read() const;
  void Change(const std::function<void(Settings&)>& change);
  // For the Enable, Disable and Set calls. The value must be allowed.
  template <typename T>
  void Override(std::optional<T> Options::*field, const T& value) {
    Change([&](Settings& settings) {
      settings.layers.overrides.*field = value;
      if (settings.layers.code) (*settings.layers.code.*field).reset();
    });
  }
  Mode RunningMode() const;

  void BeforeFork();
  void AfterForkInParent();
  // Returns whether the child's first scope has work to do.
  bool AfterForkInChild();

 private:
  mutable std::mutex mutex_;
  Settings value_;
  // Kept so that a child can do without allocating, unless it has a capture to drop.
  Selection selection_;
  bool wants_control_ = false;
};

}  // namespace stint
