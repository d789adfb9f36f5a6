// What a log keeps where another process can read it. docs/ring-format.md describes it in
// full. A log without a ring file has the same parts, in memory of its own.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock_map.h"
#include "stint/detail/hot_path.h"
#include "trace/model/event.h"

namespace stint {

// Counts what was not recorded. Every access is relaxed.
struct Losses {
  void AddTo(Tally& tally) const {
    tally.dropped += scopes.load(std::memory_order_relaxed);
    tally.dropped_details += details.load(std::memory_order_relaxed);
  }

  std::atomic<uint64_t> scopes{0};
  std::atomic<uint64_t> details{0};
};

namespace ring {

inline constexpr std::string_view kMagic{"\x89STRING\n", 8};
inline constexpr uint32_t kVersion = 2;

enum class Clock : uint32_t { kCycleCounter = 0, kMonotonic, kInjected };

struct Shape {
  uint64_t lanes;  // The first is the device lane.
  uint64_t chunks;
  uint64_t chunk_bytes;
  uint64_t name_bytes;
};

// Written once, before the file has its name.
struct Header {
  uint64_t Checksum() const;

  std::array<char, 8> magic;
  uint32_t version;
  uint32_t version_complement;
  Shape shape;
  Clock clock;
  uint32_t traces_devices;
  uint64_t pid;
  uint64_t process_key;
  int64_t start_ns;
  int64_t start_wall_ns;
  std::array<char, 256> host;
  std::array<char, 256> program;
  uint64_t checksum;
};

// The process's place in a job. All zeros says that there is none.
class JobRecord {
 public:
  struct Content {
    std::optional<JobRank> rank;
    ClockAlignment alignment;
  };

  void Store(const Content& content);  // One thread at a time.
  Content Load() const;

 private:
  // A serial number, the content and a checksum, so that relaxed accesses will do.
  using Words = std::array<uint64_t, 10>;

  Words Newest() const;

  // They take turns, so that one is whole however the writer dies.
  std::array<std::array<std::atomic<uint64_t>, std::tuple_size_v<Words>>, 2> copies_;
};

// Every access is relaxed.
struct Totals {
  JobRecord job;
  alignas(256) Losses losses;  // Of threads without a lane.
  std::atomic<uint64_t> lost_detached_end_ticks;
  std::atomic<uint64_t> closed_ticks;  // Or 0.
  std::atomic<uint64_t> alive_ticks;
  std::atomic<uint64_t> unlisted_late_ends;  // Those that are waiting, and found the table full.
  std::array<std::atomic<uint64_t>, 26> counts;  // In the order of kTallyCounters.

  void Count(uint64_t Tally::*counter, uint64_t count);
  // Without the lanes' losses, and without the time of the end.
  Tally ToTally() const;
};

struct AnchorTable {
  static uint64_t HashOf(const std::vector<Anchor>& anchors);

  uint64_t count;
  std::array<Anchor, ClockMap::kMaxAnchors> anchors;
};

// In place of a token, in a table's entry that is empty or is being filled.
inline constexpr uint64_t kFreeToken = 0;
inline constexpr uint64_t kTakenToken = 1;

// A detached scope that is open, as a chunk::RestatedDetach, or its RestatedLateArguments.
struct DetachedEntry {
  // Nothing if it is empty, or has changed meanwhile. `buffer` must fit all the words.
  std::string_view CopyTo(char* buffer) const;

  std::atomic<uint64_t> token;
  std::array<std::atomic<uint32_t>, 62> words;
};

// A chunk::RestatedDetach for each token in these slots, which says only that its scope is open.
// Read them before the entries, to which they move.
std::string RecordsOfSlots(const std::atomic<uint64_t>* slots, size_t count);

// The hash of a chunk's first records, which the collector renews as the chunk fills.
struct ChunkCheck {
  static uint64_t HashOf(uint64_t position, std::string_view records);
  // One thread at a time. It does nothing unless the records have grown.
  void Renew(uint64_t position, std::string_view records);

