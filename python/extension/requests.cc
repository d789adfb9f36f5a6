// The handles behind _requests.py.

#include "requests.h"

#include <stint/detail/bindings.h>

#include <memory>
#include <new>
#include <utility>

#include "arguments.h"
#include "module.h"
#include "threads.h"

namespace stint::python {

struct OpenStretch {
  Reference ids;
  const PyObject* outer_ids;
  detail::WorkHandle work;
};

namespace {

PyObject* context_ids = nullptr;
STINT_THREAD_LOCAL const PyObject* ids_worked_on = nullptr;  // Compared, and never read.

void BeginStretch(Stretch& stretch, PyObject* ids) {
  const RequestIds list(reinterpret_cast<const RequestId*>(PyBytes_AS_STRING(ids)),
                        static_cast<size_t>(PyBytes_GET_SIZE(ids)) / sizeof(RequestId));
  stretch.open = new (std::nothrow) OpenStretch{
      Reference(Py_NewRef(ids)), std::exchange(ids_worked_on, ids), detail::BeginWork(list, {})};
}

struct OwnedRequest {
  ~OwnedRequest() { End(); }

  void End() {
    const detail::RequestHandle ended = std::exchange(handle, {});
    if (ended.scope.token == 0) return;
    is_partly_seen ? detail::EndPartlySeenRequest(ended) : detail::EndRequest(ended);
  }

  detail::RequestHandle handle;
  bool is_partly_seen = false;
};

struct OwnedStretch : Stretch {
  ~OwnedStretch() { EndStretch(*this); }
};

// begin_request(name, level, /, **args) -> (handle, ids)
PyObject* BeginRequest(PyObject* /*module*/, PyObject* const* args, Py_ssize_t count,
                       PyObject* keys) {
  if (!HasArguments(count, 2, 2)) return nullptr;
  const Reference name(NewReadableText(args[0]));
  int level = 0;
  if (!name || PyArg_Parse(args[1], "i", &level) == 0) return nullptr;
  const Reference capsule(NewCapsule<OwnedRequest>());
  if (!capsule) return nullptr;

  detail::RequestHandle& handle = InCapsule<OwnedRequest>(capsule.get())->handle;
  if (detail::IsTypeRecorded(TracerEventType::Request, level)) {
    Keywords keywords;
    if (!keywords.Read(keys, args + count) || !NameThreadOnce()) return nullptr;
    has_had_requests = true;
    Stretch stretch;
    FollowContext(stretch);
    handle = detail::BeginRequest(ViewOf(name.get()), keywords.args(), level, {});
    EndStretch(stretch);
  }
  const Py_ssize_t id_bytes = handle.id == RequestId() ? 0 : sizeof handle.id;
  return Py_BuildValue("Oy#", capsule.get(), reinterpret_cast<const char*>(&handle.id), id_bytes);
}

PyObject* AddRequestArgs(PyObject* /*module*/, PyObject* const* args, Py_ssize_t count,
                         PyObject* keys) {
  auto* const request = HasArguments(count, 1, 1) ? InCapsule<OwnedRequest>(args[0]) : nullptr;
  if (request == nullptr) return nullptr;
  Keywords keywords;
  if (request->handle.scope.token != 0 && !keywords.Read(keys, args + count)) return nullptr;
  // Reading a value may have let another thread end it.
  if (request->handle.scope.token != 0) detail::AddRequestArgs(request->handle, keywords.args());
  Py_RETURN_NONE;
}

PyObject* NoteUnseenWork(PyObject* /*module*/, PyObject* capsule) {
  auto* const request = InCapsule<OwnedRequest>(capsule);
  if (request == nullptr) return nullptr;
  request->is_partly_seen = true;
  Py_RETURN_NONE;
}

PyObject* EndRequest(PyObject* /*module*/, PyObject* capsule) {
  auto* const request = InCapsule<OwnedRequest>(capsule);
  if (request == nullptr) return nullptr;
  request->End();
  Py_RETURN_NONE;
}

PyObject* BeginOwnedStretch(PyObject* /*module*/, PyObject* ids) {
  if (PyBytes_Size(ids) < 0 || !NameThreadOnce()) return nullptr;
  PyObject* const capsule = NewCapsule<OwnedStretch>();
  if (capsule != nullptr) BeginStretch(*InCapsule<OwnedStretch>(capsule), ids);
  return capsule;
}

PyObject* EndOwnedStretch(PyObject* /*module*/, PyObject* capsule) {
  auto* const stretch = InCapsule<OwnedStretch>(capsule);
  if (stretch == nullptr) return nullptr;
  EndStretch(*stretch);
  Py_RETURN_NONE;
}

}  // namespace

void FollowContext(Stretch& stretch) {
  PyObject* ids = nullptr;
  PyContextVar_Get(context_ids, nullptr, &ids);  // It fails only for what is no variable.
  if (ids == nullptr) return;
  if (ids != ids_worked_on && PyBytes_Check(ids)) BeginStretch(stretch, ids);
  Py_DECREF(ids);
}

void EndStretch(Stretch& stretch) {
  const std::unique_ptr<OpenStretch> open(std::exchange(stretch.open, nullptr));
  if (!open) return;
  if (open->work.count != 0) detail::EndWork(open->work);
  if (ids_worked_on == open->ids.get()) ids_worked_on = open->outer_ids;
}

bool AddRequests(PyObject* module) {
  static PyMethodDef functions[] = {
      {"begin_request", AsMethod(&BeginRequest), METH_FASTCALL | METH_KEYWORDS, nullptr},
      {"add_request_args", AsMethod(&AddRequestArgs), METH_FASTCALL | METH_KEYWORDS, nullptr},
      {"note_unseen_work", &NoteUnseenWork, METH_O, nullptr},
      {"end_request", &EndRequest, METH_O, nullptr},
      {"begin_stretch", &BeginOwnedStretch, METH_O, nullptr},
      {"end_stretch", &EndOwnedStretch, METH_O, nullptr},
      {}};
  context_ids = PyContextVar_New("stint.requests", nullptr);
  return PyModule_AddObjectRef(module, "context_ids", context_ids) == 0 &&
         PyModule_AddFunctions(module, functions) == 0;
}

}  // namespace stint::python
