// Records on a thread with a small stack, out of which every library's thread-local storage comes.

#include <pthread.h>
#include <stint/record_event.h>

namespace {

void* Work(void* /*unused*/) {
  volatile char in_use[16 * 1024];
  for (volatile char& byte : in_use) byte = 1;
  for (int i = 0; i < 3; ++i) STINT_SCOPE("consumer");
  return nullptr;
}

}  // namespace

int main() {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  // Where the least that the system allows is more, as on AArch64, the default size stays.
  pthread_attr_setstacksize(&attributes, 32 * 1024);
  pthread_t thread{};
  return pthread_create(&thread, &attributes, &Work, nullptr) != 0 ||
         pthread_join(thread, nullptr) != 0;
}
