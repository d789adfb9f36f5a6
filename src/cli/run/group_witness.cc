#include "cli/run/group_witness.h"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

namespace stint {
namespace {

// It ends when the other side closes, however that process ends.
[[noreturn]] void Answer(int socket) {
  prctl(PR_SET_NAME, "signal-witness");    // So that `pkill stint` passes it by.
  const timespec patience{0, 20'000'000};  // For a supervisor that signals one process at a time.
  for (int number = 0; read(socket, &number, sizeof number) > 0;) {
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    const bool has_received = sigtimedwait(&only, nullptr, &patience) == number;
    if (send(socket, &has_received, sizeof has_received, MSG_NOSIGNAL) < 0) break;
  }
  _exit(0);
}

}  // namespace

GroupWitness::GroupWitness() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) return;
  process_ = fork();
  close(ends[process_ == 0 ? 0 : 1]);
  if (process_ == 0) Answer(ends[1]);
  socket_ = ends[0];
}

GroupWitness::~GroupWitness() {
  if (socket_ >= 0) close(socket_);
  if (process_ <= 0) return;
  kill(process_, SIGKILL);
  waitpid(process_, nullptr, 0);
}

bool GroupWitness::HasAlsoReceived(int signal_number) const {
  bool has_received = false;
  return socket_ >= 0 && send(socket_, &signal_number, sizeof signal_number, MSG_NOSIGNAL) > 0 &&
         read(socket_, &has_received, sizeof has_received) > 0 && has_received;
}

}  // namespace stint
