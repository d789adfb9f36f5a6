#include "record/write/request_table.h"

#include <algorithm>
#include <new>

#include "base/arithmetic.h"

namespace stint {
namespace {

std::atomic<uint64_t> last_request_number{0};

uint64_t WithNewTop(uint64_t stack, uint32_t top) { return ((stack >> 32) + 1) << 32 | top; }

}  // namespace

RequestTable::RequestTable(size_t capacity, ClockFunction now_ns)
    : now_ns_(now_ns), pages_(std::min(capacity, size_t{1} << kPlaceBits) / kPageEntries) {}

RequestTable::~RequestTable() {
  for (const std::atomic<Entry*>& page : pages_) delete[] page.load();
}

RequestTable::Entry* RequestTable::EntryAt(uint64_t place) const {
  if (place / kPageEntries >= pages_.size()) return nullptr;
  Entry* const page = pages_[place / kPageEntries].load();
  return page == nullptr ? nullptr : page + place % kPageEntries;
}

template <typename Use>
bool RequestTable::WithOpen(uint64_t id, Use use) {
  Entry* const entry = id == 0 ? nullptr : EntryAt(id % (1U << kPlaceBits));
  if (entry == nullptr) return false;
  const std::lock_guard lock(entry->mutex);
  if (entry->id != id) return false;
  use(*entry);
  return true;
}

std::optional<uint32_t> RequestTable::TakePlace() {
  uint64_t stack = free_places_.load();
  while (const auto top = static_cast<uint32_t>(stack)) {
    const Entry& entry = pages_[(top - 1) / kPageEntries].load()[(top - 1) % kPageEntries];
    // Relaxed: the exchange fails if the entry has left the stack since.
    const uint32_t next = entry.next_free.load(std::memory_order_relaxed);
    if (free_places_.compare_exchange_weak(stack, WithNewTop(stack, next))) return top - 1;
  }
  return TakeNewPlace();
}

std::optional<uint32_t> RequestTable::TakeNewPlace() {
  const uint64_t place = places_made_.fetch_add(1, std::memory_order_relaxed);
  if (place / kPageEntries >= pages_.size()) return std::nullopt;
  if (EntryAt(place) == nullptr) {
    auto* const page = new (std::nothrow) Entry[kPageEntries];
    if (page == nullptr) return std::nullopt;
    if (Entry* none = nullptr; !pages_[place / kPageEntries].compare_exchange_strong(none, page))
      delete[] page;
  }
  return static_cast<uint32_t>(place);
}

uint64_t RequestTable::Open(const RequestLabel& label) {
  const std::optional<uint32_t> place = TakePlace();
  Entry* const entry = place ? EntryAt(*place) : nullptr;
  if (entry == nullptr) return 0;
  const uint64_t number = last_request_number.fetch_add(1, std::memory_order_relaxed) + 1;
  const std::lock_guard lock(entry->mutex);
  entry->workers = 0;
  entry->idle_from_ns = now_ns_();
  entry->totals = {};
  entry->label = label;
  return entry->id = number << kPlaceBits | *place;
}

void RequestTable::AddArgs(uint64_t id, Args args) {
  WithOpen(id, [args](Entry& entry) { entry.label.Set(args); });
}

void RequestTable::EndIdling(Entry& entry) const {
  if (entry.workers != 0) return;
  entry.totals.queued_ns =
      SaturatingAdd(entry.totals.queued_ns, Elapsed(entry.idle_from_ns, now_ns_()));
}

bool RequestTable::Enter(uint64_t id, RequestLabel& label) {
  return WithOpen(id, [&](Entry& entry) {
    EndIdling(entry);
    ++entry.workers;
    ++entry.totals.stretches;
    label = entry.label;
  });
}

void RequestTable::Leave(uint64_t id) {
  WithOpen(id, [this](Entry& entry) {
    if (--entry.workers == 0) entry.idle_from_ns = now_ns_();
  });
}

std::optional<RequestTable::Totals> RequestTable::Close(uint64_t id) {
  std::optional<Totals> totals;
  WithOpen(id, [&](Entry& entry) {
    EndIdling(entry);
    totals = entry.totals;
    entry.id = 0;
    const auto top = static_cast<uint32_t>(id % (1U << kPlaceBits) + 1);
    uint64_t stack = free_places_.load();
    do {
      entry.next_free.store(static_cast<uint32_t>(stack), std::memory_order_relaxed);
    } while (!free_places_.compare_exchange_weak(stack, WithNewTop(stack, top)));
  });
  return totals;
}

}  // namespace stint
