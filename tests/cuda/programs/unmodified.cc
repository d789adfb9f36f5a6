// A program that knows nothing of Stint, and uses every form of NVTX's calls.
//
//   unmodified [STATUS | gpu [fork | outlive | driver] | wait]

#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>

#include "cuda/fakes/fake_cupti.h"

namespace {

namespace cupti = stint::test::fake_cupti;

void UseNvtx() {
  nvtxNameOsThreadA(gettid(), "named by NVTX");
  auto* const domain = nvtxDomainCreateA("lib");
  nvtxEventAttributes_t event{};
  event.version = NVTX_VERSION;
  event.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE;
  event.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
  event.message.registered = nvtxDomainRegisterStringA(domain, "registered");
  event.payloadType = NVTX_PAYLOAD_TYPE_INT64;
  event.payload.llValue = -7;

  std::printf("%d", nvtxRangePushA("outer"));
  for (int i = 0; i < 3; ++i) {
    std::printf("%d", nvtxRangePushW(L"wide \u00e9\u4e16\U0001F600"));
    nvtxRangePop();
  }
  nvtxDomainRangePushEx(domain, &event);
  nvtxMarkA("mark");
  nvtxRangePop();
  nvtxDomainRangePop(domain);
  std::printf("%d\n", nvtxRangePop());

  const nvtxRangeId_t range = nvtxRangeStartA("across threads");
  std::thread([range] { nvtxRangeEnd(range); }).join();
  nvtxRangeEnd(range);
}

void Launch(CUpti_ActivityKind api = CUPTI_ACTIVITY_KIND_RUNTIME) {
  nvtxRangePushA("launcher");
  usleep(100);
  cupti::LaunchNow("kernel", 1234, api);
  usleep(100);
  nvtxRangePop();
}

// The parent never uses CUDA, and that is the first thing that its child does.
void ForkWorker() {
  nvtxMarkA("parent");
  if (fork() != 0) {
    wait(nullptr);
    return;
  }
  cupti::StartCuda();
  cupti::LaunchNow("first act", 500);
  Launch();
}

// A thread forks. In the child it starts CUDA and ends, and then another thread launches.
void OutliveFirstThread() {
  if (fork() != 0) {
    wait(nullptr);
    return;
  }
  cupti::StartCuda();
  std::thread([first = pthread_self()] {
    pthread_join(first, nullptr);
    Launch();
    std::exit(0);  // NOLINT(concurrency-mt-unsafe)
  }).detach();
}

void UseGpu(const std::string& how) {
  cupti::Install();
  if (how == "fork") return ForkWorker();
  if (how == "outlive") return std::thread(&OutliveFirstThread).join();
  cupti::StartCuda();
  cupti::ShutDownAtExit();
  Launch(how == "driver" ? CUPTI_ACTIVITY_KIND_DRIVER : CUPTI_ACTIVITY_KIND_RUNTIME);
}

}  // namespace

int main(int argc, char** argv) {
  const std::string argument = argc > 1 ? argv[1] : "0";
  argument == "gpu" ? UseGpu(argc > 2 ? argv[2] : "") : UseNvtx();
  if (argument == "wait") {
    std::fflush(stdout);
    pause();
  }
  return static_cast<int>(std::strtol(argument.c_str(), nullptr, 10));
}
