// What stint.scope makes of a plain function. It binds, pickles and shows attributes as that does.

#include <cstddef>
#include <initializer_list>

#include "module.h"
#include "scope.h"

namespace stint::python {
namespace {

struct ScopedFunction {
  PyObject head;
  vectorcallfunc call;
  PyObject* scope;
  PyObject* function;
  PyObject* file;  // It owns the text of `where`.
  detail::SourceLine where;
  PyObject* attributes;
  PyObject* weak_references;
};

ScopedFunction& AsScoped(PyObject* self) { return *reinterpret_cast<ScopedFunction*>(self); }

// Nothing here has a destructor. At exit, Python may unwind a daemon thread without the GIL.
PyObject* CallScoped(PyObject* self, PyObject* const* args, size_t flags, PyObject* keys) {
  const ScopedFunction& scoped = AsScoped(self);
  const auto& scope = *reinterpret_cast<ScopeObject*>(scoped.scope);
  if (!IsRecorded(scope)) return PyObject_Vectorcall(scoped.function, args, flags, keys);
  OpenCall call;
  if (!BeginCall(scope, scoped.where, call)) return nullptr;
  PyObject* const result = PyObject_Vectorcall(scoped.function, args, flags, keys);
  EndCall(call);
  return result;
}

// (scope, function, file, line). A line of 0 is unknown.
PyObject* NewScoped(PyTypeObject* type, PyObject* args, PyObject* /*keywords*/) {
  PyObject* scope = nullptr;
  PyObject* function = nullptr;
  PyObject* file = nullptr;
  unsigned line = 0;
  if (PyArg_ParseTuple(args, "O!OUI", &scope_type, &scope, &function, &file, &line) == 0)
    return nullptr;
  Reference readable_file(NewReadableText(file));
  PyObject* const self = readable_file ? type->tp_alloc(type, 0) : nullptr;
  if (self == nullptr) return nullptr;
  ScopedFunction& scoped = AsScoped(self);
  scoped.call = &CallScoped;
  scoped.scope = Py_NewRef(scope);
  scoped.function = Py_NewRef(function);
  scoped.file = readable_file.release();
  if (line != 0) scoped.where = detail::SourceLine::Here(ViewOf(scoped.file).data(), line);
  return self;
}

PyObject* BindScoped(PyObject* self, PyObject* instance, PyObject* /*owner*/) {
  return instance == nullptr || instance == Py_None ? Py_NewRef(self)
                                                    : PyMethod_New(self, instance);
}

PyObject* AttributeOfScoped(PyObject* self, PyObject* name) {
  PyObject* const own = PyObject_GenericGetAttr(self, name);
  if (own != nullptr || PyErr_ExceptionMatches(PyExc_AttributeError) == 0) return own;
  PyErr_Clear();
  return PyObject_GetAttr(AsScoped(self).function, name);
}

// What decides how the function is called must reach the function.
int SetAttributeOfScoped(PyObject* self, PyObject* name, PyObject* value) {
  for (const char* const each : {"__defaults__", "__kwdefaults__", "__code__"}) {
    if (PyUnicode_Check(name) && PyUnicode_CompareWithASCIIString(name, each) == 0)
      return PyObject_SetAttr(AsScoped(self).function, name, value);
  }
  return PyObject_GenericSetAttr(self, name, value);
}

// isinstance() asks for this, and so inspect and mock take it for the function that it stands for.
PyObject* ClassOfScoped(PyObject* self, void* /*unused*/) {
  auto* const function_type = reinterpret_cast<PyObject*>(&PyFunction_Type);
  const int is_function = PyObject_IsInstance(AsScoped(self).function, function_type);
  if (is_function < 0) return nullptr;
  return is_function != 0 ? Py_NewRef(function_type) : PyObject_Type(self);
}

// A name tells pickle to look the object up in its module.
PyObject* ReduceScoped(PyObject* self, PyObject* /*unused*/) {
  return PyObject_GetAttrString(self, "__qualname__");
}

PyObject* ShowScoped(PyObject* self) {
  return PyUnicode_FromFormat("<stint.scope of %R>", AsScoped(self).function);
}

int TraverseScoped(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(AsScoped(self).scope);
  Py_VISIT(AsScoped(self).function);
  Py_VISIT(AsScoped(self).attributes);
  return 0;
}

void DeleteScoped(PyObject* self) {
  const ScopedFunction& scoped = AsScoped(self);
  PyObject_GC_UnTrack(self);
  if (scoped.weak_references != nullptr) PyObject_ClearWeakRefs(self);
  Py_XDECREF(scoped.attributes);
  Py_DECREF(scoped.scope);
  Py_DECREF(scoped.function);
  Py_DECREF(scoped.file);
  PyObject_GC_Del(self);
}

}  // namespace

bool AddScopedFunctions(PyObject* module) {
  static PyMethodDef methods[] = {{"__reduce__", &ReduceScoped, METH_NOARGS, nullptr}, {}};
  static PyGetSetDef properties[] = {
      {"__dict__", &PyObject_GenericGetDict, &PyObject_GenericSetDict, nullptr, nullptr},
      {"__class__", &ClassOfScoped, nullptr, nullptr, nullptr},
      {}};
  static PyTypeObject type;
  Py_SET_REFCNT(&type, 1);
  type.tp_name = "stint._stint.ScopedFunction";
  type.tp_basicsize = sizeof(ScopedFunction);
  type.tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_HAVE_VECTORCALL |
                  Py_TPFLAGS_METHOD_DESCRIPTOR;
  type.tp_vectorcall_offset = offsetof(ScopedFunction, call);
  type.tp_dictoffset = offsetof(ScopedFunction, attributes);
  type.tp_weaklistoffset = offsetof(ScopedFunction, weak_references);
  type.tp_new = &NewScoped;
  type.tp_call = &PyVectorcall_Call;
  type.tp_descr_get = &BindScoped;
  type.tp_getattro = &AttributeOfScoped;
  type.tp_setattro = &SetAttributeOfScoped;
  type.tp_repr = &ShowScoped;
  type.tp_traverse = &TraverseScoped;
  type.tp_dealloc = &DeleteScoped;
  type.tp_methods = methods;
  type.tp_getset = properties;
  return PyModule_AddType(module, &type) == 0;
}

}  // namespace stint::python
