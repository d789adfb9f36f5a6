#pragma once

#include <atomic>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "profiler/control/control_commands.h"
#include "profiler/control/control_socket.h"
#include "profiler/session/own_thread.h"

namespace stint {

// Answers `stint ctl` on a thread of its own. It never waits for a client, and holds no lock while
// it talks to one.
class ControlServer {
 public:
  explicit ControlServer(std::string folder);  // Throws Failure.
  ~ControlServer();
  ControlServer(const ControlServer&) = delete;
  ControlServer& operator=(const ControlServer&) = delete;

 private:
  struct Client {
    enum class Stage : uint8_t { kAsking, kWaiting, kHearing, kGone };

    explicit Client(std::unique_ptr<File> connection);

    std::unique_ptr<File> socket;
    ClosedInChild closed_in_child;
    Stage stage = Stage::kAsking;
    int64_t deadline_ns;
    std::string bytes;  // The request, and later the reply.
    size_t sent = 0;
    std::function<control::Message()> finish;  // While it waits.
  };

  void Run();
  void KeepListening();
  void Admit();
  static void Serve(Client& client, bool is_ready);
  static void Receive(Client& client);
  static void Answer(Client& client, const control::Message& reply);
  static void Send(Client& client);

  const std::string folder_;
  std::mutex socket_mutex_;  // For changing it, and for other threads.
  std::optional<ControlSocket> socket_;
  std::list<Client> clients_;
  std::string last_complaint_;
  std::atomic<bool> is_stopping_{false};
  OwnThread thread_;
};

}  // namespace stint
