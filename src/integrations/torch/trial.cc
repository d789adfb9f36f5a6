#include "integrations/torch/trial.h"

#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <optional>
#include <string_view>

#include "base/clock.h"
#include "base/error.h"

namespace stint::libtorch {
namespace {

// Only the copy of the process writes to this.
struct {
  const LibtorchCalls* calls;
  int begins, ends, deletions, surprises;
} trial;

struct TrialContext final : CallContext {
  ~TrialContext() override { ++trial.deletions; }
};

std::unique_ptr<CallContext> BeginTrialCall(const Call& call) {
  const bool is_expected = trial.calls->name_of(call) == std::string_view(kTrialOperator) &&
                           !trial.calls->is_async(call);
  ++(is_expected ? trial.begins : trial.surprises);
  return std::make_unique<TrialContext>();
}

void EndTrialCall(const Call& /*call*/, CallContext* context) {
  ++(dynamic_cast<TrialContext*>(context) != nullptr ? trial.ends : trial.surprises);
}

bool BehavesAsExpected(const LibtorchCalls& calls) noexcept {
  trial.calls = &calls;
  const auto run_makes = [&calls](int count) {
    calls.run_trial_operator();
    return trial.begins == count && trial.ends == count && trial.deletions == count &&
           trial.surprises == 0;
  };
  calls.add_callback({&BeginTrialCall, &EndTrialCall, kBlockKinds | kBackwardKinds});
  const uint64_t handle = calls.add_callback({&BeginTrialCall, &EndTrialCall, kOperatorKinds});
  if (!run_makes(1)) return false;
  calls.disable_callback(handle);
  if (!run_makes(1)) return false;
  calls.reenable_callback(handle);
  return run_makes(2);
}

// A crash here must run no handler, print nothing and leave no core. The raw calls pass by Stint's
// own hooks, which would take this process for the recorded one.
void BeTheCopy(const LibtorchCalls& calls) {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
  const std::array<uint64_t, 4> default_action{};  // abort() unblocks its signal.
  syscall(SYS_rt_sigaction, SIGABRT, default_action.data(), nullptr, sizeof(uint64_t));
  prctl(PR_SET_DUMPABLE, 0);
  close(STDERR_FILENO);
  syscall(SYS_exit_group, BehavesAsExpected(calls) ? 0 : 1);
}

// The copy's status, or nothing if it hung. Unlike fork(), a bare clone runs none of the host's
// fork handlers and sends it no SIGCHLD.
std::optional<int> RunCopy(const LibtorchCalls& calls) {
  constexpr int64_t kPatienceNs = 3'000'000'000;
  const auto copy = static_cast<pid_t>(syscall(SYS_clone, 0, nullptr, nullptr, nullptr, nullptr));
  if (copy < 0) throw Failure("cannot start a process to test libtorch in: " + ErrnoText(errno));
  if (copy == 0) BeTheCopy(calls);
  for (const int64_t start_ns = MonotonicNs(); MonotonicNs() - start_ns < kPatienceNs;
       usleep(500)) {
    if (int status = 0; waitpid(copy, &status, WNOHANG | __WALL) == copy) return status;
  }
  kill(copy, SIGKILL);
  waitpid(copy, nullptr, __WALL);
  return std::nullopt;
}

}  // namespace

void TryInCopyOfProcess(const LibtorchCalls& calls) {
  // A copy also hangs if another thread held a lock, such as malloc's, just as it was made.
  std::optional<int> status;
  for (int attempt = 0; attempt < 3 && !status; ++attempt) status = RunCopy(calls);
  if (status == 0) return;
  const char* const outcome = !status                ? "hung"
                              : WIFSIGNALED(*status) ? "crashed"
                                                     : "saw the wrong calls";
  throw Failure(std::string("a test of this libtorch, in a separate process, ") + outcome);
}

}  // namespace stint::libtorch
