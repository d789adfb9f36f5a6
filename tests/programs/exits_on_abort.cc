// A host whose handler calls exit() after a double free. With one thread, malloc takes no lock and
// that works. Stint's thread makes it take one.

#include <stint/record_event.h>

#include <csignal>
#include <cstdlib>

// NOLINTBEGIN(concurrency-mt-unsafe, bugprone-signal-handler, clang-analyzer-unix.Malloc)
int main() {
  std::signal(SIGABRT, [](int /*number*/) { std::exit(7); });
  { STINT_SCOPE("work"); }
  void* volatile block = std::malloc(5000);
  [[maybe_unused]] void* volatile neighbour = std::malloc(5000);
  std::free(block);
  std::free(block);
}
// NOLINTEND(concurrency-mt-unsafe, bugprone-signal-handler, clang-analyzer-unix.Malloc)
