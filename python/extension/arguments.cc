#include "arguments.h"

#include <cstdint>
#include <new>

namespace stint::python {
namespace {

// A value that cannot be shown is no reason to fail the program, but Ctrl-C must get through.
bool ClearOrdinaryError() {
  if (PyErr_ExceptionMatches(PyExc_Exception) == 0) return false;
  PyErr_Clear();
  return true;
}

}  // namespace

PyObject* NewReadableText(PyObject* text) {
  if (!PyUnicode_Check(text))
    return PyErr_Format(PyExc_TypeError, "a name must be a str, not %s", Py_TYPE(text)->tp_name);
  if (PyUnicode_IS_COMPACT_ASCII(text) || PyUnicode_AsUTF8AndSize(text, nullptr) != nullptr)
    return Py_NewRef(text);
  PyErr_Clear();
  const Reference bytes(PyUnicode_AsEncodedString(text, "utf-8", "backslashreplace"));
  Reference escaped(bytes ? PyUnicode_FromEncodedObject(bytes.get(), "utf-8", nullptr) : nullptr);
  if (!escaped || PyUnicode_AsUTF8AndSize(escaped.get(), nullptr) == nullptr) return nullptr;
  return escaped.release();
}

bool Keywords::Read(PyObject* keys, PyObject* const* values) {
  if (keys == nullptr) return true;
  const Py_ssize_t count = PyTuple_GET_SIZE(keys);
  args_ = static_cast<Arg*>(PyMem_Malloc(static_cast<size_t>(count) * sizeof(Arg)));
  if (args_ == nullptr) {
    PyErr_NoMemory();
    return false;
  }
  for (Py_ssize_t index = 0; index < count; ++index) {
    PyObject* const key = Readable(PyTuple_GET_ITEM(keys, index));
    if (key == nullptr || !Add(ViewOf(key), values[index])) return false;
    ++count_;
  }
  return true;
}

bool Keywords::Add(std::string_view key, PyObject* value) {
  if (PyBool_Check(value)) {
    new (args_ + count_) Arg(key, value == Py_True);
    return true;
  }
  if (PyLong_Check(value)) return AddInteger(key, value);
  if (PyFloat_Check(value)) {
    new (args_ + count_) Arg(key, PyFloat_AS_DOUBLE(value));
    return true;
  }
  if (PyIndex_Check(value) != 0) {  // As NumPy's integers are.
    if (PyObject* const integer = Keep(PyNumber_Index(value))) return AddInteger(key, integer);
    if (!ClearOrdinaryError()) return false;
  }
  return AddText(key, value);
}

bool Keywords::AddInteger(std::string_view key, PyObject* integer) {
  int overflow = 0;
  if (const int64_t number = PyLong_AsLongLongAndOverflow(integer, &overflow); overflow == 0) {
    new (args_ + count_) Arg(key, number);
    return true;
  }
  if (const uint64_t number = PyLong_AsUnsignedLongLong(integer); PyErr_Occurred() == nullptr) {
    new (args_ + count_) Arg(key, number);
    return true;
  }
  PyErr_Clear();
  return AddText(key, integer);
}

bool Keywords::AddText(std::string_view key, PyObject* value) {
  PyObject* text = PyUnicode_Check(value) ? value : Keep(PyObject_Str(value));
  if (text == nullptr && ClearOrdinaryError())
    text = Keep(PyUnicode_FromFormat("<%s>", Py_TYPE(value)->tp_name));
  if (text != nullptr) text = Readable(text);
  if (text == nullptr) return false;
  new (args_ + count_) Arg(key, ViewOf(text));
  return true;
}

PyObject* Keywords::Readable(PyObject* text) {
  return PyUnicode_IS_COMPACT_ASCII(text) ? text : Keep(NewReadableText(text));
}

PyObject* Keywords::Keep(PyObject* object) {
  const Reference owned(object);
  if (owned && !kept_) kept_.reset(PyList_New(0));
  return owned && kept_ && PyList_Append(kept_.get(), object) == 0 ? object : nullptr;
}

}  // namespace stint::python
