#pragma once

#include "stint/options.h"

namespace stint {

// The options that the STINT_ variables set. A bad value gets a warning and is left unset.
Options ReadEnvironment();

}  // namespace stint
