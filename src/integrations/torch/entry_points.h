// What the preloaded library looks up in stint::torch once it has loaded that.
#pragma once

#include <stint/detail/compiler.h>

extern "C" {
STINT_EXPORT void stint_torch_attach() noexcept;
}
