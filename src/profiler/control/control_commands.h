// What a host does for each command of `stint ctl`.
#pragma once

#include <cstdint>
#include <functional>

#include "base/os/control_channel.h"

namespace stint {

struct ControlOutcome {
  control::Message reply;
  // If set, it gives the reply in place of that: after the wait, or when the client goes away.
  std::function<control::Message()> finish;
  int64_t wait_ns = 0;
};

// It trusts nothing in the request, which must not be empty.
ControlOutcome RunControlCommand(const control::Message& request);

}  // namespace stint
