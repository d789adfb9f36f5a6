#include "cli/commands/ctl.h"

#include <fmt/core.h>
#include <sys/time.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <filesystem>

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/os/control_channel.h"
#include "base/os/output_path.h"
#include "base/text/units.h"
#include "cli/output/console.h"

namespace stint {
namespace {

int64_t DurationOf(const std::string& text) {
  const std::optional<int64_t> ns = ParseDuration(text);
  if (!ns)
    throw Failure(fmt::format(
        "\"{}\" is not a time: it must be a number with ns, us, ms, s, min or h", text));
  return *ns;
}

// A relative path would be taken from the program's working directory, and not from the user's.
std::string WithAbsolutePath(const std::string& setting) {
  const size_t value = setting.find('=') + 1;
  const std::string name = setting.substr(0, value);
  const bool is_path = name == "output=" || name == "ring_file=" || name == "dump_output=";
  return is_path ? name + AbsolutePattern(setting.substr(value)) : setting;
}

control::Message MessageOf(const ControlRequest& request) {
  control::Message message = {request.command};
  if (request.command == "capture") message.push_back(request.duration);
  if (!request.output.empty()) {
    const std::string path = std::filesystem::absolute(request.output);
    message.push_back(request.command == "dump" ? path : "output=" + EscapePattern(path));
  }
  for (const std::string& setting : request.settings) message.push_back(WithAbsolutePath(setting));
  return message;
}

std::string SocketOf(const ControlRequest& request) {
  const char* const variable = std::getenv("STINT_CONTROL_DIR");  // NOLINT(concurrency-mt-unsafe)
  const std::string folder =
      request.folder.empty() && variable != nullptr ? variable : request.folder;
  return control::SocketPath(control::Folder(folder), request.pid);
}

void Connect(const File& connection, pid_t pid, int64_t timeout_ns) {
  const int descriptor = connection.Descriptor();
  const timeval timeout{timeout_ns / 1'000'000'000,
                        std::max<int64_t>(timeout_ns % 1'000'000'000 / 1000, 1)};
  for (const int option : {SO_SNDTIMEO, SO_RCVTIMEO})
    setsockopt(descriptor, SOL_SOCKET, option, &timeout, sizeof timeout);
  const sockaddr_un address = control::AddressOf(connection.path());
  if (connect(descriptor, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    const std::string cause = ErrnoText(errno);
    if (kill(pid, 0) != 0 && errno == ESRCH)
      throw Failure(fmt::format("there is no process {}", pid));
    throw Failure(
        fmt::format("process {} does not listen at {}: {}. It must have --stint_control, the same "
                    "user and the same --stint_control_dir",
                    pid, connection.path(), cause));
  }
  if (!control::OwnUsersPeer(connection))
    throw Failure(fmt::format("process {} is another user's", pid));
}

control::Message AwaitReply(const File& connection, pid_t pid) {
  std::string bytes;
  for (std::array<char, 65536> buffer{};;) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(recv(connection.Descriptor(), buffer.data(), buffer.size(), 0));
    if (count < 0 && errno == EAGAIN) {
      throw Failure(fmt::format(
          "process {} has not answered in time. It may be stopped, and may yet obey", pid));
    }
    if (count <= 0) throw Failure(fmt::format("process {} went away without an answer", pid));
    bytes.append(buffer.data(), static_cast<size_t>(count));
    if (std::optional<control::Message> reply = control::Decode(bytes, std::string::npos))
      return *reply;
  }
}

std::string Ask(const ControlRequest& request, const control::Message& message) {
  const int64_t wait_ns = request.command == "capture" ? DurationOf(request.duration) : 0;
  const File connection(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), SocketOf(request));
  Connect(connection, request.pid, SaturatingAdd(DurationOf(request.timeout), wait_ns));
  // A failed write is ignored: the program's refusal, or its silence, makes a better message.
  WriteToDescriptor(connection.Descriptor(), control::Encode(message));
  control::Message reply = AwaitReply(connection, request.pid);
  if (reply.front() != control::kDone)
    throw Failure(fmt::format("process {}: {}", request.pid, reply.back()));
  return std::move(reply.back());
}

// Asking for no more than the report needs spares the program work.
std::string_view NeedOf(const ReportRequest& report) {
  if (report.slowest != 0 || report.narrowing.selects_times()) return control::kNeedsEvents;
  return report.is_html || report.lists_calls() || report.narrowing.reads_arguments()
             ? control::kPrefersEvents
             : control::kPrefersStatistics;
}

void AskWhy(const ControlRequest& request) {
  std::vector<std::string> report = {"stint", "ctl", std::to_string(request.pid)};
  if (!request.folder.empty()) report.insert(report.end(), {"--dir", request.folder});
  report.emplace_back("report");
  std::string recording = Ask(request, {"recording", std::string(control::kNeedsEvents)});
  PrintWhy({InputFile::OfBytes(std::move(recording), fmt::format("process {}", request.pid))},
           {report}, request.why);
}

}  // namespace

void RunControl(const ControlRequest& request) {
  if (request.command == "why") return AskWhy(request);
  if (request.command != "report" && request.command != "threads") {
    return StandardOutput().Write(Ask(request, MessageOf(request)));
  }
  ReportRequest report = request.report;
  if (request.command == "threads") report.options.view = ReportView::kThreads;
  std::string recording = Ask(request, {"recording", std::string(NeedOf(report))});
  PrintReport({InputFile::OfBytes(std::move(recording), fmt::format("process {}", request.pid))},
              report);
}

}  // namespace stint
