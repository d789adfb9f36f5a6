#include "record/write/memory_ledger.h"

#include "base/arithmetic.h"
#include "base/text/text.h"
#include "record/pool/atomic_max.h"
#include "trace/model/event.h"

namespace stint {

std::string_view MemoryLedger::Enter(std::string_view place, chunk::Memory& event) {
  const NameRef ref = names_.Intern(place, 0);
  Place& totals = places_[ref == 0 ? kMaxPlaces : names_.Get(ref).index];
  const auto type = static_cast<TracerMemEventType>(event.type);
  Balance& balance = IsReserved(type) ? totals.reserved : totals.allocated;
  const int64_t change = IsFree(type) ? -event.bytes : event.bytes;
  event.current_bytes =
      WrappingAdd(balance.current.fetch_add(change, std::memory_order_relaxed), change);
  event.peak_bytes = RaiseTo(balance.peak, event.current_bytes);
  return ref == 0 ? kOtherName : place;
}

}  // namespace stint
