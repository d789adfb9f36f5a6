#include "profiler/control/control_endpoint.h"

#include <new>
#include <utility>

#include "base/error.h"
#include "base/os/control_channel.h"
#include "profiler/control/control_server.h"
#include "record/warn.h"

namespace stint {

void ControlEndpoint::Follow(const std::function<Options()>& read_options) {
  const std::lock_guard lock(mutex_);
  const Options options = read_options();
  // A relative folder stays where it was found.
  if (server_ != nullptr && (!*options.control || folder_option_ != *options.control_dir))
    delete std::exchange(server_, nullptr);
  if (server_ != nullptr || !*options.control) return;
  try {
    folder_option_ = *options.control_dir;
    server_ = new ControlServer(control::Folder(folder_option_));
  } catch (const Failure& failure) {
    if (std::exchange(complaint_, failure.what()) != failure.what())
      Warn(complaint_, ". stint ctl will not work.");
  }
}

void ControlEndpoint::AbandonAfterFork() {
  new (&mutex_) std::mutex;
  new (&folder_option_) std::string;
  new (&complaint_) std::string;
  if (server_ != nullptr) parent_server_ = std::exchange(server_, nullptr);
}

}  // namespace stint
