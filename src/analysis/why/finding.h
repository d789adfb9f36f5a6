// What `stint why` has to say, whichever analysis found it out.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace stint {

// Where time went. render/why has each one's name and wording.
enum class Cause : uint8_t {
  kCompute,
  kMoreCalls,
  kPageFaults,
  kNoCpu,
  kLock,
  kIo,
  kSleep,
  kBlocked,
  kQueued,
  kGc,
  kGil,
  // A device was idle, or did not compute.
  kHost,
  kLaunchBound,
  kSync,
  kDependency,
  kCommunication,
  kStraggler,
};

// One call or stretch of time, which a report can be narrowed to.
struct Example {
  size_t recording = 0;            // From 0, in the order that they were read.
  std::optional<uint64_t> thread;  // Its number. Absent for a call that may cross threads.
  int64_t start_ns = 0;            // Since its recording's start.
  int64_t duration_ns = 0;
  bool is_finished = true;
  uint64_t request = 0;  // Its number, if it is a request that shared no work with others.
};

struct Finding {
  Cause cause = Cause::kCompute;
  std::string where;      // The scope in which the time went, or "" if no one scope had it.
  std::string location;   // That scope's "server.cc:88", or "".
  std::string detail;     // Such as `held in "reload index"`, or "".
  std::string condition;  // What the calls have in common, such as "tenant=t7", or "".
  // The condition is the cause, and `cause` only says how those calls spent the time.
  bool blames_argument = false;
  // If not, kCompute may as well have been a wait, and kBlocked a wait for a core.
  bool is_measured = true;
  bool is_copy = false;           // The device was not idle, but only copied.
  bool starts_at_launch = false;  // Its examples start when their work was launched.
  int64_t ns = 0;
  std::vector<Example> examples;  // The most telling first. There may be none.
};

// How a subject's slow calls compare with its typical ones.
struct Tail {
  uint64_t calls = 0;
  uint64_t slow_calls = 0;
  int64_t slow_ns = 0;        // The mean of those.
  int64_t typical_ns = 0;     // The mean of the middle half of the others.
  uint64_t slower_calls = 0;  // Left out of all these, since another Explanation has them.
};

// Something that was slow, and why.
struct Explanation {
  int64_t unexplained_ns() const {
    int64_t rest = ns;
    for (const Finding& finding : findings) rest -= finding.ns;
    return rest;
  }

  std::string subject;
  // If its slow calls are what is explained. Otherwise `headline` says what is.
  std::optional<Tail> tail;
  std::string headline;  // Sentences that follow "subject: ", and lead up to the findings.
  // If not 0, the time is spread over this many steps, which took `steps_ns` together.
  uint64_t steps = 0;
  int64_t steps_ns = 0;
  bool spans_gaps = false;        // Then `steps_ns` also has the time between the steps.
  int64_t ns = 0;                 // All that there is to explain.
  std::vector<Finding> findings;  // The costliest first.
  std::string rest;               // Where the time that no finding has went, if that is known.
  // For a device: its costliest operations, each with its part of `work_ns`.
  std::vector<std::pair<std::string, int64_t>> work;
  int64_t work_ns = 0;
};

struct Diagnosis {
  std::vector<Explanation> explanations;  // The most important first.
  std::vector<std::string> notices;       // Sentences on what it could not see.
};

}  // namespace stint
