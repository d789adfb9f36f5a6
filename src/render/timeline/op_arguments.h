#pragma once

#include "trace/model/device_record.h"

namespace stint {

// What is known of an operation besides its name, place, times and correlation id.
Arguments OpArguments(const OpRecord& op);

}  // namespace stint
