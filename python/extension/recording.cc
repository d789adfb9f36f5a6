// The calls behind _recording.py and _profile.py. Paths and options come as bytes.

#include <stint/detail/bindings.h>
#include <stint/profiler.h>

#include <chrono>
#include <cstdint>
#include <exception>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "arguments.h"
#include "module.h"

namespace stint::python {
namespace {

PyObject* error_type = nullptr;

PyObject* Raise(PyObject* type, const Status& status) {
  if (const Reference message(NewText(status.message())); message)
    PyErr_SetObject(type, message.get());
  return nullptr;
}

// Lets other threads run during a call that may wait for a file. False leaves an exception set.
template <typename Call>
bool WithoutGil(Call call) {
  Status status;
  PyThreadState* const thread = PyEval_SaveThread();
  try {
    status = call();
  } catch (const std::exception&) {
    status = Status("out of memory");
  }
  PyEval_RestoreThread(thread);
  if (!status.ok()) Raise(error_type, status);
  return status.ok();
}

template <typename Call>
PyObject* NoneWithoutGil(Call call) {
  return WithoutGil(call) ? Py_NewRef(Py_None) : nullptr;
}

using HeldProfile = std::optional<Profile>;

template <typename Make>
PyObject* NewProfile(Make make) {
  PyObject* const capsule = NewCapsule<HeldProfile>();
  if (capsule == nullptr) return nullptr;
  HeldProfile& profile = *InCapsule<HeldProfile>(capsule);
  if (WithoutGil([&] { return profile.emplace(make()).status(); })) return capsule;
  Py_DECREF(capsule);
  return nullptr;
}

// Calls `use` with the options that the pairs of names and values give.
template <typename Use>
PyObject* WithOptions(PyObject* pairs, Use use) {
  return Catching([&]() -> PyObject* {
    Options options;
    for (Py_ssize_t index = 0; index < PyTuple_GET_SIZE(pairs); ++index) {
      const char* name = nullptr;
      const char* value = nullptr;
      if (PyArg_Parse(PyTuple_GET_ITEM(pairs, index), "(sy)", &name, &value) == 0) return nullptr;
      if (const Status status = detail::SetOption(options, name, value); !status.ok())
        return Raise(PyExc_ValueError, status);
    }
    return NoneWithoutGil([&] { return use(options); });
  });
}

PyObject* StartRecording(PyObject* /*module*/, PyObject* pairs) {
  return WithOptions(pairs, [](const Options& options) { return Start(options); });
}

PyObject* InheritRecording(PyObject* /*module*/, PyObject* pairs) {
  return WithOptions(pairs, [](const Options& options) {
    detail::InheritRecording(options);
    return Status();
  });
}

PyObject* OptionsForChild(PyObject* /*module*/, PyObject* /*unused*/) {
  return Catching([] {
    Reference pairs(PyList_New(0));
    for (const auto& [name, text] : detail::OptionsForChild()) {
      const Reference pair(Py_BuildValue("(sy)", name.c_str(), text.c_str()));
      if (pairs && (!pair || PyList_Append(pairs.get(), pair.get()) != 0)) pairs.reset();
    }
    return pairs.release();
  });
}

PyObject* StopRecording(PyObject* /*module*/, PyObject* /*unused*/) { return NewProfile(&Stop); }
PyObject* TakeSnapshot(PyObject* /*module*/, PyObject* /*unused*/) { return NewProfile(&Snapshot); }

PyObject* Records(PyObject* /*module*/, PyObject* /*unused*/) {
  return PyBool_FromLong(IsRecording() ? 1 : 0);
}

PyObject* DumpRecording(PyObject* /*module*/, PyObject* args) {
  const char* path = nullptr;
  if (PyArg_ParseTuple(args, "y", &path) == 0) return nullptr;
  return NoneWithoutGil([path] { return Dump(path); });
}

// set_trigger(name, ns), where None clears it.
PyObject* ChangeTrigger(PyObject* /*module*/, PyObject* args) {
  const char* name = nullptr;
  PyObject* limit = nullptr;
  long long ns = 0;
  if (PyArg_ParseTuple(args, "sO", &name, &limit) == 0 ||
      (limit != Py_None && PyArg_Parse(limit, "L", &ns) == 0)) {
    return nullptr;
  }
  return NoneWithoutGil([&] {
    if (limit != Py_None) return SetTrigger(name, std::chrono::nanoseconds(ns));
    ClearTrigger(name);
    return Status();
  });
}

PyObject* LoadProfile(PyObject* /*module*/, PyObject* args) {
  const char* path = nullptr;
  if (PyArg_ParseTuple(args, "y", &path) == 0) return nullptr;
  return NewProfile([path] { return Profile::Load(path); });
}

PyObject* SaveProfile(PyObject* /*module*/, PyObject* args) {
  PyObject* capsule = nullptr;
  const char* path = nullptr;
  if (PyArg_ParseTuple(args, "Oy", &capsule, &path) == 0) return nullptr;
  const HeldProfile* const profile = InCapsule<HeldProfile>(capsule);
  return profile != nullptr ? NoneWithoutGil([&] { return (*profile)->Save(path); }) : nullptr;
}

struct NewValue {
  PyObject* operator()(bool value) const { return PyBool_FromLong(value ? 1 : 0); }
  PyObject* operator()(int64_t value) const { return PyLong_FromLongLong(value); }
  PyObject* operator()(uint64_t value) const { return PyLong_FromUnsignedLongLong(value); }
  PyObject* operator()(double value) const { return PyFloat_FromDouble(value); }
  PyObject* operator()(const std::string& value) const { return NewText(value); }
};

PyObject* NewArgsOfSpan(const Span& span) {
  Reference args(PyDict_New());
  for (const auto& [key, value] : span.args) {
    if (args && !SetItem(args.get(), key, std::visit(NewValue(), value))) args.reset();
  }
  return args.release();
}

PyObject* NewSpanRow(const Span& span) {
  Reference row(PyDict_New());
  const auto set = [&row](const char* key, const auto& value) {
    return SetItem(row.get(), key, NewValue()(value));
  };
  const bool is_whole =
      row && set("name", span.name) &&
      SetItem(row.get(), "parent",
              span.parent != nullptr ? NewText(span.parent->name) : Py_NewRef(Py_None)) &&
      set("thread", span.thread) && set("begin_ns", span.begin_ns) &&
      set("wall_ns", span.wall_ns) && set("self_ns", span.self_ns) && set("gpu_ns", span.gpu_ns) &&
      set("unfinished", span.unfinished) && SetItem(row.get(), "args", NewArgsOfSpan(span));
  return is_whole ? row.release() : nullptr;
}

PyObject* SpansOfProfile(PyObject* /*module*/, PyObject* capsule) {
  const HeldProfile* const profile = InCapsule<HeldProfile>(capsule);
  const std::vector<Span>* spans = nullptr;
  const auto read = [&] {
    spans = &(*profile)->Spans();
    return Status();
  };
  if (profile == nullptr || !WithoutGil(read)) return nullptr;
  return Catching([spans] {
    Reference rows(PyList_New(0));
    for (auto span = spans->begin(); rows && span != spans->end(); ++span) {
      const Reference row(NewSpanRow(*span));
      if (!row || PyList_Append(rows.get(), row.get()) != 0) rows.reset();
    }
    return rows.release();
  });
}

}  // namespace

bool AddRecording(PyObject* module) {
  static PyMethodDef functions[] = {{"start", &StartRecording, METH_VARARGS, nullptr},
                                    {"inherit", &InheritRecording, METH_VARARGS, nullptr},
                                    {"options_for_child", &OptionsForChild, METH_NOARGS, nullptr},
                                    {"stop", &StopRecording, METH_NOARGS, nullptr},
                                    {"snapshot", &TakeSnapshot, METH_NOARGS, nullptr},
                                    {"is_recording", &Records, METH_NOARGS,
                                     "is_recording()\n--\n\nWhether a recording is running."},
                                    {"dump", &DumpRecording, METH_VARARGS, nullptr},
                                    {"set_trigger", &ChangeTrigger, METH_VARARGS, nullptr},
                                    {"load", &LoadProfile, METH_VARARGS, nullptr},
                                    {"save", &SaveProfile, METH_VARARGS, nullptr},
                                    {"spans", &SpansOfProfile, METH_O, nullptr},
                                    {}};
  error_type = PyErr_NewExceptionWithDoc(
      "stint.Error", "A recording could not be started, stopped, written or read.",
      PyExc_RuntimeError, nullptr);
  return PyModule_AddObjectRef(module, "Error", error_type) == 0 &&
         PyModule_AddFunctions(module, functions) == 0;
}

}  // namespace stint::python
