// What options mean for a recording. These are pure functions, and every option must be set.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "stint/options.h"

namespace stint {

// A mode and an output, as the set of things that are done with the log's records.
struct Readers {
  // Whether each record is decoded while the recording runs, and its chunk may be reused then.
  bool decodes() const { return folds || streams; }
  // Whether events are still in the log when the recording ends.
  bool keeps_events() const { return keeps_latest || keeps_first; }
  // Whether a chunk must not be reused before the recording has had it.
  bool needs_every_record() const { return decodes() || keeps_first; }
  // Whether a thread that finds no room does some folding, and so drops nothing.
  bool never_drops() const { return folds && !streams; }

  bool keeps_latest = false;  // A ring.
  bool keeps_first = false;   // Events stay in memory until it is full.
  bool folds = false;         // Into statistics.
  bool streams = false;       // To the output.
};
Readers ReadersOf(const Options& options);

struct Rotation {
  uint64_t part_bytes = 0;  // 0 for one file.
  size_t kept_parts = 0;
};
Rotation RotationOf(const Options& options);

enum class Transition : uint8_t {
  kNone,  // Any differences take effect in the recording as it runs.
  kStop,
  kNextRecording,  // Other readers take over in the same log, without a gap.
  kNewLog,
};
// Either mode may be off.
Transition Decide(const Options& running, const Options& wanted);

// Throws Failure if the options, each of which is allowed, cannot be used together.
void CheckCombination(const Options& options);
// Says which option, if any, does nothing in this kind of recording.
std::string DescribeIdleOption(const Options& options);

}  // namespace stint
