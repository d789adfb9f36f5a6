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

#include "integrations/torch/entry_points.h"
#include "integrations/torch/loaded_object.h"

namespace stint::libtorch {
namespace {

constexpr std::string_view kLibtorch = "libtorch_cpu.so";

std::atomic<bool> has_tried{false};

template <typename Pointer>
Pointer Symbol(void* library, const char* name) {
  return reinterpret_cast<Pointer>(dlsym(library, name));
}

std::string_view FileNameOf(std::string_view path) {
  path.remove_prefix(path.rfind('/') + 1);
  return path;
}

// libtorch keeps no ABI between versions. A distribution puts the version in the file's name.
// PyTorch's own builds do not, and are told apart by size.
bool IsTheOneBuiltFor(const char* path) {
  std::array<char, PATH_MAX> real{};
  struct stat status {};
  if (realpath(path, real.data()) == nullptr || stat(real.data(), &status) != 0) return false;
  const std::string_view name = FileNameOf(real.data());
  return name == FileNameOf(STINT_LIBTORCH_PATH) &&
         (name != kLibtorch || status.st_size == STINT_LIBTORCH_BYTES);
}

void AttachToLibtorch() {
  const std::optional<LoadedObject> libtorch = LoadedObject::Find(
      [](const LoadedObject& object) { return HasPrefix(FileNameOf(object.path()), kLibtorch); });
  if (!libtorch) return;
  if (!IsTheOneBuiltFor(libtorch->path())) {
    std::fprintf(stderr,
                 "stint: no PyTorch operators: this process has %s, which is not the %s that Stint "
                 "was built for. Build Stint again with that PyTorch in CMAKE_PREFIX_PATH\n",
                 libtorch->path(), STINT_LIBTORCH_PATH);
    return;
  }
  // RTLD_NOW, so that a missing symbol is a message here rather than a crash later.
  void* const component = dlopen("$ORIGIN/" STINT_TORCH_COMPONENT, RTLD_NOW | RTLD_LOCAL);
  const auto attach = component == nullptr
                          ? nullptr
                          : Symbol<decltype(&stint_torch_attach)>(component, "stint_torch_attach");
  if (attach == nullptr) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps the message for each thread.
    std::fprintf(stderr, "stint: no PyTorch operators: %s\n", dlerror());
    return;
  }
  attach();
}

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
