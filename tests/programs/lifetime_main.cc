// Records at every awkward moment of a process's life. It uses nothing but RecordEvent.

#include <pthread.h>
#include <stint/record_event.h>

#include <atomic>
#include <cstdlib>
#include <thread>

namespace {

struct Global {
  Global() { STINT_SCOPE("constructor in main's file"); }
  ~Global() { STINT_SCOPE("destructor in main's file"); }
} global;

struct Local {
  ~Local() { STINT_SCOPE("thread_local destructor"); }
};

std::atomic<bool> is_running{false};

}  // namespace

int main() {
  std::atexit([] { STINT_SCOPE("atexit"); });
  std::thread([] {
    thread_local const Local local;
    STINT_SCOPE("thread");
    pthread_key_t key = 0;
    pthread_key_create(&key, [](void*) { STINT_SCOPE("key destructor"); });
    pthread_setspecific(key, &key);
  }).join();
  std::thread([] {
    while (true) {
      STINT_SCOPE("still running");
      is_running = true;
    }
  }).detach();
  while (!is_running) std::this_thread::yield();
  return 0;
}
