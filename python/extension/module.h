// The parts of the extension `stint._stint`. Each adds its names to the module, and returns false
// with an exception set if it cannot.
#pragma once

#include "python_api.h"

namespace stint::python {

bool AddScopes(PyObject* module);

}  // namespace stint::python
