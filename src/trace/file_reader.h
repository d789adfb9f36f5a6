#pragma once

#include <string>

#include "base/stream_io.h"
#include "trace/sink.h"

namespace stint {

// Replays a .stint file in one pass and bounded memory. A cut or damaged file gives all its whole
// blocks, and the tally says what was wrong. Throws Failure, which starts with `name`, if the input
// is empty, foreign, too new or without a whole block.
Tally ReadStintFile(ByteInput& input, const std::string& name, Sink& sink);

}  // namespace stint
