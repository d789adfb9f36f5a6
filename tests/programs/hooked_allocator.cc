// A host whose allocator reports to Stint, which itself allocates.

#include <stint/profiler.h>
#include <stint/record_event.h>

#include <cstdlib>
#include <new>
#include <thread>

// Out of line, as a real allocator is. Inlined, GCC takes the pair for a mismatch.
__attribute__((noinline)) void* operator new(size_t size) {
  STINT_SCOPE("operator new");
  void* const memory = std::malloc(size);
  if (memory == nullptr) throw std::bad_alloc();
  stint::RecordMemEvent(memory, "heap", size);
  return memory;
}

__attribute__((noinline)) void operator delete(void* memory) noexcept { std::free(memory); }
__attribute__((noinline)) void operator delete(void* memory, size_t /*size*/) noexcept {
  std::free(memory);
}

int main() {
  std::thread([] {
    for (int i = 0; i < 100'000; ++i) {
      stint::PushEvent("work");
      ::operator delete(::operator new(16));
      if (i % 10'000 == 0) stint::Snapshot();
      stint::PopEvent();
    }
  }).join();
  return 0;
}
