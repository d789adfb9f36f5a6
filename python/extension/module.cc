#include "module.h"

#include <initializer_list>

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
           &AddScopes,
       }) {
    if (!add(module.get())) return nullptr;
  }
  return module.release();
}
