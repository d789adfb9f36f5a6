// The object that stint.scope() makes, and the begin and end of one of its calls.
#pragma once

#include <stint/record_event.h>

#include "arguments.h"
#include "requests.h"
#include "threads.h"

namespace stint::python {

struct OpenCall {
  detail::ScopeHandle scope;
  Stretch stretch;
};

// A `with` block that has yet to end.
struct OpenBlock {
  OpenCall call;
  PyObject* request = nullptr;  // In place of `call`, for a block that awaits.
  const void* owner = nullptr;  // Tells threads, generators and coroutines apart.
  OpenBlock* older = nullptr;
};

struct ScopeObject {
  PyObject head;
  PyObject* name;
  PyObject* keys;  // These two are tuples, or both null.
  PyObject* values;
  TracerEventType type;
  int level;
  // One object may be open many times at once. The first time needs no memory of its own.
  OpenBlock* newest_block;
  OpenBlock first_block;
};

extern PyTypeObject scope_type;

// A dict of `__enter__` and `__exit__`, which call these with the scope.
PyObject* NewBlockMethods(unaryfunc enter, unaryfunc exit);

STINT_INLINE bool IsRecorded(const ScopeObject& scope) {
  return detail::IsTypeRecorded(scope.type, scope.level);
}

bool BeginCallWithArguments(const ScopeObject& scope, detail::SourceLine where, OpenCall& call);

// For a scope that IsRecorded(). False leaves an exception set, and nothing to end.
STINT_INLINE bool BeginCall(const ScopeObject& scope, detail::SourceLine where, OpenCall& call) {
  if (!NameThreadOnce()) return false;
  if (scope.keys != nullptr) return BeginCallWithArguments(scope, where, call);
  if (has_had_requests) FollowContext(call.stretch);
  call.scope =
      detail::BeginScope(ViewOf(scope.name), detail::ScopeKind(scope.type, EventRole::kOrdinary),
                         scope.level, {}, where);
  return true;
}

STINT_INLINE void EndCall(OpenCall& call) {
  if (call.scope.token != 0) detail::EndScope(call.scope);
  if (call.stretch.open != nullptr) EndStretch(call.stretch);
}

}  // namespace stint::python
