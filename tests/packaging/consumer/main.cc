// It makes no call that would start Stint: linking it must be enough.

#include <stint/record_event.h>

namespace {

struct Global {
  Global() { STINT_SCOPE("consumer"); }
  ~Global() { STINT_SCOPE("consumer"); }
} global;

}  // namespace

int main() { const stint::RecordEvent scope("consumer"); }
