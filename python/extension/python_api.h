// Python's C API, and what makes it safer to use from C++.
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <memory>

namespace stint::python {

struct DropReference {
  void operator()(PyObject* object) const noexcept { Py_DECREF(object); }
};

// Owns one reference. Null means that Python has an exception set.
using Reference = std::unique_ptr<PyObject, DropReference>;

// PyMethodDef holds every kind of function as a PyCFunction, and its flags say which it really is.
template <typename Function>
PyCFunction AsMethod(Function* function) noexcept {
  return reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(function));
}

}  // namespace stint::python
