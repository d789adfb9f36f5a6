#include "base/name_table.h"

#include <algorithm>
#include <cstring>

namespace stint {
namespace {

using detail::kNameAlignment;
using detail::LoadWord;
using detail::NameEntry;

// A slot for every 32 bytes: with half of them in use, a name has 56 bytes on average.
uint64_t SlotCount(size_t bytes) { return uint64_t{1} << (63 - __builtin_clzll(bytes / 32)); }

uint64_t HashName(std::string_view text, uint32_t shape) {
  if (text.size() <= detail::kMaxShortName) {
    return detail::NameKey::From(text.data(), text.size()).Hash(shape);
  }
  uint64_t hash = shape;
  const auto mix = [&hash](const char* bytes) {
    hash = detail::MixWords(LoadWord<uint64_t>(bytes) + hash, LoadWord<uint64_t>(bytes + 8));
  };
  for (size_t offset = 0; offset + 16 < text.size(); offset += 16) mix(text.data() + offset);
  mix(text.data() + text.size() - 16);
  return hash;
}

}  // namespace

size_t NameTable::EntriesOffset(size_t bytes) { return SlotCount(bytes) * sizeof(NameRef); }

NameTable::NameTable(const Mapping::Place& place)
    : memory_(place),
      slot_mask_(SlotCount(place.size) - 1),
      slots_(reinterpret_cast<std::atomic<NameRef>*>(memory_.data())),
      entries_(memory_.data() + EntriesOffset(place.size)),
      entry_capacity_(place.size - EntriesOffset(place.size)),
      entry_bytes_(sizeof(NameEntry)) {}

NameRef NameTable::Intern(std::string_view text, uint32_t kind) {
  const uint32_t shape = detail::NameShape(text.size(), kind);
  NameRef appended = 0;
  for (uint64_t probe = HashName(text, shape);; ++probe) {
    std::atomic<NameRef>& slot = slots_[probe & slot_mask_];
    NameRef ref = slot.load(std::memory_order_acquire);
    if (ref == 0) {
      if (appended == 0) appended = Append(text, shape);
      // Release publishes the entry to the acquire above, and to the one in FindShortName.
      if (appended == 0 || slot.compare_exchange_strong(ref, appended, std::memory_order_acq_rel)) {
        return appended;
      }
    }
    // If another thread won the race for this name, our entry goes unused.
    if (Holds(ref, text, shape)) return ref;
  }
}

NameRef NameTable::Find(std::string_view text, uint32_t kind) const {
  const uint32_t shape = detail::NameShape(text.size(), kind);
  for (uint64_t probe = HashName(text, shape);; ++probe) {
    const NameRef ref = slots_[probe & slot_mask_].load(std::memory_order_acquire);
    if (ref == 0 || Holds(ref, text, shape)) return ref;
  }
}

inline bool NameTable::Holds(NameRef ref, std::string_view text, uint32_t shape) const {
  const char* const entry = entries_ + size_t{ref} * kNameAlignment;
  return LoadWord<uint32_t>(entry) == shape &&
         std::string_view(entry + sizeof(NameEntry), text.size()) == text;
}

// The counters are relaxed: they only share out space.
NameRef NameTable::Append(std::string_view text, uint32_t shape) {
  const size_t words = (std::max<size_t>(text.size(), 1) + kNameAlignment - 1) / kNameAlignment;
  const size_t size = sizeof(NameEntry) + words * kNameAlignment;
  if (entry_bytes_.load(std::memory_order_relaxed) + size > entry_capacity_ ||
      name_count_.load(std::memory_order_relaxed) >= max_names()) {
    return 0;
  }
  const size_t offset = entry_bytes_.fetch_add(size, std::memory_order_relaxed);
  const NameEntry entry{shape, name_count_.fetch_add(1, std::memory_order_relaxed)};
  if (offset + size > entry_capacity_ || entry.index >= max_names()) return 0;

  std::memcpy(entries_ + offset, &entry, sizeof entry);
  text.copy(entries_ + offset + sizeof entry, text.size());
  return static_cast<NameRef>(offset / kNameAlignment);
}

// Copies only entries that a slot refers to: another thread may still be writing any other.
std::string NameTable::CopyEntries() const {
  std::string copy;
  for (uint64_t slot = 0; slot <= slot_mask_; ++slot) {
    const NameRef ref = slots_[slot].load(std::memory_order_acquire);
    if (ref == 0) continue;
    const size_t offset = size_t{ref} * kNameAlignment;
    const size_t size = sizeof(NameEntry) + Get(ref).text.size();
    copy.resize(std::max(copy.size(), offset + size));
    std::memcpy(&copy[offset], entries_ + offset, size);
  }
  return copy;
}

bool NameEntries::Has(NameRef ref) const {
  const size_t offset = size_t{ref} * kNameAlignment;
  if (ref == 0 || offset + sizeof(NameEntry) > bytes_.size()) return false;
  const Name name = Get(ref);
  // Each index, even one that a lost race left unused, took an entry's room. That bounds them.
  return LoadWord<uint32_t>(&bytes_[offset]) == detail::NameShape(name.text.size(), name.kind) &&
         name.text.size() <=
             std::min(NameTable::kMaxNameBytes, bytes_.size() - offset - sizeof(NameEntry)) &&
         name.index < bytes_.size() / sizeof(NameEntry);
}

NameEntries::Name NameEntries::Get(NameRef ref) const {
  const char* const bytes = bytes_.data() + size_t{ref} * kNameAlignment;
  NameEntry entry{};
  std::memcpy(&entry, bytes, sizeof entry);
  return {{bytes + sizeof entry, entry.shape & 0xFFFF}, entry.shape >> 16 & 0x3FF, entry.index};
}

}  // namespace stint
