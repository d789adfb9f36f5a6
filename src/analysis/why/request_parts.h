#pragma once

#include <memory>
#include <vector>

#include "analysis/requests/request_joiner.h"
#include "analysis/why/sampled_call.h"

namespace stint {

// A thread's wait for a core, in the time that its latest reading covers.
struct RunQueueWait {
  int64_t until_ns = 0;
  int64_t ns = 0;
};

// The calls that may have kept a thread from taking up a request.
class LongCalls {
 public:
  // In the order that they end. One that fills most of its parent stands for that.
  void Add(NameId name, int64_t begin_ns, int64_t end_ns);
  // The call that took most of that time, or NameList::kNone.
  NameId Filling(int64_t begin_ns, int64_t end_ns) const;

 private:
  struct Call {
    NameId name;
    int64_t begin_ns;
    int64_t end_ns;
  };

  std::vector<Call> calls_;  // Each is longer than all that ended after it.
};

// What a thread did before a stretch began.
struct Prelude {
  RunQueueWait wait;
  LongCalls calls;
};

struct StretchParts : CallParts {
  Prelude before;
};

// The members of a batch share what was gathered in it.
using PartsJoiner = RequestJoiner<std::shared_ptr<const StretchParts>>;

// A request's work and queueing, which add up to its duration if it is whole.
CallParts PartsOfRequest(const PartsJoiner::Joined& request, NameId name);

}  // namespace stint
