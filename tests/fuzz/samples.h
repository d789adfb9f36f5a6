// Well-formed recordings for the fuzzer to start from.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "trace/model/sink.h"

namespace stint::fuzz {

// Small ones, which between them have every kind of event. The first has scopes and device work.
std::vector<std::unique_ptr<Source>> SampleRecordings();

// A file in tests/data, with any gzip undone.
std::string StoredSample(const std::string& name);

}  // namespace stint::fuzz
