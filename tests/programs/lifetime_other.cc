#include <stint/record_event.h>

namespace {

struct Global {
  Global() { STINT_SCOPE("constructor in another file"); }
  ~Global() { STINT_SCOPE("destructor in another file"); }
} global;

}  // namespace
