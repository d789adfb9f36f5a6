// `__enter__` and `__exit__` of stint.scope.
//
// Before 3.14, each `with` binds both. Python's own bound methods are allocated and shown to the
// garbage collector, which would cost as much as the scope's two readings of the clock.

#include <cstddef>

#include "scope.h"
#include "spare_objects.h"

namespace stint::python {
namespace {

struct BlockMethod {
  PyObject head;
  vectorcallfunc call;
  unaryfunc function;
  PyObject* scope;  // Null until it is bound.
};

PyTypeObject unbound_type;
PyTypeObject bound_type;
SpareObjects<BlockMethod> spare_methods;

BlockMethod& AsBlockMethod(PyObject* self) { return *reinterpret_cast<BlockMethod*>(self); }

// Neither method has a use for further arguments.
PyObject* CallBound(PyObject* self, PyObject* const* /*args*/, size_t /*flags*/,
                    PyObject* /*keys*/) {
  return AsBlockMethod(self).function(AsBlockMethod(self).scope);
}

PyObject* CallUnbound(PyObject* self, PyObject* const* args, size_t flags, PyObject* /*keys*/) {
  if (PyVectorcall_NARGS(flags) == 0 || !Py_IS_TYPE(args[0], &scope_type))
    return PyErr_Format(PyExc_TypeError, "this method needs a stint.scope");
  return AsBlockMethod(self).function(args[0]);
}

PyObject* Bind(PyObject* self, PyObject* scope, PyObject* /*owner*/) {
  if (scope == nullptr) return Py_NewRef(self);
  // A scope with values may be in a cycle, which the collector must be able to follow.
  if (!Py_IS_TYPE(scope, &scope_type) || reinterpret_cast<ScopeObject*>(scope)->keys != nullptr)
    return PyMethod_New(self, scope);
  BlockMethod* bound = spare_methods.Take(bound_type);
  if (bound == nullptr) bound = PyObject_New(BlockMethod, &bound_type);
  if (bound == nullptr) return nullptr;
  bound->call = &CallBound;
  bound->function = AsBlockMethod(self).function;
  bound->scope = Py_NewRef(scope);
  return &bound->head;
}

void DeleteBound(PyObject* self) {
  Py_DECREF(AsBlockMethod(self).scope);
  if (!spare_methods.Keep(AsBlockMethod(self))) PyObject_Free(self);
}

void Describe(PyTypeObject& type, const char* name) {
  Py_SET_REFCNT(&type, 1);
  type.tp_name = name;
  type.tp_basicsize = sizeof(BlockMethod);
  type.tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_VECTORCALL;
  type.tp_vectorcall_offset = offsetof(BlockMethod, call);
  type.tp_call = &PyVectorcall_Call;
}

PyObject* NewUnbound(unaryfunc function) {
  BlockMethod* const method = PyObject_New(BlockMethod, &unbound_type);
  if (method == nullptr) return nullptr;
  method->call = &CallUnbound;
  method->function = function;
  method->scope = nullptr;
  return &method->head;
}

}  // namespace

PyObject* NewBlockMethods(unaryfunc enter, unaryfunc exit) {
  Describe(unbound_type, "stint._stint.BlockMethod");
  unbound_type.tp_flags |= Py_TPFLAGS_METHOD_DESCRIPTOR;
  unbound_type.tp_descr_get = &Bind;
  Describe(bound_type, "stint._stint.BoundBlockMethod");
  bound_type.tp_dealloc = &DeleteBound;
  if (PyType_Ready(&unbound_type) != 0 || PyType_Ready(&bound_type) != 0) return nullptr;
  return Py_BuildValue("{sN sN}", "__enter__", NewUnbound(enter), "__exit__", NewUnbound(exit));
}

}  // namespace stint::python
