#include "profiler/session/own_thread.h"

#include <fmt/core.h>
#include <pthread.h>

#include <atomic>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <string>
#include <utility>

#include "base/error.h"
#include "base/os/signals_blocked.h"
#include "record/warn.h"
#include "record/write/thread_state.h"

namespace stint {
namespace {

// Each thread counts itself, so the difference is never more than there are.
std::atomic<uint64_t> own_threads_begun{0};
std::atomic<uint64_t> own_threads_ended{0};
std::atomic<bool> is_exiting_for_host{false};

// Those beside the main thread, if that has exited; otherwise 0.
uint64_t ThreadsAfterMain() {
  std::string stat;
  std::getline(std::ifstream("/proc/self/stat"), stat);
  const size_t after_name = stat.rfind(") Z ");
  if (after_name == std::string::npos || after_name != stat.rfind(')')) return 0;
  constexpr int kFieldsToThreadCount = 18;
  std::istringstream fields(stat.substr(after_name + 1));
  std::string field;
  for (int i = 0; i < kFieldsToThreadCount; ++i) fields >> field;
  return std::stoull(field) - 1;
}

}  // namespace

OwnThread::OwnThread(const char* name, const char* on_failure, std::function<void()> body) {
  const SignalsBlocked blocked;  // The thread inherits that.
  try {
    thread_ = std::thread([name, on_failure, body = std::move(body)]() mutable {
      const InsideStint inside;
      ++own_threads_begun;
      pthread_setname_np(pthread_self(), name);
      try {
        std::exchange(body, nullptr)();
      } catch (const std::exception& exception) {
        Warn(on_failure, exception.what());
      }
      ++own_threads_ended;
    });
  } catch (const std::exception& exception) {
    throw Failure(fmt::format("cannot start the thread {}: {}", name, exception.what()));
  }
}

OwnThread::~OwnThread() {
  thread_.get_id() == std::this_thread::get_id() ? thread_.detach() : thread_.join();
}

void OwnThread::ExitIfHostIsGone() {
  const uint64_t begun = own_threads_begun;
  const uint64_t ended = own_threads_ended;
  if (ThreadsAfterMain() != begun - ended || own_threads_ended != ended ||
      own_threads_begun != begun || is_exiting_for_host.exchange(true))
    return;
  std::exit(0);  // NOLINT(concurrency-mt-unsafe): no thread of the host's is left.
}

bool OwnThread::IsExitingForHost() { return is_exiting_for_host; }

void OwnThread::ForgetAllAfterFork() { own_threads_ended = own_threads_begun.load(); }

}  // namespace stint
