#include "stint/mpi.h"

#include <algorithm>
#include <array>
#include <exception>
#include <limits>
#include <memory>
#include <thread>

#include "analysis/ranks/peers.h"
#include "base/error.h"
#include "profiler/job_calls.h"

// The checker knows only MPI_Wait, which has no time limit.
// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker)

namespace stint::mpi {
namespace {

constexpr int kMessageTag = 0;
constexpr int kEveryRank = -1;

void CheckMpi(int code, const char* call) {
  if (code == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING + 1> text{};
  int length = 0;
  MPI_Error_string(code, text.data(), &length);
  throw Failure(std::string(call) + " failed: " + text.data());
}

// Below MPI_THREAD_SERIALIZED a library may keep its state without locks, or in one thread.
void CheckThread() {
  int level = MPI_THREAD_SINGLE;
  int is_main = 0;
  CheckMpi(MPI_Query_thread(&level), "MPI_Query_thread");
  CheckMpi(MPI_Is_thread_main(&is_main), "MPI_Is_thread_main");
  if (is_main == 0 && level < MPI_THREAD_SERIALIZED) {
    throw Failure("only the thread that initialised MPI may call it below MPI_THREAD_SERIALIZED");
  }
}

// MPI itself would abort the process on any of these mistakes.
void CheckUsable(MPI_Comm communicator) {
  int has_begun = 0;
  int has_ended = 0;
  MPI_Initialized(&has_begun);
  MPI_Finalized(&has_ended);
  if (has_begun == 0) throw Failure("MPI_Init has not been called");
  if (has_ended != 0) throw Failure("MPI_Finalize has been called");
  CheckThread();
  if (communicator == MPI_COMM_NULL) throw Failure("the communicator is MPI_COMM_NULL");
  int is_inter = 0;
  CheckMpi(MPI_Comm_test_inter(communicator, &is_inter), "MPI_Comm_test_inter");
  if (is_inter != 0) throw Failure("the communicator is an intercommunicator");
}

// While it lives, errors on the communicator are returned. A duplicate inherits that.
class ErrorsReturned {
 public:
  explicit ErrorsReturned(MPI_Comm communicator) : communicator_(communicator) {
    CheckMpi(MPI_Comm_get_errhandler(communicator, &hosts_), "MPI_Comm_get_errhandler");
    MPI_Comm_set_errhandler(communicator, MPI_ERRORS_RETURN);
  }
  ~ErrorsReturned() {
    MPI_Comm_set_errhandler(communicator_, hosts_);
    MPI_Errhandler_free(&hosts_);
  }
  ErrorsReturned(const ErrorsReturned&) = delete;
  ErrorsReturned& operator=(const ErrorsReturned&) = delete;

 private:
  MPI_Comm communicator_;
  MPI_Errhandler hosts_ = MPI_ERRHANDLER_NULL;
};

// Peers on a duplicate of a communicator. Errors throw, and never reach the host's MPI handler.
class MpiPeers final : public Peers {
 public:
  // Collective.
  MpiPeers(MPI_Comm communicator, std::chrono::milliseconds timeout) : timeout_(timeout) {
    CheckUsable(communicator);
    const ErrorsReturned errors_returned(communicator);
    CheckMpi(MPI_Comm_rank(communicator, &rank_), "MPI_Comm_rank");
    CheckMpi(MPI_Comm_size(communicator, &size_), "MPI_Comm_size");
    auto duplicate = std::make_unique<MPI_Comm>(MPI_COMM_NULL);
    MPI_Request request = MPI_REQUEST_NULL;
    CheckMpi(MPI_Comm_idup(communicator, duplicate.get(), &request), "MPI_Comm_idup");
    Complete(request, duplicate, kEveryRank);
    own_ = *duplicate;
  }
  ~MpiPeers() override { MPI_Comm_free(&own_); }
  MpiPeers(const MpiPeers&) = delete;
  MpiPeers& operator=(const MpiPeers&) = delete;

  uint32_t rank() const override { return static_cast<uint32_t>(rank_); }
  uint32_t size() const override { return static_cast<uint32_t>(size_); }

  void Send(uint32_t to, std::string_view message) override {
    if (message.size() > std::numeric_limits<int>::max()) throw Failure("a message is over 2 GiB");
    auto copy = std::make_unique<std::string>(message);
    const auto peer = static_cast<int>(to);
    MPI_Request request = MPI_REQUEST_NULL;
    CheckMpi(MPI_Isend(copy->data(), static_cast<int>(copy->size()), MPI_BYTE, peer, kMessageTag,
                       own_, &request),
             "MPI_Isend");
    Complete(request, copy, peer);
  }

  std::string Receive(uint32_t from) override {
    const auto peer = static_cast<int>(from);
    MPI_Status status;
    Await(
        [&] {
          int has_come = 0;
          CheckMpi(MPI_Iprobe(peer, kMessageTag, own_, &has_come, &status), "MPI_Iprobe");
          return has_come != 0;
        },
        peer);
    int size = 0;
    CheckMpi(MPI_Get_count(&status, MPI_BYTE, &size), "MPI_Get_count");
    auto message = std::make_unique<std::string>(static_cast<size_t>(size), '\0');
    MPI_Request request = MPI_REQUEST_NULL;
    CheckMpi(MPI_Irecv(message->data(), size, MPI_BYTE, peer, kMessageTag, own_, &request),
             "MPI_Irecv");
    Complete(request, message, peer);
    return std::move(*message);
  }

 private:
  // MPI's own waits have no time limit, so this polls: without pause while a prompt reply may still
  // come, and after that between naps.
  template <typename Test>
  void Await(Test is_done, int peer) const {
    using std::chrono::microseconds;
    const auto start = std::chrono::steady_clock::now();
    while (!is_done()) {
      const auto waited =
          std::chrono::duration_cast<microseconds>(std::chrono::steady_clock::now() - start);
      if (std::chrono::duration_cast<std::chrono::milliseconds>(waited) >= timeout_) {
        throw Failure((peer == kEveryRank ? "not every rank made the call"
                                          : "rank " + std::to_string(peer) + " did not answer") +
                      " within " + std::to_string(timeout_.count()) + " ms");
      }
      // A nap is shorter than a spin, so two ranks do not keep finding each other asleep.
      if (waited > microseconds(500)) std::this_thread::sleep_for(microseconds(100));
    }
  }

  template <typename Buffer>
  void Complete(MPI_Request request, std::unique_ptr<Buffer>& buffer, int peer) const {
    Buffer* const lent = buffer.release();  // If the request is given up, MPI may still use it.
    Await(
        [&request] {
          int is_done = 0;
          CheckMpi(MPI_Test(&request, &is_done, MPI_STATUS_IGNORE), "MPI_Test");
          return is_done != 0;
        },
        peer);
    buffer.reset(lent);
  }

  std::chrono::milliseconds timeout_;
  MPI_Comm own_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 0;
};

}  // namespace

ClockOffset AlignClocks(MPI_Comm communicator, std::chrono::milliseconds timeout) {
  ClockOffset offset;
  try {
    MpiPeers peers(communicator, timeout);
    const auto [alignment, drift_ppm] = detail::AlignOwnClock(peers);
    offset.offset_ns = WrappingSubtract(alignment.last.own_ns, alignment.last.reference_ns);
    offset.error_ns = alignment.error_ns;
    offset.drift_ppm = drift_ppm;
  } catch (const std::exception& exception) {
    offset.status = Status(std::string("cannot align the clocks: ") + exception.what());
  }
  return offset;
}

JobReport Reduce(const Profile& own, const ReportOptions& options, MPI_Comm communicator,
                 std::chrono::milliseconds timeout) {
  JobReport report;
  try {
    MpiPeers peers(communicator, timeout);
    std::optional<detail::ReducedJob> job = detail::ReduceProfiles(peers, own, options);
    if (!job) return report;
    report.text = std::move(job->report);
    report.total = job->total;
    if (job->straggler) {
      report.straggler = static_cast<int>(job->straggler->rank);
      report.straggler_scope = job->straggler->scope;
    }
  } catch (const std::exception& exception) {
    report.status = Status(std::string("cannot reduce the profiles: ") + exception.what());
  }
  return report;
}

}  // namespace stint::mpi

// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)
