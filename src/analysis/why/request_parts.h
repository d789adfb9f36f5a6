#pragma once

#include <memory>

#include "analysis/requests/request_joiner.h"
#include "analysis/why/sampled_call.h"

namespace stint {

// The members of a batch share what was gathered in it.
using PartsJoiner = RequestJoiner<std::shared_ptr<const CallParts>>;

// A request's work and queueing, which add up to its duration if it is whole.
CallParts PartsOfRequest(const PartsJoiner::Joined& request, NameId name);

}  // namespace stint
