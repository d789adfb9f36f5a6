// A CUDA program that knows nothing of Stint, and exits without waiting for its kernels. It is also
// built with stint::cuda linked, as linked_kernels.
//
//   unmodified_kernels [fork | reset]

#include <nvtx3/nvToolsExt.h>
#include <sys/wait.h>
#include <unistd.h>

#include <string>

#include "gpu/kernels.h"

namespace {

void LaunchTen() {
  for (int i = 0; i < 10; ++i) stint::test::LaunchEmpty(nullptr);
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  using stint::test::Check;
  const std::string play = argc > 1 ? argv[1] : "";
  nvtxMarkA("start");
  if (play == "fork") {
    if (fork() == 0) {
      LaunchTen();
      return cudaDeviceSynchronize();
    }
    int status = -1;
    wait(&status);
    if (status != 0) return 1;
  } else if (play == "reset") {
    LaunchTen();
    Check(cudaDeviceSynchronize());
    Check(cudaDeviceReset());
  }
  nvtxRangePushA("range");
  LaunchTen();
  nvtxRangePop();
  if (play == "reset") {
    Check(cudaDeviceSynchronize());
    Check(cudaDeviceReset());
  }
  return 0;
}
