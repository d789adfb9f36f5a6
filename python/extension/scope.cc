// stint.scope as a block, and instants.

#include "scope.h"

#include <cstddef>
#include <new>
#include <optional>

#include "module.h"
#include "spare_objects.h"
#include "suspension.h"

namespace stint::python {

PyTypeObject scope_type;

namespace {

SpareObjects<ScopeObject> spare_scopes;

ScopeObject& AsScope(PyObject* self) { return *reinterpret_cast<ScopeObject*>(self); }

ScopeObject* AllocateScope() {
  ScopeObject* const spare = spare_scopes.Take(scope_type);
  return spare != nullptr ? spare : PyObject_GC_New(ScopeObject, &scope_type);
}

bool ReadTypeAndLevel(PyObject* const* args, Py_ssize_t count, ScopeObject& scope) {
  int type = 0;
  if (PyArg_Parse(args[1], "i", &type) == 0) return false;
  if (type < 0 || type >= static_cast<int>(TracerEventType::Request)) {
    PyErr_Format(PyExc_ValueError, "%d is no stint.Type", type);
    return false;
  }
  scope.type = static_cast<TracerEventType>(type);
  return count < 3 || PyArg_Parse(args[2], "i", &scope.level) != 0;
}

bool KeepKeywords(PyObject* keys, PyObject* const* values, ScopeObject& scope) {
  scope.values = PyTuple_New(PyTuple_GET_SIZE(keys));
  if (scope.values == nullptr) return false;
  for (Py_ssize_t index = 0; index < PyTuple_GET_SIZE(keys); ++index)
    PyTuple_SET_ITEM(scope.values, index, Py_NewRef(values[index]));
  scope.keys = Py_NewRef(keys);
  PyObject_GC_Track(&scope);  // Only its values can be part of a cycle.
  return true;
}

// (name, type, level, /, **args)
STINT_INLINE PyObject* MakeScope(PyObject* const* args, Py_ssize_t count, PyObject* keys) {
  if (!HasArguments(count, 1, 3)) return nullptr;
  const bool is_ascii = PyUnicode_CheckExact(args[0]) && PyUnicode_IS_COMPACT_ASCII(args[0]);
  PyObject* const name = STINT_LIKELY(is_ascii) ? Py_NewRef(args[0]) : NewReadableText(args[0]);
  ScopeObject* const scope = name != nullptr ? AllocateScope() : nullptr;
  if (scope == nullptr) {
    Py_XDECREF(name);
    return nullptr;
  }
  scope->name = name;
  scope->keys = scope->values = nullptr;
  scope->type = TracerEventType::UserDefined;
  scope->level = 1;
  scope->newest_block = nullptr;
  if ((count == 1 || ReadTypeAndLevel(args, count, *scope)) &&
      (keys == nullptr || KeepKeywords(keys, args + count, *scope))) {
    return &scope->head;
  }
  Py_DECREF(&scope->head);
  return nullptr;
}

PyObject* CallScopeType(PyObject* /*type*/, PyObject* const* args, size_t flags, PyObject* keys) {
  return MakeScope(args, PyVectorcall_NARGS(flags), keys);
}

PyObject* Decorate(PyObject* self, PyObject* args, PyObject* /*keywords*/) {
  PyObject* function = nullptr;
  if (PyArg_ParseTuple(args, "O:scope", &function) == 0) return nullptr;
  return PyObject_CallFunctionObjArgs(helpers.decorate, self, function, nullptr);
}

// (name, type, level, keys, values)
PyObject* PartsOfScope(PyObject* self, PyObject* /*unused*/) {
  const ScopeObject& scope = AsScope(self);
  const int type = static_cast<int>(scope.type);
  if (scope.keys == nullptr) return Py_BuildValue("Oii()()", scope.name, type, scope.level);
  return Py_BuildValue("OiiOO", scope.name, type, scope.level, scope.keys, scope.values);
}

// A block that awaits becomes a request, so that the scopes inside it find it again after each
// await. Any other can only leave its thread, and so is nobody's parent.
bool BeginSuspendingBlock(ScopeObject& scope, Suspension suspension, OpenBlock& block) {
  if (suspension == Suspension::kAwaits && scope.type == TracerEventType::UserDefined &&
      detail::IsTypeRecorded(TracerEventType::Request, scope.level)) {
    block.request = PyObject_CallOneArg(helpers.enter_as_request, &scope.head);
    return block.request != nullptr;
  }
  if (!BeginCall(scope, {}, block.call)) return false;
  if (block.call.scope.token != 0) block.call.scope = detail::DetachScope(block.call.scope);
  EndStretch(block.call.stretch);
  return true;
}

// The link to the newest block that the running code has entered, or else to the newest of all.
STINT_INLINE OpenBlock** LinkToOwnBlock(ScopeObject& scope) {
  if (scope.newest_block != nullptr && scope.newest_block->older != nullptr) {
    const void* const owner = PyThreadState_Get()->exc_info;
    for (OpenBlock** link = &scope.newest_block; *link != nullptr; link = &(*link)->older) {
      if ((*link)->owner == owner) return link;
    }
  }
  return &scope.newest_block;
}

// Ends the block's call, and gives the caller its request, if it has one.
STINT_INLINE PyObject* RemoveBlock(ScopeObject& scope, OpenBlock** link) {
  OpenBlock* const block = *link;
  *link = block->older;
  EndCall(block->call);
  PyObject* const request = block->request;
  if (block != &scope.first_block) PyMem_Free(block);
  return request;
}

STINT_INLINE bool BeginBlock(ScopeObject& scope, const PyThreadState& thread, OpenBlock& block) {
  const std::optional<Suspension> suspension = FindSuspension(thread);
  if (STINT_LIKELY(suspension == Suspension::kNone)) return BeginCall(scope, {}, block.call);
  return suspension && BeginSuspendingBlock(scope, *suspension, block);
}

PyObject* EnterScope(PyObject* self) {
  ScopeObject& scope = AsScope(self);
  const PyThreadState& thread = *PyThreadState_Get();
  // Beginning may run Python code, and so other threads. It is linked only afterwards.
  OpenBlock block;
  if (IsRecorded(scope) && !BeginBlock(scope, thread, block)) return nullptr;
  block.owner = thread.exc_info;
  block.older = scope.newest_block;
  void* const memory = block.older == nullptr ? &scope.first_block : PyMem_Malloc(sizeof block);
  if (memory == nullptr) {
    EndCall(block.call);
    Py_XDECREF(block.request);
    return PyErr_NoMemory();
  }
  scope.newest_block = new (memory) OpenBlock(block);
  return Py_NewRef(self);
}

PyObject* ExitScope(PyObject* self) {
  ScopeObject& scope = AsScope(self);
  if (scope.newest_block == nullptr) Py_RETURN_NONE;
  PyObject* const request = RemoveBlock(scope, LinkToOwnBlock(scope));
  if (STINT_LIKELY(request == nullptr)) Py_RETURN_NONE;
  PyObject* const result = PyObject_CallMethod(request, "__exit__", nullptr);
  Py_DECREF(request);
  return result;
}

PyObject* AddScopeArgs(PyObject* self, PyObject* const* values, Py_ssize_t count, PyObject* keys) {
  if (!HasArguments(count, 0, 0)) return nullptr;
  ScopeObject& scope = AsScope(self);
  const OpenBlock* const own = *LinkToOwnBlock(scope);
  if (own != nullptr && own->request != nullptr) {
    const Reference add_args(PyObject_GetAttrString(own->request, "add_args"));
    return add_args ? PyObject_Vectorcall(add_args.get(), values, 0, keys) : nullptr;
  }
  if (own == nullptr || own->call.scope.token == 0) Py_RETURN_NONE;
  Keywords keywords;
  if (!keywords.Read(keys, values)) return nullptr;
  // Reading a value may have run any code, so the block is looked for again.
  if (OpenBlock* const block = *LinkToOwnBlock(scope);
      block != nullptr && block->call.scope.token != 0)
    block->call.scope = detail::AddScopeArgs(block->call.scope, keywords.args());
  Py_RETURN_NONE;
}

int TraverseScope(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(AsScope(self).values);
  return 0;
}

void DeleteScope(PyObject* self) {
  ScopeObject& scope = AsScope(self);
  if (scope.keys != nullptr) {
    PyObject_GC_UnTrack(self);
    Py_DECREF(scope.keys);
    Py_DECREF(scope.values);
  }
  while (scope.newest_block != nullptr) Py_XDECREF(RemoveBlock(scope, &scope.newest_block));
  Py_DECREF(scope.name);
  if (!spare_scopes.Keep(scope)) PyObject_GC_Del(self);
}

PyObject* const* ValuesOf(const ScopeObject& scope) {
  return scope.values != nullptr ? PySequence_Fast_ITEMS(scope.values) : nullptr;
}

PyObject* Instant(PyObject* /*module*/, PyObject* const* args, Py_ssize_t count, PyObject* keys) {
  const Reference object(MakeScope(args, count, keys));
  if (!object) return nullptr;
  const ScopeObject& scope = AsScope(object.get());
  if (!IsRecorded(scope)) Py_RETURN_NONE;
  Keywords keywords;
  if (!keywords.Read(scope.keys, ValuesOf(scope)) || !NameThreadOnce()) return nullptr;
  Stretch stretch;
  FollowContext(stretch);
  RecordInstantEvent(ViewOf(scope.name), keywords.args(), scope.type, scope.level, {});
  EndStretch(stretch);
  Py_RETURN_NONE;
}

PyObject* IsEnabled(PyObject* /*module*/, PyObject* args) {
  int level = 1;
  if (PyArg_ParseTuple(args, "|i:is_enabled", &level) == 0) return nullptr;
  return PyBool_FromLong(RecordEvent::IsEnabled(level) ? 1 : 0);
}

PyObject* NameThread(PyObject* /*module*/, PyObject* text) {
  const Reference name(NewReadableText(text));
  if (!name) return nullptr;
  is_thread_named = true;
  SetThreadName(ViewOf(name.get()));
  Py_RETURN_NONE;
}

}  // namespace

bool BeginCallWithArguments(const ScopeObject& scope, detail::SourceLine where, OpenCall& call) {
  Keywords keywords;
  if (!keywords.Read(scope.keys, ValuesOf(scope))) return false;
  if (has_had_requests) FollowContext(call.stretch);
  call.scope = detail::BeginInLibrary(ViewOf(scope.name),
                                      detail::ScopeKind(scope.type, EventRole::kOrdinary),
                                      scope.level, where, keywords.args());
  return true;
}

bool AddScopes(PyObject* module) {
  static PyMethodDef methods[] = {
      {"add_args", AsMethod(&AddScopeArgs), METH_FASTCALL | METH_KEYWORDS,
       "add_args($self, /, **args)\n--\n\nGives the open block what is only known by now."},
      {"_parts", &PartsOfScope, METH_NOARGS, nullptr},
      {}};
  static PyMethodDef functions[] = {
      {"instant", AsMethod(&Instant), METH_FASTCALL | METH_KEYWORDS,
       "instant(name, type=7, level=1, /, **args)\n--\n\nMarks a moment."},
      {"is_enabled", &IsEnabled, METH_VARARGS,
       "is_enabled(level=1, /)\n--\n\nWhether a scope of this level would be recorded now."},
      {"set_thread_name", &NameThread, METH_O,
       "set_thread_name(name, /)\n--\n\nNames the calling thread in recordings."},
      {}};
  PyTypeObject& type = scope_type;
  Py_SET_REFCNT(&type, 1);
  type.tp_name = "stint.scope";
  type.tp_doc =
      "scope(name, type=7, level=1, /, **args)\n--\n\n"
      "Times a `with` block or, as a decorator, each call of a function.";
  type.tp_basicsize = sizeof(ScopeObject);
  type.tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC;
  type.tp_vectorcall = &CallScopeType;
  type.tp_call = &Decorate;
  type.tp_traverse = &TraverseScope;
  type.tp_dealloc = &DeleteScope;
  type.tp_methods = methods;
  // PyModule_AddType() may take a type that has a dict to be ready already.
  type.tp_dict = NewBlockMethods(&EnterScope, &ExitScope);
  return type.tp_dict != nullptr && PyType_Ready(&type) == 0 &&
         PyModule_AddType(module, &type) == 0 && PyModule_AddFunctions(module, functions) == 0;
}

}  // namespace stint::python
