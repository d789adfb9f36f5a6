// Scopes around some of PyTorch's Python functions.
//
// Nothing is wrapped or replaced. Each function object only gets another C entry point, so that
// pickle, TorchScript, torch.fx and torch.compile all see PyTorch as it was.

#include <stint/record_event.h>

#include <cstring>
#include <optional>

#include "functions.h"
#include "integrations/torch/operators.h"
#include "integrations/torch/steps.h"
#include "module_paths.h"
#include "trace/model/python_names.h"
#include "weak_table.h"

namespace stint::python {

using EntryPoint = PyObject* (*)(PyObject* function, PyObject* const* args, size_t count_and_flag,
                                 PyObject* keywords);

// Public, but not in the stable ABI. The second came with 3.12.
extern "C" {
__attribute__((visibility("default"))) EntryPoint PyVectorcall_Function(PyObject*);
__attribute__((weak, visibility("default"))) void PyFunction_SetVectorcall(PyObject*, EntryPoint);
}

namespace {

EntryPoint usual_entry = nullptr;
PyObject* is_grad_enabled = nullptr;

thread_local PyObject* running_model = nullptr;  // The innermost module or compiled region.
thread_local bool is_compiling = false;

// Gives a variable a value until the end of the block.
template <typename T>
class Setting {
 public:
  Setting(T& variable, T value) : variable_(variable), before_(std::exchange(variable, value)) {}
  ~Setting() { variable_ = before_; }
  Setting(const Setting&) = delete;
  Setting& operator=(const Setting&) = delete;

 private:
  T& variable_;
  T before_;
};

// The arguments of an entry point.
struct PendingCall {
  PyObject* Run() const { return usual_entry(function, args, count_and_flag, keywords); }
  PyObject* RunWith(Visibility visibility) const {
    const Visibility outer = ExchangeVisibility(visibility);
    PyObject* const result = Run();
    ExchangeVisibility(outer);
    return result;
  }
  PyObject* self() const { return count_and_flag << 1 == 0 ? nullptr : args[0]; }

