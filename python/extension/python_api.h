// Python's C API, and what makes it safer to use from C++.
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <exception>
#include <memory>
#include <new>
#include <string_view>
#include <typeinfo>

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

// Checks the number of positional arguments. False leaves an exception set.
inline bool HasArguments(Py_ssize_t count, Py_ssize_t least, Py_ssize_t most) {
  if (count >= least && count <= most) return true;
  PyErr_Format(PyExc_TypeError, "expected from %zd to %zd positional arguments, got %zd", least,
               most, count);
  return false;
}

// C++ code may give a name any bytes. Those that are not UTF-8 become escapes.
inline PyObject* NewText(std::string_view text) {
  return PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()),
                              "backslashreplace");
}

// Takes over the value, which may be null. False leaves an exception set.
inline bool SetItem(PyObject* dict, std::string_view key, PyObject* value) {
  const Reference owned(value);
  const Reference name(owned ? NewText(key) : nullptr);
  return name && PyDict_SetItem(dict, name.get(), value) == 0;
}

// No exception may pass through the interpreter. The library throws only for want of memory.
template <typename Call>
PyObject* Catching(Call call) {
  try {
    return call();
  } catch (const std::exception&) {
    return PyErr_NoMemory();
  }
}

// Null, with an exception set, unless it is a result of NewCapsule<T>().
template <typename T>
T* InCapsule(PyObject* capsule) {
  return static_cast<T*>(PyCapsule_GetPointer(capsule, typeid(T).name()));
}

// A Python object that owns a new T.
template <typename T>
PyObject* NewCapsule() {
  T* const value = new (std::nothrow) T;
  if (value == nullptr) return PyErr_NoMemory();
  PyObject* const capsule =
      PyCapsule_New(value, typeid(T).name(), [](PyObject* dying) { delete InCapsule<T>(dying); });
  if (capsule == nullptr) delete value;
  return capsule;
}

}  // namespace stint::python
