#include "profiler/session/own_thread.h"

#include <fmt/core.h>
#include <link.h>
#include <pthread.h>

#include <atomic>
#include <cstdlib>
#include <fstream>
#include <memory>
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

// The C library takes a thread's variables out of its stack.
size_t ThreadLocalBytes() {
  size_t bytes = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* module, size_t /*size*/, void* sum) {
        for (size_t index = 0; index < module->dlpi_phnum; ++index) {
          const auto& segment = module->dlpi_phdr[index];
          if (segment.p_type == PT_TLS) *static_cast<size_t*>(sum) += segment.p_memsz;
        }
        return 0;
      },
      &bytes);
  return bytes;
}

struct OwnTask {
  const char* name;
  const char* on_failure;
  std::function<void()> body;
};

void* RunOwnTask(void* argument) {
  const InsideStint inside;
  const std::unique_ptr<OwnTask> task(static_cast<OwnTask*>(argument));
  ++own_threads_begun;
  pthread_setname_np(pthread_self(), task->name);
  try {
    std::exchange(task->body, nullptr)();
  } catch (const std::exception& exception) {
    Warn(task->on_failure, exception.what());
  }
  ++own_threads_ended;
  return nullptr;
}

}  // namespace

OwnThread::OwnThread(const char* name, const char* on_failure, std::function<void()> body,
                     size_t stack_bytes) {
  auto task = std::make_unique<OwnTask>(OwnTask{name, on_failure, std::move(body)});
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  if (stack_bytes != 0) pthread_attr_setstacksize(&attributes, stack_bytes + ThreadLocalBytes());
  const SignalsBlocked blocked;  // The thread inherits that.
  OwnTask* const handed = task.release();
  const int error = pthread_create(&thread_, &attributes, &RunOwnTask, handed);
  pthread_attr_destroy(&attributes);
  if (error == 0) return;
  task.reset(handed);
  throw Failure(fmt::format("cannot start the thread {}: {}", name, ErrnoText(error)));
}

OwnThread::~OwnThread() {
  pthread_equal(thread_, pthread_self()) != 0 ? pthread_detach(thread_)
                                              : pthread_join(thread_, nullptr);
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
