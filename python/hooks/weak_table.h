#pragma once

#include <unordered_map>

#include "native.h"

namespace stint::python {

// The one table of a Value for each of some objects. It neither changes them nor keeps them alive.
// It needs the GIL.
template <typename Value>
class WeakTable {
 public:
  static Value* Find(PyObject* object) noexcept {
    const auto found = Entries().find(object);
    return found == Entries().end() ? nullptr : &found->second.value;
  }

  // Null if the object takes no weak reference. The value lasts as long as the object.
  static Value* FindOrAdd(PyObject* object) {
    if (Value* const known = Find(object)) return known;
    static PyMethodDef method = {"forget", &Forget, METH_O, nullptr};
    const Reference address(PyLong_FromVoidPtr(object));
    const Reference forget(address ? PyCFunction_New(&method, address.get()) : nullptr);
    Reference weak(forget ? PyWeakref_NewRef(object, forget.get()) : nullptr);
    if (weak) return &Entries().emplace(object, Entry{std::move(weak), {}}).first->second.value;
    PyErr_Clear();
    return nullptr;
  }

 private:
  struct Entry {
    Reference weak;
    Value value;
  };

  // Never destroyed, since that would be after Python is.
  static std::unordered_map<const void*, Entry>& Entries() {
    static auto& entries = *new std::unordered_map<const void*, Entry>;
    return entries;
  }

  static PyObject* Forget(PyObject* address, PyObject* /*weak*/) {
    Entries().erase(PyLong_AsVoidPtr(address));
    return Py_NewRef(Py_None);
  }
};

}  // namespace stint::python
