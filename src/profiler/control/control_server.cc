#include "profiler/control/control_server.h"

#include <poll.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <utility>
#include <vector>

#include "base/arithmetic.h"
#include "base/byte_io.h"
#include "base/clock.h"
#include "record/warn.h"

namespace stint {
namespace {

constexpr size_t kMaxClients = 8;
constexpr size_t kMaxRequestBytes = size_t{64} << 10;
constexpr int64_t kPatienceNs = 10'000'000'000;  // For a request, and again for taking the reply.
constexpr int64_t kUpkeepNs = 1'000'000'000;
constexpr int64_t kMillisecondNs = 1'000'000;

}  // namespace

ControlServer::Client::Client(std::unique_ptr<File> connection)
    : socket(std::move(connection)),
      closed_in_child(*socket),
      deadline_ns(MonotonicNs() + kPatienceNs) {}

ControlServer::ControlServer(std::string folder)
    : folder_(std::move(folder)),
      socket_(std::in_place, folder_),
      thread_("stint-control", "stint ctl no longer works: ", [this] { Run(); }) {}

ControlServer::~ControlServer() {
  is_stopping_ = true;
  const std::lock_guard lock(socket_mutex_);
  try {
    if (socket_) shutdown(socket_->file().Descriptor(), SHUT_RDWR);  // Wakes the thread.
  } catch (const Failure&) {
    // It wakes within a second anyway.
  }
}

void ControlServer::Run() {
  int64_t next_upkeep_ns = MonotonicNs() + kUpkeepNs;
  int64_t deaf_until_ns = 0;
  while (!is_stopping_) {
    // The host may have closed any of these, and reused its number.
    const auto watch = [](const File* file, int events) {
      return pollfd{file != nullptr && file->IsStillOurs() ? file->Descriptor() : -1,
                    static_cast<int16_t>(events), 0};
    };
    std::vector<pollfd> watched = {
        watch(socket_ && MonotonicNs() >= deaf_until_ns ? &socket_->file() : nullptr, POLLIN)};
    int64_t wake_ns = next_upkeep_ns;
    for (const Client& client : clients_) {
      const int events = client.stage == Client::Stage::kAsking    ? POLLIN
                         : client.stage == Client::Stage::kHearing ? POLLOUT
                                                                   : 0;
      watched.push_back(watch(client.socket.get(), events));
      wake_ns = std::min(wake_ns, client.deadline_ns);
    }
    poll(watched.data(), watched.size(),
         static_cast<int>((Elapsed(MonotonicNs(), wake_ns) + kMillisecondNs - 1) / kMillisecondNs));
    if (is_stopping_) break;

    const pollfd* result = watched.data();
    for (Client& client : clients_) Serve(client, (++result)->revents != 0);
    clients_.remove_if([](const Client& client) { return client.stage == Client::Stage::kGone; });
    try {
      if (watched.front().revents != 0) Admit();
    } catch (const Failure&) {
      deaf_until_ns = next_upkeep_ns;  // As when the host has no descriptor to spare.
    }
    if (MonotonicNs() < next_upkeep_ns) continue;
    OwnThread::ExitIfHostIsGone();
    KeepListening();
    next_upkeep_ns = MonotonicNs() + kUpkeepNs;
  }
  for (Client& client : clients_) {
    if (client.finish) Answer(client, client.finish());
  }
}

void ControlServer::KeepListening() {
  if (socket_ && socket_->IsReachable()) return;
  const std::lock_guard lock(socket_mutex_);
  try {
    socket_.emplace(folder_);
  } catch (const Failure& failure) {
    if (std::exchange(last_complaint_, failure.what()) != failure.what()) Warn(failure.what());
  }
}

void ControlServer::Admit() {
  std::unique_ptr<File> connection = socket_->Accept();
  if (!connection) return;
  // Silent clients must not keep a real one out.
  if (clients_.size() == kMaxClients) {
    const auto oldest = std::find_if(clients_.begin(), clients_.end(),
                                     [](const Client& client) { return !client.finish; });
    if (oldest == clients_.end()) return;
    clients_.erase(oldest);
  }
  clients_.emplace_back(std::move(connection));
}

void ControlServer::Serve(Client& client, bool is_ready) {
  const bool is_late = MonotonicNs() >= client.deadline_ns;
  try {
    if (client.stage == Client::Stage::kWaiting) {
      if (is_ready || is_late) Answer(client, std::exchange(client.finish, nullptr)());
    } else if (is_ready) {
      client.stage == Client::Stage::kAsking ? Receive(client) : Send(client);
    }
    if (client.stage != Client::Stage::kWaiting && MonotonicNs() >= client.deadline_ns)
      client.stage = Client::Stage::kGone;
  } catch (const std::exception&) {
    client.stage = Client::Stage::kGone;
  }
}

void ControlServer::Receive(Client& client) {
  std::array<char, 4096> buffer{};
  const ssize_t count = recv(client.socket->Descriptor(), buffer.data(), buffer.size(), 0);
  if (count <= 0) {
    if (count == 0 || errno != EAGAIN) client.stage = Client::Stage::kGone;
    return;
  }
  client.bytes.append(buffer.data(), static_cast<size_t>(count));
  std::optional<control::Message> request;
  try {
    request = control::Decode(client.bytes, kMaxRequestBytes);
  } catch (const MalformedData& fault) {
    return Answer(client, {std::string(control::kRefused), fault.what()});
  }
  if (!request) return;
  ControlOutcome outcome = RunControlCommand(*request);
  if (!outcome.finish) return Answer(client, outcome.reply);
  client.stage = Client::Stage::kWaiting;
  client.deadline_ns = SaturatingAdd(MonotonicNs(), outcome.wait_ns);
  client.finish = std::move(outcome.finish);
}

void ControlServer::Answer(Client& client, const control::Message& reply) {
  client.bytes = control::Encode(reply);
  client.stage = Client::Stage::kHearing;
  client.deadline_ns = MonotonicNs() + kPatienceNs;
  Send(client);
}

void ControlServer::Send(Client& client) {
  const std::string_view rest = std::string_view(client.bytes).substr(client.sent);
  const ssize_t count = send(client.socket->Descriptor(), rest.data(), rest.size(), MSG_NOSIGNAL);
  if (count > 0) client.sent += static_cast<size_t>(count);
  if (count < 0 ? errno != EAGAIN : client.sent == client.bytes.size())
    client.stage = Client::Stage::kGone;
}

}  // namespace stint
