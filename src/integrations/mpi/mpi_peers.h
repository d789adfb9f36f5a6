#pragma once

#include <mpi.h>

#include <chrono>
#include <memory>

#include "analysis/ranks/peers.h"

namespace stint {

// Peers on a duplicate of a communicator. Errors throw, and never reach the host's MPI handler.
class MpiPeers final : public Peers {
 public:
  // Collective.
  MpiPeers(MPI_Comm communicator, std::chrono::milliseconds timeout);
  ~MpiPeers() override;
  MpiPeers(const MpiPeers&) = delete;
  MpiPeers& operator=(const MpiPeers&) = delete;

  uint32_t rank() const override { return static_cast<uint32_t>(rank_); }
  uint32_t size() const override { return static_cast<uint32_t>(size_); }
  void Send(uint32_t to, std::string_view message) override;
  std::string Receive(uint32_t from) override;

 private:
  template <typename Test>
  void Await(Test is_done, int peer) const;
  template <typename Buffer>
  void Complete(MPI_Request request, std::unique_ptr<Buffer>& buffer, int peer) const;

  std::chrono::milliseconds timeout_;
  MPI_Comm own_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 0;
};

}  // namespace stint
