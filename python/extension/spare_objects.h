// Keeps the latest objects of a type to have died, since each `with` makes some anew.
#pragma once

#include <array>
#include <cstddef>

#include "python_api.h"

namespace stint::python {

template <typename Object>
class SpareObjects {
 public:
  // An object with one reference, whose fields are yet to be set. Null if there is none.
  Object* Take(PyTypeObject& type) {
    if (count_ == 0) return nullptr;
    Object* const object = objects_[--count_];
    PyObject_Init(&object->head, &type);
    return object;
  }

  // False if there is no room, and the caller must free it.
  bool Keep(Object& object) {
    if (count_ == objects_.size()) return false;
    objects_[count_++] = &object;
    return true;
  }

 private:
  std::array<Object*, 16> objects_{};
  size_t count_ = 0;
};

}  // namespace stint::python
