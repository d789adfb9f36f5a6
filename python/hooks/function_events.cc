// How Python tells of its functions: through sys.monitoring, or in 3.11 by letting us evaluate each
// frame. A profile function would work there too, but it slows all bytecode, and is one thread's.

#include <array>

#include "functions.h"

namespace stint::python {

// 3.11's _PyInterpreterFrame, as far as it is needed.
struct Frame311 {
  PyObject* function;
  PyObject* globals;
  PyObject* builtins;
  PyObject* locals;
  PyObject* code;
};
using FrameEvaluator = PyObject* (*)(PyThreadState*, Frame311*, int is_throwing);

// NOLINTBEGIN(bugprone-reserved-identifier): 3.11's own names.
extern "C" {
#define STINT_IF_PRESENT __attribute__((weak, visibility("default")))
STINT_IF_PRESENT PyObject* _PyEval_EvalFrameDefault(PyThreadState*, Frame311*, int);
STINT_IF_PRESENT FrameEvaluator _PyInterpreterState_GetEvalFrameFunc(PyInterpreterState*);
STINT_IF_PRESENT void _PyInterpreterState_SetEvalFrameFunc(PyInterpreterState*, FrameEvaluator);
#undef STINT_IF_PRESENT
}
// NOLINTEND(bugprone-reserved-identifier)

namespace {

// Python's default limit. Deeper calls are not recorded.
constexpr size_t kDeepestCall = 1000;

// Does nothing if another tool has its own in place.
bool ReplaceEvaluator(FrameEvaluator from, FrameEvaluator to) {
  PyInterpreterState* const interpreter = PyInterpreterState_Get();
  if (_PyInterpreterState_GetEvalFrameFunc(interpreter) != from) return false;
  _PyInterpreterState_SetEvalFrameFunc(interpreter, to);
  return true;
}

// Early releases of 3.11 soon run `object[key]` without the evaluator, unless the version number of
// __getitem__ is too large for their cache. That number follows the entry point.
void KeepFromInlining(PyObject* function) {
  static uint32_t unused_version = UINT32_MAX;
  auto& version = *reinterpret_cast<uint32_t*>(EntryPointIn(function) + sizeof(void*));
  if (version <= UINT16_MAX) version = unused_version--;
}

PyObject* EvaluateFrame(PyThreadState* thread, Frame311* frame, int is_throwing) {
  thread_local size_t depth = 0;
  // With an evaluator, each call takes room on the C stack, which a deep recursion would overflow.
  const bool stands_aside =
      ++depth > kDeepestCall && ReplaceEvaluator(&EvaluateFrame, &_PyEval_EvalFrameDefault);
  Function* const function = Function::Of(frame->code);
  if (function != nullptr && function->is_subscript()) KeepFromInlining(frame->function);
  const Function::Call call = function == nullptr ? Function::Call{} : function->Begin();
  PyObject* const result = _PyEval_EvalFrameDefault(thread, frame, is_throwing);
  if (function != nullptr) Function::End(call);
  if (stands_aside) ReplaceEvaluator(&_PyEval_EvalFrameDefault, &EvaluateFrame);
  --depth;
  return result;
}

PyObject* EvaluateFrames(PyObject* /*module*/, PyObject* /*unused*/) {
  const bool is_ours = IsPython311() && ReplaceEvaluator(&_PyEval_EvalFrameDefault, &EvaluateFrame);
  return PyBool_FromLong(is_ours ? 1 : 0);
}

// It has no destructor, since Python may still run while a thread or the process ends.
struct OpenCalls {
  size_t depth;  // Those beyond the array are only counted.
  std::array<Function::Call, kDeepestCall> calls;
};
thread_local OpenCalls own_calls;

PyObject* disable_event = nullptr;  // sys.monitoring.DISABLE, which spares one place its event.

// Python refuses to disable the events of exceptions.
template <bool kMayDisable>
PyObject* OnBegin(PyObject* /*module*/, PyObject* const* args, Py_ssize_t /*count*/) noexcept {
  OpenCalls& open = own_calls;
  Function* const function = Function::Of(args[0]);
  if (function == nullptr || function->is_done())
    return Py_NewRef(kMayDisable ? disable_event : Py_None);
  if (open.depth < kDeepestCall) open.calls[open.depth] = function->Begin();
  ++open.depth;
  return Py_NewRef(Py_None);
}

template <bool kMayDisable>
PyObject* OnEnd(PyObject* /*module*/, PyObject* const* args, Py_ssize_t /*count*/) noexcept {
  OpenCalls& open = own_calls;
  const Function* const function = Function::Of(args[0]);
  if (function == nullptr || function->is_done())
    return Py_NewRef(kMayDisable ? disable_event : Py_None);
  if (open.depth > kDeepestCall) {
    --open.depth;
    return Py_NewRef(Py_None);
  }
  // It is the newest, unless it began before we listened, or greenlets have switched stacks.
  for (size_t index = function->has_open_calls() ? open.depth : 0; index-- > 0;) {
    if (open.calls[index].function != function) continue;
    Function::End(open.calls[index]);
    for (--open.depth; index < open.depth; ++index) open.calls[index] = open.calls[index + 1];
    break;
  }
  return Py_NewRef(Py_None);
}

PyObject* SetDisable(PyObject* /*module*/, PyObject* disable) {
  disable_event = Py_NewRef(disable);
  return Py_NewRef(Py_None);
}

PyObject* ShowEverywhere(PyObject* /*module*/, PyObject* is_shown) {
  ShowFunctionsEverywhere(is_shown == Py_True);
  return Py_NewRef(Py_None);
}

}  // namespace

bool AddFunctionEvents(PyObject* module) {
  static PyMethodDef methods[] = {{"evaluate_frames", &EvaluateFrames, METH_NOARGS, nullptr},
                                  {"set_disable", &SetDisable, METH_O, nullptr},
                                  {"show_everywhere", &ShowEverywhere, METH_O, nullptr},
                                  {"on_start", AsMethod(&OnBegin<true>), METH_FASTCALL, nullptr},
                                  {"on_throw", AsMethod(&OnBegin<false>), METH_FASTCALL, nullptr},
                                  {"on_return", AsMethod(&OnEnd<true>), METH_FASTCALL, nullptr},
                                  {"on_unwind", AsMethod(&OnEnd<false>), METH_FASTCALL, nullptr},
                                  {}};
  return PyModule_AddFunctions(module, methods) == 0;
}

}  // namespace stint::python
