#include "native.h"

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
PyMODINIT_FUNC PyInit__native() {
  using namespace stint::python;  // NOLINT(google-build-using-namespace)
  static PyModuleDef definition = {PyModuleDef_HEAD_INIT,
                                   "stint._hooks._native",
                                   nullptr,
                                   -1,
                                   nullptr,
                                   nullptr,
                                   nullptr,
                                   nullptr,
                                   nullptr};
  Reference module(PyModule_Create(&definition));
  const bool is_whole = module && AddInterpreterHooks(module.get()) &&
                        AddFunctionEvents(module.get()) && AddTorchCalls(module.get());
  return is_whole ? module.release() : nullptr;
}
