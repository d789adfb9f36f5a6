// All that Stint does with a recording once it has been read.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "trace/model/sink.h"

namespace stint::fuzz {

// One report or export, with its options.
struct Use {
  uint8_t kind;
  uint8_t unused;
  uint16_t options;
};

// Each of the inputs, after the bytes of each kind of use.
std::vector<std::string> WithEveryUse(const std::vector<std::string>& inputs);

// The source may throw Failure. What is made of one that does not must be well formed.
void PutToUse(const Source& source, Use use);

void RequireJson(std::string_view text);

}  // namespace stint::fuzz
