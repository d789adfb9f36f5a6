// What `stint ctl` and a host share: where the socket is, and how a message is framed.
#pragma once

#include <sys/socket.h>
#include <sys/types.h>
#include <sys/un.h>

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/os/file.h"

namespace stint::control {

// A request is a command and its arguments. A reply is kDone or kRefused, and a text.
using Message = std::vector<std::string>;
inline constexpr std::string_view kDone = "done";
inline constexpr std::string_view kRefused = "refused";
// The request "recording" is answered with a .stint file. Its argument is one of these.
inline constexpr std::string_view kPrefersStatistics = "statistics";
inline constexpr std::string_view kPrefersEvents = "events";
inline constexpr std::string_view kNeedsEvents = "only-events";

std::string Encode(const Message& message);
// Nothing if more must come. Throws MalformedData, also if it would be longer than `max_bytes`.
std::optional<Message> Decode(std::string_view bytes, size_t max_bytes);

// The value of --stint_control_dir, or its default, as an absolute path.
std::string Folder(const std::string& option);
std::string SocketPath(const std::string& folder, pid_t pid);
// Throws Failure if the path is too long.
sockaddr_un AddressOf(const std::string& path);
// Nothing if the other end is another user's.
std::optional<ucred> OwnUsersPeer(const File& socket);

}  // namespace stint::control
