// What ties Python's scopes to requests.
//
// A context variable holds the ids of the requests that the running task works for, as bytes.
// Python gives no sign when a task is resumed, so each scope looks at that variable as it begins,
// and starts a stretch of work on them unless its thread is in one already.
#pragma once

#include <stint/request.h>

#include "python_api.h"

namespace stint::python {

struct OpenStretch;

// Only a pointer, since every scope has one and few use it.
struct Stretch {
  OpenStretch* open = nullptr;
};

inline bool has_had_requests = false;  // Until then, no scope need look at the variable.

// Begins the stretch that the context calls for, if any.
void FollowContext(Stretch& stretch);
void EndStretch(Stretch& stretch);

}  // namespace stint::python
