// Collections, the GIL, and the names of threads.

#include <dlfcn.h>
#include <link.h>
#include <stint/detail/host_hooks.h>
#include <stint/record_event.h>

#include "native.h"
#include "trace/model/python_names.h"

namespace stint::python {
namespace {

// Only one collection runs at a time, and it ends on the thread that began it.
detail::ScopeHandle open_collection;

PyObject* OnCollection(PyObject* /*module*/, PyObject* const* args, Py_ssize_t count) noexcept {
  if (open_collection.token != 0) detail::EndScope(std::exchange(open_collection, {}));
  if (count != 2 || !detail::IsTypeRecorded(TracerEventType::PythonOp, 1) ||
      PyUnicode_CompareWithASCIIString(args[0], "start") != 0) {
    return Py_NewRef(Py_None);
  }
  PyObject* const generation = PyDict_GetItemString(args[1], "generation");
  // In the name, since a full collection has little in common with a young one.
  char name[kCollectionPrefix.size() + 1];
  name[kCollectionPrefix.copy(name, kCollectionPrefix.size())] =
      generation == nullptr ? '?' : static_cast<char>('0' + PyLong_AsLong(generation));
  open_collection = detail::Internals::Release(RecordEvent(
      std::string_view(name, sizeof name), TracerEventType::PythonOp, 1, EventRole::kOrdinary, {}));
  return Py_NewRef(Py_None);
}

// In every version, the GIL's mutex and conditions lie inside this one variable.
void LocateGil() {
  void* const runtime = dlsym(RTLD_DEFAULT, "_PyRuntime");
  Dl_info info{};
  void* symbol = nullptr;
  if (runtime != nullptr && dladdr1(runtime, &info, &symbol, RTLD_DL_SYMENT) != 0 &&
      symbol != nullptr) {
    detail::SetGilMemory(runtime, static_cast<const ElfW(Sym)*>(symbol)->st_size);
  }
}

PyObject* NameThread(PyObject* /*module*/, PyObject* name) {
  const char* const text = PyUnicode_AsUTF8AndSize(name, nullptr);
  if (text == nullptr) return nullptr;
  SetThreadName(text);
  return Py_NewRef(Py_None);
}

}  // namespace

bool AddInterpreterHooks(PyObject* module) {
  static PyMethodDef methods[] = {
      {"on_collection", AsMethod(&OnCollection), METH_FASTCALL, nullptr},
      {"name_thread", &NameThread, METH_O, nullptr},
      {}};
  LocateGil();
  return PyModule_AddFunctions(module, methods) == 0;
}

}  // namespace stint::python
