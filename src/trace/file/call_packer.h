// Turns the log's records straight into a block's ops and times.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/byte_io.h"
#include "trace/chunk/call_walk.h"

namespace stint {

// Which sites a block has defined. Entries are only added, until the serial number changes.
struct SiteNumbers {
  std::vector<uint32_t> by_index;  // By Site::index: the number plus 1, or 0.
  uint64_t serial = 0;
};

// Where a block's ops have the texts of recent values. A text that comes again is not stored again,
// since compressing it would cost more than all the rest of its scope.
struct RecentTexts {
  static constexpr int kSlotBits = 9;
  struct Entry {
    uint64_t number = 0;  // From 1.
    uint32_t offset = 0;
    uint32_t size = 0;
    std::array<uint64_t, 2> words = {};  // Some of its bytes, which for a short text are all.
  };

  void Forget() { forgotten = count; }

  uint64_t count = 0;
  uint64_t forgotten = 0;
  std::vector<Entry> entries = std::vector<Entry>(size_t{1} << kSlotBits);
};

struct Packing {
  int64_t clock_ns;
  uint64_t begins = 0;
  const Site* undefined = nullptr;  // What it has stopped at, if that is a site with no number.
};

// Runs the walk, and appends what it takes.
void PackCalls(CallWalk& walk, const SiteNumbers& numbers, RecentTexts& texts, ByteWriter& ops,
               ByteWriter& times, Packing& packing);

// What another thread needs to pack chunks ahead of the writer.
struct PackingTables {
  std::vector<const LogSite*> sites;
  ClockMap::Segment segment;
  SiteNumbers numbers;
};

// A stretch that has been packed ahead. It points into its chunk.
struct PackedCalls {
  const char* start;
  CallWalk walk;
  uint64_t numbers_serial;
  int64_t first_ns;
  uint64_t begins;
  uint64_t texts;
  std::string ops;
  std::string times;  // Without the first.
};

// The stretches of a whole chunk that are long enough to be worth it.
std::vector<PackedCalls> PackChunk(std::string_view chunk, const PackingTables& tables);

}  // namespace stint
