// Python's strings and keyword arguments, as the library takes them.
#pragma once

#include <stint/arg.h>

#include <cstddef>
#include <string_view>

#include "python_api.h"

namespace stint::python {

// A new reference to the same text as a str that ViewOf() can read. Lone surrogates, as in the name
// of a file that is not UTF-8, become escapes. Null, with a TypeError, for what is not a str.
PyObject* NewReadableText(PyObject* text);

// The UTF-8 of a result of NewReadableText(). It ends in a zero, and lives as long as the str.
inline std::string_view ViewOf(PyObject* readable) {
  if (STINT_LIKELY(PyUnicode_IS_COMPACT_ASCII(readable))) {
    const auto* const text = reinterpret_cast<PyASCIIObject*>(readable);
    return {reinterpret_cast<const char*>(text + 1), static_cast<size_t>(text->length)};
  }
  Py_ssize_t size = 0;
  const char* const bytes = PyUnicode_AsUTF8AndSize(readable, &size);
  return {bytes, static_cast<size_t>(size)};
}

// Borrows a call's keyword arguments. A value that is no bool, number or str is kept as its str().
class Keywords {
 public:
  Keywords() = default;
  Keywords(const Keywords&) = delete;
  Keywords& operator=(const Keywords&) = delete;
  ~Keywords() { PyMem_Free(args_); }

  // `keys` is a tuple, or null for none. False leaves an exception set.
  bool Read(PyObject* keys, PyObject* const* values);
  Args args() const { return {args_, count_}; }

 private:
  bool Add(std::string_view key, PyObject* value);
  bool AddInteger(std::string_view key, PyObject* integer);
  bool AddText(std::string_view key, PyObject* value);
  // `text` itself if ViewOf() can read it, or else a copy that lives as long as this.
  PyObject* Readable(PyObject* text);
  // Takes over the reference, and gives it back borrowed.
  PyObject* Keep(PyObject* object);

  Arg* args_ = nullptr;
  size_t count_ = 0;
  Reference kept_;  // A list, once there is something to keep.
};

}  // namespace stint::python
