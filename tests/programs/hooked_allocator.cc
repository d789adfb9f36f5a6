// A host whose allocator reports to Stint, which itself allocates.

#include <stint/profiler.h>
#include <stint/record_event.h>

#include <cstdlib>
#include <new>
#include <thread>

void* operator new(size_t size) {
  STINT_SCOPE("operator new");
  void* const memory = std::malloc(size);
  if (memory == nullptr) throw std::bad_alloc();
  stint::RecordMemEvent(memory, "heap", size);
  return memory;
}

void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t /*size*/) noexcept { std::free(memory); }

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
