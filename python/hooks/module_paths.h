#pragma once

#include <string>

#include "native.h"

namespace stint::python {

// An nn.Module's path in its model, such as "Net.layers.0.attention". One that no other holds goes
// by its class. `caller` is the module that is calling it, or null.
const std::string& PathOfModule(PyObject* module, PyObject* caller) noexcept;

}  // namespace stint::python
