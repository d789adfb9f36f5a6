#include <stint/record_event.h>

#include <cstdint>

extern "C" void RecordScopes(int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    STINT_SCOPE("plug-in scope");
  }
}
