#include "suspension.h"

#include "module.h"

#if PY_VERSION_HEX < 0x030C0000
#define PyUnstable_Code_GetExtra _PyCode_GetExtra
#define PyUnstable_Code_SetExtra _PyCode_SetExtra
#define PyUnstable_Eval_RequestCodeExtraIndex _PyEval_RequestCodeExtraIndex
#endif

namespace stint::python {
namespace {

Py_ssize_t blocks_slot = -1;  // Where each code object keeps the result of blocks_of().

PyObject* BlocksOf(PyObject* code) {
  void* kept = nullptr;
  if (PyUnstable_Code_GetExtra(code, blocks_slot, &kept) != 0) return nullptr;
  if (kept != nullptr) return static_cast<PyObject*>(kept);
  PyObject* const blocks = PyObject_CallOneArg(helpers.blocks_of, code);
  if (blocks == nullptr || PyUnstable_Code_SetExtra(code, blocks_slot, blocks) == 0) return blocks;
  Py_DECREF(blocks);
  return nullptr;
}

// The frame, which is running, keeps both of these alive.
PyCodeObject* CodeOf(PyFrameObject* frame) {
  PyCodeObject* const code = PyFrame_GetCode(frame);
  Py_DECREF(code);
  return code;
}
PyFrameObject* CallerOf(PyFrameObject* frame) {
  PyFrameObject* const caller = PyFrame_GetBack(frame);
  Py_XDECREF(caller);
  return caller;
}

// Under @contextmanager, a generator's `yield` stands for the block of whoever uses it.
bool IsContextManager(PyFrameObject* generator) {
  PyFrameObject* const caller = CallerOf(generator);
  if (caller == nullptr) return false;
  const auto* const code = reinterpret_cast<PyObject*>(CodeOf(caller));
  return code == helpers.context_manager_entry || code == helpers.async_context_manager_entry;
}

PyObject* Suspends(PyObject* /*module*/, PyObject* /*unused*/) {
  const std::optional<Suspension> found = FindSuspension(*PyThreadState_Get());
  return found ? PyLong_FromLong(static_cast<long>(*found)) : nullptr;
}

}  // namespace

// The `with` statement may be some frames up, if an object wraps the scope. Where there is none, as
// with an ExitStack, the block may last as long as the nearest generator or coroutine.
std::optional<Suspension> FindSuspensionInFrames() {
  for (PyFrameObject* frame = PyEval_GetFrame(); frame != nullptr; frame = CallerOf(frame)) {
    PyCodeObject* const code = CodeOf(frame);
    PyObject* const blocks = BlocksOf(reinterpret_cast<PyObject*>(code));
    const Reference offset(blocks != nullptr ? PyLong_FromLong(PyFrame_GetLasti(frame)) : nullptr);
    if (!offset) return std::nullopt;

    Suspension found = Suspension::kYields;
    if (PyObject* const block = PyDict_GetItem(blocks, offset.get())) {
      found = static_cast<Suspension>(PyLong_AsLong(block));
    } else if ((code->co_flags & CO_COROUTINE) != 0) {
      found = Suspension::kAwaits;
    } else if ((code->co_flags & (CO_GENERATOR | CO_ASYNC_GENERATOR)) == 0) {
      continue;
    }
    if (found != Suspension::kYields || !IsContextManager(frame)) return found;
  }
  if (PyErr_Occurred() != nullptr) return std::nullopt;
  return Suspension::kNone;
}

bool AddSuspension(PyObject* module) {
  blocks_slot = PyUnstable_Eval_RequestCodeExtraIndex(
      [](void* blocks) { Py_XDECREF(static_cast<PyObject*>(blocks)); });
  if (blocks_slot < 0) {
    PyErr_SetString(PyExc_ImportError, "other tools have taken every slot of code objects");
    return false;
  }
  static PyMethodDef functions[] = {{"suspension", &Suspends, METH_NOARGS, nullptr}, {}};
  return PyModule_AddFunctions(module, functions) == 0;
}

}  // namespace stint::python
