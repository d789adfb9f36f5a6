// The library that `stint run --torch` preloads. Every process of the job gets it, so it links only
// the C library, and loads Stint only into a process that has loaded libtorch by itself.

#include <dlfcn.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>

#include "integrations/torch/loaded_object.h"
#include "integrations/torch/operators.h"

namespace stint::libtorch {
namespace {

std::atomic<bool> has_tried{false};

#ifdef STINT_TORCH_COMPONENT
// A distribution puts the version in the file's name. PyTorch's own builds do not, and are told
// apart by size.
bool IsTheOneBuiltFor(const char* path) {
  std::array<char, PATH_MAX> real{};
  struct stat status {};
  if (realpath(path, real.data()) == nullptr || stat(real.data(), &status) != 0) return false;
  const std::string_view name = FileNameOf(real.data());
  return name == STINT_LIBTORCH_NAME &&
         (name != kLibtorch || status.st_size == STINT_LIBTORCH_BYTES);
}
#endif

// The library is the one beside this, unless the process has it already.
bool CallIn(const char* library, const char* function) {
  // RTLD_NOW, so that a missing symbol is a failure here rather than a crash later.
  void* const handle = dlopen(library, RTLD_NOW | RTLD_LOCAL);
  void* const symbol = handle == nullptr ? nullptr : dlsym(handle, function);
  if (symbol != nullptr) reinterpret_cast<decltype(&stint_torch_attach)>(symbol)();
  return symbol != nullptr;
}

// NOLINTBEGIN(concurrency-mt-unsafe): glibc keeps dlerror()'s message for each thread.
void AttachToLibtorch() {
  const std::optional<LoadedObject> libtorch = FindLibtorch();
  if (!libtorch) return;
#ifdef STINT_TORCH_COMPONENT
  if (IsTheOneBuiltFor(libtorch->path()) &&
      CallIn(STINT_TORCH_COMPONENT, "stint_torch_attach_with_tensors")) {
    return;
  }
#endif
  if (!CallIn(STINT_LIBRARY, "stint_torch_attach")) {
    std::fprintf(stderr, "stint: no PyTorch operators: %s\n", dlerror());
  } else if ((std::getenv("STINT_OP_INFO") != nullptr ||
              std::getenv("STINT_MEMORY_EVENTS") != nullptr) &&
             dlsym(RTLD_DEFAULT, "Py_IsInitialized") == nullptr) {  // Python builds its own.
    std::fprintf(stderr,
                 "stint: no shapes or memory of tensors, which need stint::torch built for %s\n",
                 libtorch->path());
  }
}
// NOLINTEND(concurrency-mt-unsafe)

}  // namespace

// Each executable and library calls this hook of gprof's, if anything defines it, just before its
// own constructors. So a caller that links libtorch shows that libtorch is ready. Wrapping dlopen
// would tell as much, but changes where the host's libraries are searched for.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" STINT_EXPORT void __gmon_start__() {
  if (has_tried) return;
  const std::optional<LoadedObject> caller = LoadedObject::At(__builtin_return_address(0));
  if (!caller || !caller->Needs(kLibtorch) || has_tried.exchange(true)) return;
  const int saved_errno = errno;
  AttachToLibtorch();
  errno = saved_errno;
}

// AddressSanitizer refuses to run behind a preloaded library, lest that hide malloc. This does not.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" STINT_EXPORT const char* __asan_default_options() { return "verify_asan_link_order=0"; }

}  // namespace stint::libtorch
