#pragma once

#include <functional>
#include <mutex>
#include <string>

#include "stint/options.h"

namespace stint {

class ControlServer;

// Keeps a server for `stint ctl` running for as long as the options ask for one. Thread-safe.
class ControlEndpoint {
 public:
  // It reads the options under its lock, so that the last caller acts on the latest. It may wait
  // for the server's thread.
  void Follow(const std::function<Options()>& read_options);
  // In a child, where another thread may have been changing anything.
  void AbandonAfterFork();

 private:
  std::mutex mutex_;
  ControlServer* server_ = nullptr;         // Owned.
  ControlServer* parent_server_ = nullptr;  // Beyond saving, but not a leak.
  std::string folder_option_;
  std::string complaint_;
};

}  // namespace stint
