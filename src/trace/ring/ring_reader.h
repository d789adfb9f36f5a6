#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/os/file.h"
#include "trace/model/sink.h"

namespace stint {

// Whether a file that starts with these bytes is a ring file, of any version.
bool IsRingFile(std::string_view start);
bool IsRingFile(const File& file);

// Copies the events out of a ring file, whose process may be dead, hung or still writing. A damaged
// one gives what is whole. Throws Failure, which starts with the name, if that is nothing.
std::shared_ptr<const Source> ReadRingFile(const File& file);
// The same for a file that has been read already, as from a pipe.
std::shared_ptr<const Source> ReadRingFile(std::string_view bytes, const std::string& name);

}  // namespace stint
