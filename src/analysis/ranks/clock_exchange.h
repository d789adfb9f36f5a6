#pragma once

#include <cstdint>
#include <functional>

#include "analysis/ranks/peers.h"
#include "trace/model/event.h"

namespace stint {

// Every rank calls it, to read its clock against rank 0's. The result goes on from `earlier` if
// that has the same reference, which rank 0's `own_key` names. Throws if this rank has no reading.
ClockAlignment ExchangeClocks(Peers& peers, const std::function<int64_t()>& now_ns,
                              uint64_t own_key, const ClockAlignment& earlier);

}  // namespace stint
