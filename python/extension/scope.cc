// stint.scope, as a block.

#include <stint/record_event.h>

#include "module.h"

namespace stint::python {
namespace {

struct ScopeObject {
  PyObject head;
  PyObject* name;
  TracerEventType type;
  int level;
  detail::ScopeHandle open;
};

PyObject* NewScope(PyTypeObject* type, PyObject* args, PyObject* /*keywords*/) {
  PyObject* name = nullptr;
  auto event_type = static_cast<unsigned char>(TracerEventType::UserDefined);
  int level = 1;
  if (PyArg_ParseTuple(args, "U|bi", &name, &event_type, &level) == 0) return nullptr;
  auto* const scope = reinterpret_cast<ScopeObject*>(type->tp_alloc(type, 0));
  if (scope == nullptr) return nullptr;
  scope->name = Py_NewRef(name);
  scope->type = static_cast<TracerEventType>(event_type);
  scope->level = level;
  return &scope->head;
}

void DeleteScope(PyObject* self) {
  Py_DECREF(reinterpret_cast<ScopeObject*>(self)->name);
  Py_TYPE(self)->tp_free(self);
}

PyObject* EnterScope(PyObject* self, PyObject* /*unused*/) {
  auto& scope = *reinterpret_cast<ScopeObject*>(self);
  const char* const name = PyUnicode_AsUTF8(scope.name);
  if (name == nullptr) return nullptr;
  scope.open = detail::Internals::Release(
      RecordEvent(name, scope.type, scope.level, EventRole::kOrdinary, {}));
  return Py_NewRef(self);
}

PyObject* ExitScope(PyObject* self, PyObject* /*args*/) {
  const auto open = std::exchange(reinterpret_cast<ScopeObject*>(self)->open, {});
  if (open.token != 0) detail::EndScope(open);
  Py_RETURN_NONE;
}

}  // namespace

bool AddScopes(PyObject* module) {
  static PyMethodDef methods[] = {{"__enter__", &EnterScope, METH_NOARGS, nullptr},
                                  {"__exit__", &ExitScope, METH_VARARGS, nullptr},
                                  {}};
  static PyTypeObject type{};
  Py_SET_REFCNT(&type, 1);
  type.tp_name = "stint.scope";
  type.tp_basicsize = sizeof(ScopeObject);
  type.tp_new = &NewScope;
  type.tp_dealloc = &DeleteScope;
  type.tp_methods = methods;
  return PyModule_AddType(module, &type) == 0;
}

}  // namespace stint::python