  std::atomic<uint64_t> end;  // The position after them, or 0 while the hash changes.
  std::atomic<uint64_t> hash;
};

// The end of a scope that its lane has yet to write down.
struct LateEnd {
  std::atomic<uint64_t> token;
  std::atomic<uint64_t> ticks;
};

struct Region {
  uint64_t end() const { return offset + size; }

  uint64_t offset;
  uint64_t size;
};

// Where the parts after the front lie. It is written once, like the header.
struct Directory {
  enum Kind : uint32_t {
    kLanes = 1,
    kChunkTable,
    kNames,
    kChunks,
    kDetached,
    kChecks,
    kDetachedSlots,
    kKindsEnd
  };
  struct Entry {
    uint32_t kind;
    uint32_t stride;  // From one of its items to the next.
    Region region;
  };

  uint64_t Checksum() const;

  std::array<Entry, 32> entries;  // Kind 0 is unused.
  uint64_t checksum;
};

struct Front {
  Header header;
  Totals totals;
  // The writer fills the table that this does not pick, then adds 1.
  std::atomic<uint64_t> anchor_turn;
  std::array<AnchorTable, 2> anchor_tables;
  std::array<LateEnd, 4096> late_ends;
  Directory directory;  // Version 1 has none, and zeros in the rest.
  std::array<uint64_t, 2> anchor_hashes;
  ChunkCheck names_check;  // Of the names' entries, as if they were a chunk at position 0.
};

// The start of each lane's entry, as a reader sees it.
struct LaneEntry {
  Losses losses;
  std::atomic<uint64_t> cursor;
};

// The same for the writer, who is free to use the rest as it likes.
struct alignas(128) LaneSlot {
  Losses losses;
  detail::LaneHead head;
};

// The start of each of the chunk table's entries. All zeros is a chunk that has never been used.
struct ChunkEntry {
  static constexpr size_t kStride = 64;
  static constexpr uint64_t kFlags = 0xFFF;

  // Acquire pairs with the release that gives the chunk a position.
  uint64_t position() const { return state.load(std::memory_order_acquire) & ~kFlags; }

  std::atomic<uint64_t> state;  // The position of its first byte, and the writer's flags.
  uint64_t previous_position;   // Of the lane's chunk before this one, or 0.
  std::atomic<uint32_t> used;   // Bytes. Set when the lane moves on.
};

static_assert(sizeof(Header) == 608 && offsetof(Front, totals.job) == 768 &&
              offsetof(Front, totals.losses) == 1024 && offsetof(Front, anchor_turn) == 1280 &&
              offsetof(Front, late_ends) == 66840 && offsetof(Front, directory) == 132376 &&
              offsetof(Front, anchor_hashes) == 133152);
static_assert(offsetof(LaneSlot, head.cursor) == offsetof(LaneEntry, cursor) &&
              sizeof(LaneSlot) == 128);

// Where a version puts the parts.
struct Layout {
  explicit Layout(const Shape& shape, uint32_t version = kVersion)
      : front{0, sizeof(Front)},
        lanes(After(front, shape.lanes * sizeof(LaneSlot))),
        chunk_table(After(lanes, shape.chunks * ChunkEntry::kStride)),
        names(After(chunk_table, shape.name_bytes)),
        detached(After(names, version == 1 ? 0 : shape.name_bytes / 4)),
        detached_slots(
            After(detached, version == 1 ? 0 : shape.lanes * detail::kDetachedSlots * 8)),
        checks(After(detached_slots, version == 1 ? 0 : shape.chunks * sizeof(ChunkCheck))),
        chunks(After(checks, shape.chunks * shape.chunk_bytes)) {}

  static Region After(const Region& previous, uint64_t size) {
    constexpr uint64_t kLargestPage = 65536;
    return {(previous.end() + kLargestPage - 1) / kLargestPage * kLargestPage, size};
  }

  Directory ToDirectory(const Shape& shape) const;

  Region front;
  Region lanes;
  Region chunk_table;
  Region names;
  Region detached;
  Region detached_slots;
  Region checks;
  Region chunks;
};

}  // namespace ring
}  // namespace stint
