#include "record/pool/detached_table.h"

namespace stint {
namespace {

constexpr size_t kNearProbes = 2;
constexpr size_t kProbes = kNearProbes + 16;

}  // namespace

ring::DetachedEntry& DetachedTable::Probe(uint64_t token, size_t attempt) const {
  // The first tries are the same for all of a chunk's scopes, and so are in the processor's cache.
  const bool is_near = attempt < kNearProbes;
  const uint64_t hash = detail::MixWords(is_near ? token >> 15 : token, attempt) >> 32;
  return EntryAt(hash * size() >> 32);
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

size_t DetachedTable::Take(uint64_t token, char* out) {
  for (size_t attempt = 0; attempt < kProbes && is_used_.load(std::memory_order_relaxed);
       ++attempt) {
    ring::DetachedEntry& entry = Probe(token, attempt);
    if (entry.token.load(std::memory_order_relaxed) != token) continue;
    const size_t bytes = out != nullptr ? entry.CopyTo(out).size() : 0;
    entry.token.store(ring::kFreeToken, std::memory_order_release);
    return bytes;
  }
  return 0;
}

std::string DetachedTable::Copy(size_t lanes) const {
  std::string records = ring::RecordsOfSlots(slots(), lanes * detail::kDetachedSlots);
  Buffer buffer;
  for (size_t index = 0; index < size() && is_used_.load(std::memory_order_relaxed); ++index)
    records += EntryAt(index).CopyTo(buffer.data());
  return records;
}

}  // namespace stint
