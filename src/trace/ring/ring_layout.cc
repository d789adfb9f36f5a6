#include "trace/ring/ring_layout.h"

#include <algorithm>
#include <cstring>

#include "base/name_table.h"
#include "trace/chunk/chunk_layout.h"

namespace stint::ring {
namespace {

uint64_t FnvHash(const void* bytes, size_t size) {
  constexpr uint64_t kFnvPrime = 0x100000001b3;
  uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : std::string_view(static_cast<const char*>(bytes), size)) {
    hash = (hash ^ static_cast<uint8_t>(byte)) * kFnvPrime;
  }
  return hash;
}

}  // namespace

uint64_t Header::Checksum() const { return FnvHash(this, offsetof(Header, checksum)); }

uint64_t Directory::Checksum() const { return FnvHash(entries.data(), sizeof entries); }

Directory Layout::ToDirectory(const Shape& shape) const {
  const uint64_t index_bytes = NameTable::EntriesOffset(shape.name_bytes);
  Directory directory{};
  directory.entries = {{
      {Directory::kLanes, sizeof(LaneSlot), lanes},
      {Directory::kChunkTable, ChunkEntry::kStride, chunk_table},
      {Directory::kNames, 1, {names.offset + index_bytes, names.size - index_bytes}},
      {Directory::kChunks, static_cast<uint32_t>(shape.chunk_bytes), chunks},
      {Directory::kDetached, sizeof(DetachedEntry), detached},
      {Directory::kChecks, sizeof(ChunkCheck), checks},
      {Directory::kDetachedSlots, sizeof(uint64_t), detached_slots},
  }};
  directory.checksum = directory.Checksum();
  return directory;
}

std::string_view DetachedEntry::CopyTo(char* buffer) const {
  // Each acquire pairs with a release in DetachedTable::Add().
  const uint64_t own = token.load(std::memory_order_acquire);
  if (own <= kTakenToken) return {};
  const size_t size = std::min(
      chunk::LongRecordBytes(words[0].load(std::memory_order_acquire) & 0xFFFF), sizeof words);
  for (size_t offset = 0; offset < size; offset += 4) {
    const uint32_t word = words[offset / 4].load(std::memory_order_acquire);
    std::memcpy(buffer + offset, &word, sizeof word);
  }
  return {buffer, token.load(std::memory_order_relaxed) == own ? size : 0};
}

std::string RecordsOfSlots(const std::atomic<uint64_t>* slots, size_t count) {
  constexpr uint32_t kNoLane = ~uint32_t{0};
  std::string records;
  for (size_t index = 0; index < count; ++index) {
    const uint64_t token = slots[index].load();
    if (token == kFreeToken) continue;
    std::array<char, chunk::BytesOf<chunk::RestatedDetach>()> record;
    chunk::Put(chunk::RestatedDetach{token, 0, 0, kNoLane, 0}, 0, record.data());
    records.append(record.data(), record.size());
  }
  return records;
}

uint64_t ChunkCheck::HashOf(uint64_t position, std::string_view records) {
  // Each product depends only on its own bytes and their place, so many are worked out at once.
  const size_t whole = records.size() / 16 * 16;
  uint64_t hash = FnvHash(records.data() + whole, records.size() - whole);
  for (size_t offset = 0; offset < whole; offset += 16) {
    hash += detail::MixWords(detail::LoadWord<uint64_t>(&records[offset]) + position + offset,
                             detail::LoadWord<uint64_t>(&records[offset + 8]));
  }
  return hash;
}

void ChunkCheck::Renew(uint64_t position, std::string_view records) {
  if (end == position + records.size()) return;
  end = 0;
  hash = HashOf(position, records);
  end = position + records.size();
}

uint64_t AnchorTable::HashOf(const std::vector<Anchor>& anchors) {
  return FnvHash(anchors.data(), anchors.size() * sizeof(Anchor));
}

void JobRecord::Store(const Content& content) {
  const auto& [rank, alignment] = content;
  const auto word = [](int64_t ns) { return static_cast<uint64_t>(ns); };
  Words words = {Newest().front() + 1,         rank ? uint64_t{rank->index} + 1 : 0,
                 rank ? rank->world_size : 0,  alignment.job_key,
                 word(alignment.first.own_ns), word(alignment.first.reference_ns),
                 word(alignment.last.own_ns),  word(alignment.last.reference_ns),
                 word(alignment.error_ns)};
  words.back() = FnvHash(words.data(), sizeof words - sizeof words.back());
  for (size_t i = 0; i < words.size(); ++i) {
    copies_[words.front() % 2][i].store(words[i], std::memory_order_relaxed);
  }
}

JobRecord::Content JobRecord::Load() const {
  const Words words = Newest();
  const auto ns = [&words](size_t i) { return static_cast<int64_t>(words[i]); };
  Content content{std::nullopt, {words[3], {ns(4), ns(5)}, {ns(6), ns(7)}, ns(8)}};
  if (words[1] != 0) {
    content.rank = {static_cast<uint32_t>(words[1] - 1), static_cast<uint32_t>(words[2])};
  }
  return content;
}

JobRecord::Words JobRecord::Newest() const {
  Words newest{};
  for (const auto& copy : copies_) {
    Words words{};
    for (size_t i = 0; i < words.size(); ++i) words[i] = copy[i].load(std::memory_order_relaxed);
    const bool is_whole = words.back() == FnvHash(words.data(), sizeof words - sizeof words.back());
    if (is_whole && words.front() > newest.front()) newest = words;
  }
  return newest;
}

void Totals::Count(uint64_t Tally::*counter, uint64_t count) {
  const auto* const found = std::find(kTallyCounters.begin(), kTallyCounters.end(), counter);
  counts[static_cast<size_t>(found - kTallyCounters.begin())].fetch_add(count,
                                                                        std::memory_order_relaxed);
}

Tally Totals::ToTally() const {
  static_assert(kTallyCounters.size() <= std::tuple_size_v<decltype(counts)>);
  Tally tally;
  for (size_t i = 0; i < kTallyCounters.size(); ++i) {
    tally.*kTallyCounters[i] = counts[i].load(std::memory_order_relaxed);
  }
  tally.alignment = job.Load().alignment;
  losses.AddTo(tally);
  return tally;
}

}  // namespace stint::ring
