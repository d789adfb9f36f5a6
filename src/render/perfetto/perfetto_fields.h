// The numbers of the fields and values that Stint writes, by their messages in Perfetto's schema.
#pragma once

#include <cstdint>

namespace stint::perfetto {

namespace trace {
enum : uint32_t { kPacket = 1 };
}

namespace packet {
enum : uint32_t {
  kClockSnapshot = 6,
  kTimestamp = 8,
  kSequenceId = 10,
  kTrackEvent = 11,
  kInternedData = 12,
  kSequenceFlags = 13,
  kClockId = 58,
  kDefaults = 59,
  kTrackDescriptor = 60,
};
inline constexpr uint32_t kStateCleared = 1;
}  // namespace packet

namespace defaults {
enum : uint32_t { kTrackEvent = 11, kClockId = 58 };
enum : uint32_t { kTrackUuid = 11 };  // Inside kTrackEvent.
}  // namespace defaults

namespace snapshot {
enum : uint32_t { kClocks = 1, kPrimaryClock = 2 };
}

namespace clock {
enum : uint32_t { kId = 1, kTimestamp = 2, kIsIncremental = 3 };
// The second is a trace's default. Ids from 64 belong to one sequence.
enum Id : uint32_t { kRealTime = 1, kBootTime = 6, kOfSequence = 64 };
}  // namespace clock

namespace interned {
enum Table : uint32_t { kCategories = 1, kNames = 2, kAnnotationNames = 3, kLocations = 4 };
enum : uint32_t { kId = 1, kText = 2 };  // Of an entry in any of them.
enum : uint32_t { kLine = 4 };           // Of a location, whose text is its file.
}  // namespace interned

namespace event {
enum : uint32_t {
  kCategoryId = 3,
  kAnnotations = 4,
  kType = 9,
  kNameId = 10,
  kTrackUuid = 11,
  kCategory = 22,
  kName = 23,
  kCounterValue = 30,
  kLocationId = 34,
  kDoubleCounterValue = 44,
  kFlowIds = 47,
};
enum Type : uint32_t { kBegin = 1, kEnd = 2, kInstant = 3, kCounter = 4 };
}  // namespace event

namespace annotation {
enum : uint32_t { kNameId = 1, kBool, kUint, kInt, kDouble, kString, kName = 10 };
}

namespace track {
enum : uint32_t { kUuid = 1, kName, kProcess, kThread, kParentUuid, kCounter = 8 };
}

namespace process {
enum : uint32_t { kPid = 1, kName = 6, kLabels = 8 };
}

namespace thread {
enum : uint32_t { kPid = 1, kTid = 2, kName = 5 };
}

namespace counter {
enum : uint32_t { kUnit = 3 };
enum Unit : uint32_t { kNoUnit = 0, kBytes = 3 };
}  // namespace counter

}  // namespace stint::perfetto
