#include "module.h"

#include <initializer_list>

namespace stint::python {
namespace {

PyObject* Connect(PyObject* /*module*/, PyObject* args) {
  if (PyArg_ParseTuple(args, "OOOOOO", &helpers.decorate, &helpers.enter_as_request,
                       &helpers.blocks_of, &helpers.name_thread, &helpers.context_manager_entry,
                       &helpers.async_context_manager_entry) == 0) {
    return nullptr;
  }
  Py_INCREF(args);  // It keeps them alive for good.
  Py_RETURN_NONE;
}

bool AddConnect(PyObject* module) {
  static PyMethodDef functions[] = {{"connect", &Connect, METH_VARARGS, nullptr}, {}};
  return PyModule_AddFunctions(module, functions) == 0;
}

}  // namespace
}  // namespace stint::python

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
PyMODINIT_FUNC PyInit__stint() {
  using namespace stint::python;  // NOLINT(google-build-using-namespace)
  // A size of -1 says that the module's state is global, as the recording is.
  static PyModuleDef definition = {PyModuleDef_HEAD_INIT,
                                   "stint._stint",
                                   nullptr,
                                   -1,
                                   nullptr,
                                   nullptr,
                                   nullptr,
                                   nullptr,
                                   nullptr};
  Reference module(PyModule_Create(&definition));
  if (!module || PyModule_AddStringConstant(module.get(), "VERSION", STINT_VERSION) != 0 ||
      PyModule_AddStringConstant(module.get(), "PACKAGE_TO_BIN", STINT_PACKAGE_TO_BIN) != 0) {
    return nullptr;
  }
  for (const auto add : {
           &AddConnect,
           &AddMetrics,
           &AddRecording,
           &AddRequests,
           &AddScopedFunctions,
           &AddSuspension,
           &AddScopes,
       }) {
    if (!add(module.get())) return nullptr;
  }
  return module.release();
}
