// Linked with the library's own objects, in place of one function. See scripted_counter.h.

#include <atomic>

#include "base/clock.h"
#include "support/scripted_counter.h"

namespace stint::test {
namespace {

std::atomic<Clock> inline_clock{nullptr};

}  // namespace

Clock ClockOfInlineCode() noexcept { return inline_clock.load(); }

bool IsReadInline(const TickSource& source) __asm__("__wrap_" STINT_REPLACED_FUNCTION);
bool IsReadInline(const TickSource& source) {
  inline_clock.store(source.is_cycle_counter() ? nullptr : source.nanoseconds());
  return true;
}

}  // namespace stint::test
