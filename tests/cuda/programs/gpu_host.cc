// A host that links stint::cuda, over the stand-in for CUPTI.
//
//   gpu_host launch | workers | late-fork | refused
//   gpu_host held | cuda-12 [LIBTORCH]

#include <dlfcn.h>
#include <stint/device_tracer.h>
#include <stint/profiler.h>
#include <stint/record_event.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <iostream>
#include <map>
#include <string>

#include "cuda/fakes/fake_cupti.h"

// With this the process looks like Python.
extern "C" STINT_EXPORT int Py_IsInitialized() {
  return 1;
}  // NOLINT(readability-identifier-naming)

// NOLINTBEGIN(concurrency-mt-unsafe)

namespace {

namespace cupti = stint::test::fake_cupti;

const char* libtorch = nullptr;

void ImportTorch() {
  if (libtorch == nullptr || dlopen(libtorch, RTLD_NOW) != nullptr) return;
  std::cerr << dlerror();
  std::exit(1);
}

void StartTracing() {
  stint::Options options;
  options.gpu = true;
  if (!stint::Start(options).ok()) std::exit(1);
}

void Launch(const char* kernel) {
  cupti::StartCuda();
  cupti::LaunchNow(kernel, 500);
}

void InChild(void (*work)()) {
  if (fork() == 0) {
    work();
    std::exit(0);
  }
  int status = -1;
  wait(&status);
  if (status != 0) std::exit(1);
}

void Workers() {
  InChild([] { Launch("cuda first"); });
  InChild([] {
    STINT_SCOPE("child");
    Launch("scope first");
  });
  InChild([] {});
  Launch("parent's");
}

struct OtherTracer : stint::DeviceTracer {
  stint::Status Start(stint::DeviceTraceWriter& /*writer*/) override {
    std::cout << "started;" << std::flush;
    return {};
  }
  void Flush() override {}
  void Stop() override {}
};

void LateFork() {
  stint::RegisterDeviceTracer("npu", std::make_unique<OtherTracer>());
  Launch("parent's");
  InChild([] { STINT_SCOPE("child"); });
}

void Refused() {
  stint::test::FakeCuptiSettings settings;
  settings.enable_result = CUPTI_ERROR_NOT_COMPATIBLE;
  cupti::Set(settings);
  Launch("lost");
}

void Held() {
  ImportTorch();
  cupti::Set({/*is_held_by_another_tool=*/true});
  StartTracing();
}

void Cuda12() {
  cupti::SetDriverVersion(12080);
  StartTracing();
  ImportTorch();
  Launch("k");
  std::cout << stint::Stop().DeviceSpans().size() << " kernel";
}

}  // namespace

// NOLINTEND(concurrency-mt-unsafe)

int main(int argc, char** argv) {
  const std::map<std::string, void (*)()> plays = {{"launch", [] { Launch("k"); }},
                                                   {"workers", Workers},
                                                   {"late-fork", LateFork},
                                                   {"refused", Refused},
                                                   {"held", Held},
                                                   {"cuda-12", Cuda12}};
  if (argc > 2) libtorch = argv[2];
  plays.at(argv[1])();
  return 0;
}
