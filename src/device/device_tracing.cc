#include "device/device_tracing.h"

#include <fmt/core.h>
#include <stint/error.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "record/warn.h"

namespace stint {
namespace {

constexpr size_t kMaxTracers = 16;
constexpr int64_t kShortestPollNs = 10'000'000;

struct Registered {
  std::string device_type;
  std::unique_ptr<DeviceTracer> tracer;
  std::string last_error;
  pid_t running_in = 0;  // Another process's id, if it was running when that one forked.
};

// Never destroyed: a device's runtime may call its tracer until the process ends.
std::deque<Registered>& Tracers() {
  static auto* const kTracers = new std::deque<Registered>;
  return *kTracers;
}

// `stint run` adds CUDA's tracer when CUDA starts, which may be only in the process's children.
bool IsUnderStintRun() {
  const char* const injection = secure_getenv("CUDA_INJECTION64_PATH");
  return injection != nullptr && std::strstr(injection, "libstint_inject") != nullptr;
}

// Forked children leave the warning to it.
std::atomic<pid_t> first_to_want_tracers{0};

// Another vendor's code must not end the host.
template <typename Call>
void Shield(Call call) noexcept {
  try {
    call();
  } catch (const std::exception& exception) {
    Warn("a device tracer failed: ", exception.what());
  }
}

std::string TitleOf(const std::string& device_type) {
  return device_type == kCuda ? "GPU" : device_type;
}

// A tracer reports a failure on one of the host's threads, which must not wait for the log.
void WarnOfFailure(Feed& feed) {
  const std::string why = feed.TakeFailure();
  if (!why.empty())
    Warn(fmt::format("{} data is incomplete: {}", TitleOf(feed.device_type()), why));
}

}  // namespace

void AddDeviceTracer(const std::string& device_type, std::unique_ptr<DeviceTracer> tracer) {
  const auto refuse = [&](ErrorCode code, const char* why) {
    throw Error(
        code, fmt::format("cannot register a tracer for device type \"{}\": {}", device_type, why));
  };
  std::deque<Registered>& tracers = Tracers();
  if (!tracer) refuse(ErrorCode::kInvalidArgument, "it is null");
  if (std::any_of(tracers.begin(), tracers.end(),
                  [&](const Registered& each) { return each.device_type == device_type; })) {
    refuse(ErrorCode::kAlreadyExists, "it has one");
  }
  if (tracers.size() == kMaxTracers) refuse(ErrorCode::kPreconditionNotMet, "there are too many");
  tracers.push_back({device_type, std::move(tracer), {}, 0});
}

DeviceTracing::DeviceTracing(Recorder& recorder, bool uses_tracers)
    : recorder_(recorder),
      uses_tracers_(uses_tracers),
      timers_(std::make_shared<Timers>(recorder)) {
  recorder.timers = timers_;
  if (uses_tracers && first_to_want_tracers == 0) first_to_want_tracers = getpid();
}

void DeviceTracing::StartTracers() {
  const std::lock_guard lock(mutex_);
  for (; uses_tracers_ && tried_ < Tracers().size(); ++tried_) {
    Registered& each = Tracers()[tried_];
    const bool is_parents = each.running_in != 0 && each.running_in != getpid();
    if (is_parents && !each.tracer->RestartsAfterFork()) continue;
    // CUDA's ids stay as they are, for people who compare them with other tools'.
    const auto number = static_cast<uint32_t>(each.device_type == kCuda ? 0 : tried_ + 1);
    Shield([&] {
      auto feed = std::make_unique<Feed>(recorder_, each.device_type, number,
                                         recorder_.budget().tracer_bytes / Tracers().size());
      const Status status = each.tracer->Start(*feed);
      if (status.ok()) {
        running_.push_back({each.tracer.get(), &each.running_in, std::move(feed)});
        each.running_in = getpid();
      }
      if (std::exchange(each.last_error, status.message()) != status.message() && !status.ok()) {
        Warn(fmt::format("no {} data: {}", TitleOf(each.device_type), status.message()));
      }
    });
  }
}

void DeviceTracing::Poll() {
  if (next_poll_ns_ == 0) recorder_.workspace().collector_thread = static_cast<uint32_t>(gettid());
  if (MonotonicNs() < next_poll_ns_) return timers_->Collect();
  Flush();
  next_poll_ns_ = MonotonicNs() + kShortestPollNs;
}

void DeviceTracing::Flush() {
  timers_->Collect();
  const std::lock_guard lock(mutex_);
  for (const Running& each : running_) {
    Shield([&] {
      each.tracer->Flush();
      WarnOfFailure(*each.feed);
    });
    each.feed->ReleaseWaiting(/*is_last=*/false);
  }
}

// Tracers go first, or they would record the launches made while timers are waited for.
void DeviceTracing::Stop() noexcept {
  const std::lock_guard lock(mutex_);
  for (const Running& each : running_) {
    Shield([&] {
      each.tracer->Stop();
      WarnOfFailure(*each.feed);
    });
    *each.running_in = 0;
    each.feed->ReleaseWaiting(/*is_last=*/true);
  }
  running_.clear();
  Shield([this] { timers_->Stop(); });
}

void DeviceTracing::WarnIfNoTracer() const {
  static bool has_warned = false;
  if (!uses_tracers_ || first_to_want_tracers != getpid() || IsUnderStintRun()) return;
  if (Tracers().empty() && !std::exchange(has_warned, true)) {
    Warn(
        "no GPU data: the program has no device tracer. It gets one by linking stint::cuda, or by "
        "using CUDA under `stint run`.");
  }
}

}  // namespace stint
