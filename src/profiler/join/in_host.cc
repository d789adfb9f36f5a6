// stint_join.o, which is linked into every module that links the shared library. A module's static
// gflags or glog may be hidden from other modules, and can then be found only from inside it.

#include "profiler/join/find_libraries.h"

namespace stint {

// Weak, so that a program with no scopes still does not need the library.
// NOLINTNEXTLINE(readability-redundant-declaration)
__attribute__((weak)) void Join(const HostLibraries& host) noexcept;

namespace {

// The first priority that is not reserved, so that the host's own constructors find the flags.
__attribute__((constructor(101))) void JoinThisModule() noexcept {
  if (&Join != nullptr) Join(FindHostLibraries());
}

}  // namespace
}  // namespace stint