  PyObject* function;
  PyObject* const* args;
  size_t count_and_flag;  // The flag is the top bit.
  PyObject* keywords;
};

struct ScopeName {
  std::string text;
};

RecordEvent ScopeOf(std::string_view name, TracerEventType type) {
  return RecordEvent(name, type, 1, EventRole::kOrdinary, {});
}

RecordEvent ScopeOf(const PendingCall& call, TracerEventType type) {
  // A function that is being collected has lost its name, and a finaliser may yet call it.
  const ScopeName* const name = WeakTable<ScopeName>::Find(call.function);
  return ScopeOf(name == nullptr ? std::string_view("?") : name->text, type);
}

bool IsTraining() {
  const Reference answer(is_grad_enabled == nullptr ? nullptr
                                                    : PyObject_CallNoArgs(is_grad_enabled));
  if (!answer) PyErr_Clear();
  return answer.get() == Py_True;
}

void NoteModelCall() {
  if (running_model != nullptr) return;
  IsTraining() ? libtorch::NoteForward() : libtorch::NoteForwardWithoutGrad();
}

PyObject* CallModule(const PendingCall& call) {
  if (is_compiling || call.self() == nullptr) return call.Run();
  NoteModelCall();
  const RecordEvent scope =
      ScopeOf(PathOfModule(call.self(), running_model), TracerEventType::Forward);
  const Setting running(running_model, call.self());
  return call.Run();
}

PyObject* CallRegion(const PendingCall& call) {
  NoteModelCall();
  const RecordEvent scope = ScopeOf(call, TracerEventType::Forward);
  const Setting running(running_model, call.function);
  return call.Run();
}

PyObject* CallCompiler(const PendingCall& call) {
  const RecordEvent scope = ScopeOf(call, TracerEventType::Compile);
  const Setting compiling(is_compiling, true);
  return call.RunWith(Visibility::kHidden);
}

PyObject* CallStorage(const PendingCall& call) {
  const RecordEvent scope = ScopeOf(call, TracerEventType::UserDefined);
  return call.RunWith(Visibility::kHidden);
}

PyObject* CallFetch(const PendingCall& call) {
  const RecordEvent scope = ScopeOf(kFetchName, TracerEventType::UserDefined);
  return call.RunWith(Visibility::kShown);
}

struct EpochLength {
  Py_ssize_t batches = 0;  // -1 if the loader cannot say.
};

// Nothing if the loader cannot say.
std::optional<bool> HasAnotherBatch(PyObject* iterator) {
  EpochLength* const length = WeakTable<EpochLength>::FindOrAdd(iterator);
  if (length == nullptr) return std::nullopt;
  const long given = NumberAttribute(iterator, "_num_yielded");
  if (given == 0 || length->batches == 0) {
    const Visibility outer = ExchangeVisibility(Visibility::kHidden);
    length->batches = PyObject_Size(iterator);
    ExchangeVisibility(outer);
    PyErr_Clear();
  }
  return length->batches < 0 ? std::nullopt : std::optional(given < length->batches);
}

// PyTorch gives this a scope itself. A step must begin before that to hold it. Where there may be
// no batch, the step begins only once one has come, and the wait counts for the step before.
PyObject* CallNextBatch(const PendingCall& call) {
  PyObject* const iterator = call.self();
  if (iterator == nullptr) return call.Run();
  const auto note = [](bool has_batch) {
    has_batch ? libtorch::NoteBatch() : libtorch::NotePause();
  };
  const std::optional<bool> has_batch = IsTraining() ? HasAnotherBatch(iterator) : false;
  if (has_batch) note(*has_batch);
  const Setting running(running_model, iterator);  // A transform may be a module.
  const bool only_waits = NumberAttribute(iterator, "_num_workers") > 0;
  PyObject* const batch = only_waits ? call.RunWith(Visibility::kHidden) : call.Run();
  if (!has_batch) note(batch != nullptr);
  return batch;
}

template <PyObject* (*kCall)(const PendingCall&)>
PyObject* Enter(PyObject* function, PyObject* const* args, size_t count_and_flag,
                PyObject* keywords) {
  const PendingCall call{function, args, count_and_flag, keywords};
  return RecordEvent::IsEnabled(0) ? kCall(call) : call.Run();
}

void SetEntryPoint(PyObject* function, EntryPoint entry) {
  if (!IsPython311()) return PyFunction_SetVectorcall(function, entry);
  std::memcpy(EntryPointIn(function), &entry, sizeof entry);
}

PyObject* TimeCalls(PyObject* /*module*/, PyObject* args) {
  constexpr std::pair<std::string_view, EntryPoint> kEntries[] = {
      {"module", &Enter<CallModule>},     {"region", &Enter<CallRegion>},
      {"compiler", &Enter<CallCompiler>}, {"storage", &Enter<CallStorage>},
      {"fetch", &Enter<CallFetch>},       {"next batch", &Enter<CallNextBatch>}};
  PyObject* function = nullptr;
  const char* role = nullptr;
  const char* name = "";
  if (PyArg_ParseTuple(args, "Os|s", &function, &role, &name) == 0) return nullptr;
  if (usual_entry == nullptr) usual_entry = PyVectorcall_Function(function);
  if (PyVectorcall_Function(function) != usual_entry) return Py_NewRef(Py_None);
  if (ScopeName* const own = WeakTable<ScopeName>::FindOrAdd(function)) own->text = name;
  for (const auto& [each, entry] : kEntries) {
    if (each == role) SetEntryPoint(function, entry);
  }
  return Py_NewRef(Py_None);
}

PyObject* AttachToTorch(PyObject* /*module*/, PyObject* own_is_grad_enabled) {
  is_grad_enabled = Py_NewRef(own_is_grad_enabled);
  return PyBool_FromLong(libtorch::Attach(nullptr) ? 1 : 0);
}

PyObject* HasTensorHooks(PyObject* /*module*/, PyObject* /*unused*/) {
  return PyBool_FromLong(libtorch::HasTensorHooks() ? 1 : 0);
}

PyObject* RecordShapes(PyObject* /*module*/, PyObject* /*unused*/) {
  EnableOpInfoRecorder();
  return Py_NewRef(Py_None);
}

PyObject* RecordMemory(PyObject* /*module*/, PyObject* /*unused*/) {
  EnableMemoryRecorder();
  return Py_NewRef(Py_None);
}

PyObject* ExpectSteps(PyObject* /*module*/, PyObject* on_this_thread) {
  libtorch::ExpectSteps(on_this_thread == Py_True);
  return Py_NewRef(Py_None);
}

PyObject* NoteNewOptimiser(PyObject* /*module*/, PyObject* /*unused*/) {
  libtorch::NoteNewOptimiser();
  return Py_NewRef(Py_None);
}

PyObject* EndStep(PyObject* /*module*/, PyObject* /*unused*/) {
  libtorch::EndInferredStep();
  return Py_NewRef(Py_None);
}

}  // namespace

bool AddTorchCalls(PyObject* module) {
  static PyMethodDef methods[] = {{"time_calls", &TimeCalls, METH_VARARGS, nullptr},
                                  {"attach_to_torch", &AttachToTorch, METH_O, nullptr},
                                  {"has_tensor_hooks", &HasTensorHooks, METH_NOARGS, nullptr},
                                  {"record_shapes", &RecordShapes, METH_NOARGS, nullptr},
                                  {"record_memory", &RecordMemory, METH_NOARGS, nullptr},
                                  {"expect_steps", &ExpectSteps, METH_O, nullptr},
                                  {"note_new_optimiser", &NoteNewOptimiser, METH_NOARGS, nullptr},
                                  {"end_step", &EndStep, METH_NOARGS, nullptr},
                                  {}};
  return PyModule_AddFunctions(module, methods) == 0;
}

}  // namespace stint::python
