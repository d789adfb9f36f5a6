// The parts of the extension `stint._hooks._native`. _native.pyi describes what they add to it.
//
// Hooks run no Python code of their own. It would show in tracebacks, and torch.compile would
// try to compile it.
#pragma once

#include <string>

#include "../extension/python_api.h"

namespace stint::python {

// Each returns false with an exception set if it cannot.
bool AddInterpreterHooks(PyObject* module);
bool AddFunctionEvents(PyObject* module);
bool AddTorchCalls(PyObject* module);

inline bool IsPython311() { return Py_Version < 0x030C0000; }

// Where a function object keeps its C entry point.
inline char* EntryPointIn(PyObject* function) {
  // The start of every PyTypeObject.
  struct TypeHead {
    PyVarObject object;
    const char* name;
    Py_ssize_t basic_size, item_size;
    destructor deallocate;
    Py_ssize_t entry_offset;
  };
  const auto* const type = reinterpret_cast<const TypeHead*>(Py_TYPE(function));
  return reinterpret_cast<char*>(function) + type->entry_offset;
}

// "?" if it is null or no valid text. It leaves no exception set.
inline std::string TextOf(PyObject* text) {
  Py_ssize_t size = 0;
  const char* const bytes = text == nullptr ? nullptr : PyUnicode_AsUTF8AndSize(text, &size);
  if (bytes != nullptr) return {bytes, static_cast<size_t>(size)};
  PyErr_Clear();
  return "?";
}

// As object.__getattribute__ finds it, or null. It leaves no exception set.
inline Reference PlainAttribute(PyObject* object, const char* name) {
  const Reference key(PyUnicode_InternFromString(name));
  Reference value(key ? PyObject_GenericGetAttr(object, key.get()) : nullptr);
  if (!value) PyErr_Clear();
  return value;
}

// -1 if it has no such number.
inline long NumberAttribute(PyObject* object, const char* name) {
  const Reference value = PlainAttribute(object, name);
  const long number = value ? PyLong_AsLong(value.get()) : -1;
  if (number == -1) PyErr_Clear();
  return number;
}

}  // namespace stint::python
