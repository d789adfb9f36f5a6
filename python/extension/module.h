// The parts of the extension `stint._stint`. Each adds its names to the module, and returns false
// with an exception set if it cannot.
#pragma once

#include "python_api.h"

namespace stint::python {

// What _helpers.py hands over while the package is imported.
struct Helpers {
  PyObject* decorate;
  PyObject* enter_as_request;
  PyObject* blocks_of;
  PyObject* name_thread;
  PyObject* context_manager_entry;  // These two are code objects.
  PyObject* async_context_manager_entry;
};
inline Helpers helpers;

bool AddMetrics(PyObject* module);
bool AddRecording(PyObject* module);
bool AddRequests(PyObject* module);
bool AddScopedFunctions(PyObject* module);
bool AddSuspension(PyObject* module);
bool AddScopes(PyObject* module);

}  // namespace stint::python
