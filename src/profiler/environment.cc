#include "profiler/environment.h"

#include <unistd.h>

#include <cstdlib>
#include <string>

#include "base/text/text.h"
#include "options/misspelling.h"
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
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view setting = *entry;
    const std::string_view name = setting.substr(0, setting.find('='));
    if (const std::optional<std::string> meant = VariableMeantBy(name)) {
      Warn(Printable(name) + " is no setting, and is ignored. Did you mean " + *meant + "?");
    }
  }
  return options;
}

}  // namespace stint
