#include "profiler/control/control_socket.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <csignal>

#include "base/error.h"
#include "base/os/control_channel.h"

namespace stint {
namespace {

int NewSocket() { return socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0); }

[[noreturn]] void CannotListen(const std::string& path, std::string_view why) {
  throw Failure(fmt::format("cannot listen in {}: {}", path, why));
}

void MakePrivateFolder(const std::string& folder) {
  struct stat status {};
  if ((mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST) ||
      lstat(folder.c_str(), &status) != 0) {
    CannotListen(folder, ErrnoText(errno));
  }
  if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() ||
      (status.st_mode & (S_IRWXG | S_IRWXO)) != 0) {
    CannotListen(folder, "it must be a folder that this user owns and no other may enter");
  }
}

bool IsAbandoned(const std::string& path) {
  struct stat status {};
  if (lstat(path.c_str(), &status) != 0 || !S_ISSOCK(status.st_mode)) return false;
  const File probe(NewSocket(), path);
  const sockaddr_un address = control::AddressOf(path);
  return connect(probe.Descriptor(), reinterpret_cast<const sockaddr*>(&address), sizeof address) !=
             0 &&
         errno == ECONNREFUSED;
}

// A process that is killed leaves its socket's name behind.
void SweepFolder(const std::string& folder) {
  ForEachNameIn(folder, [&folder](const std::string& name) {
    pid_t pid = 0;
    std::from_chars(name.data(), name.data() + name.size(), pid);
    const std::string path = control::SocketPath(folder, pid);
    if (pid > 0 && (pid == getpid() || kill(pid, 0) != 0) && IsAbandoned(path))
      unlink(path.c_str());
  });
}

}  // namespace

ControlSocket::ControlSocket(const std::string& folder)
    : file_(NewSocket(), control::SocketPath(folder, getpid())), closed_in_child_(file_) {
  constexpr int kBacklog = 16;
  const std::string& path = file_.path();
  const sockaddr_un address = control::AddressOf(path);
  MakePrivateFolder(folder);
  SweepFolder(folder);
  const int descriptor = file_.Descriptor();
  struct stat status {};
  // The name takes its permissions from the socket.
  if (fchmod(descriptor, S_IRUSR | S_IWUSR) != 0 ||
      bind(descriptor, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      listen(descriptor, kBacklog) != 0 || lstat(path.c_str(), &status) != 0) {
    CannotListen(path, ErrnoText(errno));
  }
  inode_ = status.st_ino;
}

ControlSocket::~ControlSocket() {
  if (HasName()) unlink(file_.path().c_str());
}

bool ControlSocket::HasName() const {
  struct stat status {};
  return lstat(file_.path().c_str(), &status) == 0 && status.st_ino == inode_;
}

bool ControlSocket::IsReachable() const { return file_.IsStillOurs() && HasName(); }

std::unique_ptr<File> ControlSocket::Accept() const {
  auto client = std::make_unique<File>(
      accept4(file_.Descriptor(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK),
      "a client of stint ctl");
  return control::OwnUsersPeer(*client) ? std::move(client) : nullptr;
}

}  // namespace stint
