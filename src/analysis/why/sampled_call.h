// One call of a subject, with all that might set it apart from the others.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "analysis/why/finding.h"
#include "analysis/why/name_list.h"
#include "stint/span.h"

namespace stint {

// Self time that the scopes of one name spent in one way.
struct TimeSlice {
  enum Evidence : uint8_t {
    kMeasured,
    kUnmeasured,  // As in Finding.
    kUnseenWait,  // The thread was blocked, but nothing saw on what.
  };

  NameId scope;
  Cause cause;  // Never kMoreCalls, which only a comparison can show.
  Evidence evidence;
  // The scope that held a lock, or that kept a worker from its queue. For kNoCpu, `scope` again if
  // the wait came before that began.
  NameId detail;
  int64_t ns;
};

// The calls of one name.
struct ScopeVisits {
  NameId scope;
  NameId parent;  // That of the first.
  int64_t calls;
  int64_t page_faults;
  int64_t plain_ns;  // Self time without thread states, until it becomes a slice.
};

// Of several calls of one name, the longest gives the arguments.
struct CallArgument {
  NameId scope;  // NameList::kNone if it is the subject's own, or that of a scope around it.
  NameId key;
  int64_t call_ns;
  ArgValue value;
};

// What happened in a call and in the calls inside it.
struct CallParts {
  // A place in each of the lists.
  struct Mark {
    size_t total() const { return slices + functions + visits + args; }

    size_t slices = 0;
    size_t functions = 0;
    size_t visits = 0;
    size_t args = 0;
  };

  Mark end() const { return {slices.size(), functions.size(), visits.size(), args.size()}; }
  // Adds the other's entries from the mark on, with their times multiplied by `scale`.
  void Append(const CallParts& other, const Mark& from, double scale = 1);
  // Adds up those from the mark on that differ only in their figures. The order is kept.
  void Compact(const Mark& from);
  void Clear();

  int64_t CallsOf(NameId scope) const;
  size_t bytes() const;

  std::vector<TimeSlice> slices;
  std::vector<TimeSlice> functions;  // From stack samples. Their details are the functions.
  std::vector<ScopeVisits> visits;
  std::vector<CallArgument> args;
};

struct SampledCall : CallParts {
  Example example;
  double weight = 1;  // How many calls it stands for.
  double draw = 0;    // The random number that got it into the sample.
};

struct CallSample {
  std::vector<SampledCall> slow;
  std::vector<SampledCall> others;
};

}  // namespace stint
