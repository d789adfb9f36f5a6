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

// How a block writes the entries of the log's name table that it has defined. They are only added,
// until the serial number changes.
struct SiteCodes {
  struct Code {
    size_t size() const { return varint >> 24; }  // 0 if there is none.

    uint32_t varint = 0;  // Under its size: a begin's op, or the number of a list of keys.
    uint32_t kinds = 0;   // For such a list: two bits that say how each value is written.
  };

  void Add(size_t slot, const LogSite& site, uint64_t number);
  void Clear();

  std::vector<Code> by_slot;
  std::vector<size_t> slots_in_use;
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
  size_t missing_slot = SIZE_MAX;  // What it has stopped at, if that has no code.
};

// Runs the walk, and appends what it takes.
void PackCalls(CallWalk& walk, const SiteCodes& codes, RecentTexts& texts, ByteWriter& ops,
               ByteWriter& times, Packing& packing);

// What another thread needs to pack chunks ahead of the writer.
struct PackingTables {
  ClockMap::Segment segment;
  SiteCodes codes;
};

// A stretch that has been packed ahead. It points into its chunk.
struct PackedCalls {
  const char* start;
  CallWalk walk;
  uint64_t codes_serial;
  int64_t first_ns;
  uint64_t begins;
  uint64_t texts;
  std::string ops;
  std::string times;  // Without the first.
};

// The stretches of a whole chunk that are long enough to be worth it.
std::vector<PackedCalls> PackChunk(std::string_view chunk, const PackingTables& tables);

}  // namespace stint
