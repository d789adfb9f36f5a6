#include "profiler/environment.h"

#include <cstdlib>
#include <string>

#include "options/option_table.h"
#include "record/warn.h"

namespace stint {

Options ReadEnvironment() {
  Options options;
  for (const OptionSpec& spec : AllOptions()) {
    const std::string variable = spec.Variable();
    // Not in a setuid program, whose user could otherwise have it write anywhere.
    const char* const value = secure_getenv(variable.c_str());
    if (value != nullptr && *value != '\0' && !spec.parse(value, options)) {
      Warn(spec.Refusal(variable, value) + ". It is ignored.");
    }
  }
  return options;
}

}  // namespace stint
