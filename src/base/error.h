#pragma once

#include <stdexcept>
#include <string>

namespace stint {

// Thrown inside the library and the command. The public API turns it into a Status.
class Failure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The system's text for an errno value, in English whatever the host's locale.
std::string ErrnoText(int error);

}  // namespace stint
