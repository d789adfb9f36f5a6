#pragma once

#include <memory>

#include "analysis/requests/request_joiner.h"
#include "analysis/why/sampled_call.h"

namespace stint {

// A thread's wait for a core, in the time that its latest reading covers.
struct RunQueueWait {
  int64_t until_ns = 0;
  int64_t ns = 0;
};

struct StretchParts : CallParts {
  RunQueueWait before;  // As it stood when the stretch began.
};

// The members of a batch share what was gathered in it.
using PartsJoiner = RequestJoiner<std::shared_ptr<const StretchParts>>;

// A request's work and queueing, which add up to its duration if it is whole.
CallParts PartsOfRequest(const PartsJoiner::Joined& request, NameId name);

}  // namespace stint
