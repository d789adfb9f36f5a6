#include "base/os/control_channel.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdint>
#include <filesystem>

#include "base/byte_io.h"

namespace stint::control {
namespace {

// The last byte is the version. The size of the rest follows, in 64 bits, and then strings.
constexpr std::string_view kGreeting{"stintctl\x01", 9};

}  // namespace

std::string Encode(const Message& message) {
  ByteWriter words;
  for (const std::string& word : message) words.String(word);
  const uint64_t size = words.size();
  return std::string(kGreeting)
      .append(reinterpret_cast<const char*>(&size), sizeof size)
      .append(words.view());
}

std::optional<Message> Decode(std::string_view bytes, size_t max_bytes) {
  if (bytes.substr(0, kGreeting.size()) != kGreeting.substr(0, bytes.size())) {
    throw MalformedData("the message is garbled, or from another version of Stint");
  }
  if (bytes.size() < kGreeting.size() + sizeof(uint64_t)) return std::nullopt;
  ByteReader reader(bytes.substr(kGreeting.size()));
  const auto size = reader.Fixed<uint64_t>();
  if (size == 0 || size > max_bytes) throw MalformedData("the message is empty or too long");
  if (reader.remaining() < size) return std::nullopt;
  Message message;
  for (ByteReader words(reader.Bytes(size)); !words.empty();) message.emplace_back(words.String());
  return message;
}

// Not from TMPDIR or XDG_RUNTIME_DIR, which a service and its operator's shell seldom share.
std::string Folder(const std::string& option) {
  std::error_code error;
  return option.empty() ? fmt::format("/tmp/stint-{}", geteuid())
                        : std::filesystem::absolute(option, error).string();
}

std::string SocketPath(const std::string& folder, pid_t pid) {
  return fmt::format("{}/{}.sock", folder, pid);
}

sockaddr_un AddressOf(const std::string& path) {
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  if (path.size() >= sizeof address.sun_path) {
    throw Failure(fmt::format("the socket's path, {}, is longer than {} bytes", path,
                              sizeof address.sun_path - 1));
  }
  path.copy(address.sun_path, path.size());
  return address;
}

std::optional<ucred> OwnUsersPeer(const File& socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(socket.Descriptor(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 ||
      peer.uid != geteuid()) {
    return std::nullopt;
  }
  return peer;
}

}  // namespace stint::control
