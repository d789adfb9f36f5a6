// Gives threads the names that Python has for them.
#pragma once

#include <stint/detail/compiler.h>

#include "module.h"

namespace stint::python {

inline STINT_THREAD_LOCAL bool is_thread_named = false;

// Call it before a thread's first event. False leaves an exception set.
inline bool NameThreadOnce() {
  if (STINT_LIKELY(is_thread_named)) return true;
  is_thread_named = true;
  return Reference(PyObject_CallNoArgs(helpers.name_thread)) != nullptr;
}

}  // namespace stint::python
