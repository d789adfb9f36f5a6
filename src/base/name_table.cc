#include "base/name_table.h"

#include <algorithm>
#include <cstring>

namespace stint {
namespace {

using detail::kNameAlignment;
using detail::LoadWord;
using detail::NameEntry;
using detail::NameTag;

constexpr uint32_t kTagTextKind = 0x3FE;

// A slot for every 32 bytes: with half of them in use, a name has 56 bytes on average.
uint64_t SlotCount(size_t bytes) { return uint64_t{1} << (63 - __builtin_clzll(bytes / 32)); }

// No step waits for the one before.
STINT_INLINE uint64_t HashName(std::string_view text, uint64_t seed) {
  if (text.size() <= detail::kMaxShortName) {
    return detail::NameKey::From(text.data(), text.size()).Hash(seed);
  }
  uint64_t hash = 0;
  const auto mix = [&](const char* bytes) {
    hash += detail::MixWords(LoadWord<uint64_t>(bytes), LoadWord<uint64_t>(bytes + 8) + seed);
    seed += 0x2545f4914f6cdd1d;
  };
  const char* const last = text.data() + text.size() - 16;
  for (const char* bytes = text.data(); bytes < last; bytes += 16) mix(bytes);
  mix(last);
  return hash;
}

size_t EntryBytes(std::string_view text, bool is_tagged) {
  const size_t words = (std::max<size_t>(text.size(), 1) + kNameAlignment - 1) / kNameAlignment;
  return (is_tagged ? sizeof(NameTag) : 0) + sizeof(NameEntry) + words * kNameAlignment;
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

NameRef NameTable::Intern(std::string_view text, uint32_t kind, uint64_t tag,
                          std::string_view tag_text) {
  const NameRef stands_for = Intern(tag_text.substr(0, kMaxNameBytes), kTagTextKind);
  return stands_for == 0 ? 0 : Intern(text, kind, {tag, stands_for, 0});
}

NameRef NameTable::Intern(std::string_view text, uint32_t kind, const NameTag& tag) {
  const uint32_t shape = detail::NameShape(text.size(), kind, tag.value != 0);
  NameRef appended = 0;
  for (uint64_t probe = HashName(text, shape + tag.value);; ++probe) {
    std::atomic<NameRef>& slot = slots_[probe & slot_mask_];
    NameRef ref = slot.load(std::memory_order_acquire);
    if (ref == 0) {
      if (appended == 0) appended = Append(text, shape, tag);
      // Release publishes the entry to the acquire above, and to the one in FindShortName.
      if (appended == 0 || slot.compare_exchange_strong(ref, appended, std::memory_order_acq_rel)) {
        return appended;
      }
    }
    // If another thread won the race for this name, our entry goes unused.
    if (Holds(ref, text, shape, tag.value)) return ref;
  }
}

NameRef NameTable::Find(std::string_view text, uint32_t kind, uint64_t tag) const {
  const uint32_t shape = detail::NameShape(text.size(), kind, tag != 0);
  for (uint64_t probe = HashName(text, shape + tag);; ++probe) {
    const NameRef ref = slots_[probe & slot_mask_].load(std::memory_order_acquire);
    if (ref == 0 || Holds(ref, text, shape, tag)) return ref;
  }
}

bool NameTable::Holds(NameRef ref, std::string_view text, uint32_t shape, uint64_t tag) const {
  const char* const entry = entries_ + size_t{ref} * kNameAlignment;
  return LoadWord<uint32_t>(entry) == shape &&
         (tag == 0 || LoadWord<uint64_t>(entry - sizeof(NameTag)) == tag) &&
         std::string_view(entry + sizeof(NameEntry), text.size()) == text;
}

// The counters are relaxed: they only share out space.
bool NameTable::HasRoomFor(std::string_view text) const {
  return entry_bytes_.load(std::memory_order_relaxed) + EntryBytes(text, true) <= entry_capacity_ &&
         name_count_.load(std::memory_order_relaxed) < max_names();
}

bool NameTable::IsHalfFull() const {
  return entry_bytes_.load(std::memory_order_relaxed) >= entry_capacity_ / 2 ||
         name_count_.load(std::memory_order_relaxed) >= max_names() / 2;
}

bool NameTable::TakeRoomForKeys() {
  return key_lists_.load(std::memory_order_relaxed) < max_names() / 32 &&
         key_lists_.fetch_add(1, std::memory_order_relaxed) < max_names() / 32;
}

NameRef NameTable::Append(std::string_view text, uint32_t shape, const NameTag& tag) {
  if (!HasRoomFor(text)) return 0;
  const size_t size = EntryBytes(text, tag.value != 0);
  size_t offset = entry_bytes_.fetch_add(size, std::memory_order_relaxed);
  const NameEntry entry{shape, name_count_.fetch_add(1, std::memory_order_relaxed)};
  const bool fits = offset + size <= entry_capacity_ && entry.index < max_names();
  if (fits) {
    if (tag.value != 0) {
      std::memcpy(entries_ + offset, &tag, sizeof tag);
      offset += sizeof tag;
    }
    std::memcpy(entries_ + offset, &entry, sizeof entry);
    text.copy(entries_ + offset + sizeof entry, text.size());
  }
  settled_bytes_.fetch_add(size, std::memory_order_release);  // Publishes it to SettledEntries().
  return fits ? static_cast<NameRef>(offset / kNameAlignment) : 0;
}

std::optional<std::string_view> NameTable::SettledEntries() const {
  const size_t bytes = settled_bytes_.load(std::memory_order_acquire);
  if (bytes != entry_bytes_.load(std::memory_order_relaxed)) return std::nullopt;
  return std::string_view(entries_, std::min(bytes, entry_capacity_));
}

// Copies only entries that a slot refers to: another thread may still be writing any other.
std::string NameTable::CopyEntries() const {
  std::string copy;
  const auto take = [&](const char* start, std::string_view text) {
    const auto offset = static_cast<size_t>(start - entries_);
    const auto size = static_cast<size_t>(text.data() + text.size() - start);
    copy.resize(std::max(copy.size(), offset + size));
    std::memcpy(&copy[offset], start, size);
  };
  for (uint64_t slot = 0; slot <= slot_mask_; ++slot) {
    const NameRef ref = slots_[slot].load(std::memory_order_acquire);
    if (ref == 0) continue;
    const Name name = Get(ref);
    take(name.text.data() - sizeof(NameEntry) - (name.tag != 0 ? sizeof(NameTag) : 0), name.text);
    if (name.tag != 0) take(name.tag_text.data() - sizeof(NameEntry), name.tag_text);
  }
  return copy;
}

bool NameEntries::Has(NameRef ref) const {
  return HasEntry(ref, /*may_be_tagged=*/size_t{ref} * kNameAlignment >= sizeof(NameTag)) &&
         (!IsTagged(ref) || HasEntry(TagOf(ref).text, /*may_be_tagged=*/false));
}

bool NameEntries::HasEntry(NameRef ref, bool may_be_tagged) const {
  const size_t offset = size_t{ref} * kNameAlignment;
  if (ref == 0 || offset + sizeof(NameEntry) > bytes_.size()) return false;
  const Name name = GetUntagged(ref);
  // Each index, even one that a lost race left unused, took an entry's room. That bounds them.
  return LoadWord<uint32_t>(&bytes_[offset]) ==
             detail::NameShape(name.text.size(), name.kind, may_be_tagged && IsTagged(ref)) &&
         name.text.size() <=
             std::min(NameTable::kMaxNameBytes, bytes_.size() - offset - sizeof(NameEntry)) &&
         name.index < bytes_.size() / sizeof(NameEntry);
}

bool NameEntries::IsTagged(NameRef ref) const {
  return (LoadWord<uint32_t>(&bytes_[size_t{ref} * kNameAlignment]) & detail::kTaggedShape) != 0;
}

NameTag NameEntries::TagOf(NameRef ref) const {
  NameTag tag{};
  std::memcpy(&tag, &bytes_[size_t{ref} * kNameAlignment - sizeof tag], sizeof tag);
  return tag;
}

NameEntries::Name NameEntries::Get(NameRef ref) const {
  Name name = GetUntagged(ref);
  if (IsTagged(ref)) {
    name.tag = TagOf(ref).value;
    name.tag_text = GetUntagged(TagOf(ref).text).text;
  }
  return name;
}

NameEntries::Name NameEntries::GetUntagged(NameRef ref) const {
  const char* const bytes = bytes_.data() + size_t{ref} * kNameAlignment;
  NameEntry entry{};
  std::memcpy(&entry, bytes, sizeof entry);
  return {
      {bytes + sizeof entry, entry.shape & 0xFFFF}, entry.shape >> 16 & 0x3FF, entry.index, 0, {}};
}

}  // namespace stint
