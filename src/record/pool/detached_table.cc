#include "record/pool/detached_table.h"

namespace stint {
namespace {

constexpr size_t kNearProbes = 2;
constexpr size_t kProbes = kNearProbes + 8;

}  // namespace

ring::DetachedEntry& DetachedTable::Probe(uint64_t token, size_t attempt) const {
  // The first tries are the same for all of a chunk's scopes, and so are in the processor's cache.
  const uint64_t hash = (attempt < kNearProbes ? token >> 15 : token) * 0x9e3779b97f4a7c15 >> 32;
  return EntryAt(((hash * (size() - kProbes)) >> 32) + attempt);
}

void DetachedTable::Add(uint64_t token, std::string_view record) {
  if (!is_used_.load(std::memory_order_relaxed)) is_used_.store(true, std::memory_order_relaxed);
  for (size_t attempt = 0; attempt < kProbes; ++attempt) {
    ring::DetachedEntry& entry = Probe(token, attempt);
    if (uint64_t free = ring::kFreeToken;
        !entry.token.compare_exchange_strong(free, ring::kTakenToken))
      continue;
    // Release, so that a reader who sees a new word also sees that the old token has gone.
    for (size_t offset = 0; offset < record.size(); offset += 4) {
      entry.words[offset / 4].store(
          static_cast<uint32_t>(detail::LoadWord<uint32_t>(&record[offset])),
          std::memory_order_release);
    }
    entry.token.store(token, std::memory_order_release);
    return;
  }
}

std::string_view DetachedTable::Take(uint64_t token, Buffer* buffer) {
  for (size_t attempt = 0; attempt < kProbes && is_used_.load(std::memory_order_relaxed);
       ++attempt) {
    ring::DetachedEntry& entry = Probe(token, attempt);
    if (entry.token.load(std::memory_order_relaxed) != token) continue;
    const std::string_view record = buffer != nullptr ? entry.CopyTo(buffer->data()) : "";
    entry.token.store(ring::kFreeToken, std::memory_order_release);
    return record;
  }
  return {};
}

std::string DetachedTable::Copy(size_t lanes) const {
  std::string records = ring::RecordsOfSlots(slots(), lanes * detail::kDetachedSlots);
  Buffer buffer;
  for (size_t index = 0; index < size() && is_used_.load(std::memory_order_relaxed); ++index)
    records += EntryAt(index).CopyTo(buffer.data());
  return records;
}

}  // namespace stint
