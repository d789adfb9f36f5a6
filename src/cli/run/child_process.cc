#include "cli/run/child_process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "base/error.h"
#include "cli/run/group_witness.h"

namespace stint {
namespace {

// The signals to pass on. Those that stop a job, such as Ctrl-Z, are not among them, so that the
// shell sees this process stop too.
sigset_t SignalsToPassOn() {
  sigset_t signals;
  sigfillset(&signals);
  for (const int number : {SIGTSTP, SIGTTIN, SIGTTOU}) sigdelset(&signals, number);
  return signals;
}

// Returns the child's id. The pipe closes at exec, or else carries the reason.
pid_t Spawn(const std::vector<std::string>& command, const sigset_t& mask, bool ignores_children) {
  std::vector<char*> argv;
  argv.reserve(command.size() + 1);
  for (const std::string& word : command) argv.push_back(const_cast<char*>(word.c_str()));
  argv.push_back(nullptr);

  std::array<int, 2> pipe_ends{};
  const pid_t child = pipe2(pipe_ends.data(), O_CLOEXEC) == 0 ? fork() : -1;
  int error = child < 0 ? errno : 0;
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);  // The one signal that cannot be passed on.
    if (ignores_children) std::signal(SIGCHLD, SIG_IGN);
    pthread_sigmask(SIG_SETMASK, &mask, nullptr);
    execvp(argv[0], argv.data());
    error = errno;
    _exit(write(pipe_ends[1], &error, sizeof error) < 0 ? 2 : 1);
  }
  if (child > 0) {
    close(pipe_ends[1]);
    if (read(pipe_ends[0], &error, sizeof error) > 0) waitpid(child, nullptr, 0);
    close(pipe_ends[0]);
  }
  if (error == 0) return child;
  throw CannotRun{"cannot run " + command[0] + ": " + ErrnoText(error),
                  error == ENOENT ? 127 : 126};
}

// What is sent to the whole group, as by the terminal, the child gets by itself.
int AwaitAndPassOn(pid_t child, const sigset_t& signals) {
  const GroupWitness witness;
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    siginfo_t info{};
    const int number = sigwaitinfo(&signals, &info);
    if (number <= 0 || number == SIGCHLD) continue;
    const bool has_it = witness.HasAlsoReceived(number) && getpgid(child) == getpgrp();
    if (!has_it && info.si_pid != child) kill(child, number);
  }
  return status;
}

}  // namespace

int RunChild(const std::vector<std::string>& command) {
  const sigset_t signals = SignalsToPassOn();
  sigset_t before;
  pthread_sigmask(SIG_BLOCK, &signals, &before);
  const bool ignores_children = std::signal(SIGCHLD, SIG_DFL) == SIG_IGN;
  const pid_t child = Spawn(command, before, ignores_children);
  const int status = AwaitAndPassOn(child, signals);
  // The Ctrl-C that ended the child must not cost the report.
  for (const timespec now{}; sigtimedwait(&signals, nullptr, &now) > 0;) {
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return status;
}

void ExitAs(int wait_status) {
  if (!WIFSIGNALED(wait_status)) std::_Exit(WEXITSTATUS(wait_status));
  const int number = WTERMSIG(wait_status);
  prctl(PR_SET_DUMPABLE, 0);  // A core of this process would replace the child's.
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, number);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  std::signal(number, SIG_DFL);
  std::raise(number);
  std::_Exit(128 + number);
}

}  // namespace stint
