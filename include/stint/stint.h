/* Stint for C99, and for any language that can call C.
 *
 *   stint_scope scope = stint_begin("decode");
 *   decode();
 *   stint_end(scope);
 *
 * Any thread may call these at any time, but not in a signal handler. None fails or waits on I/O.
 * Every string is copied, and a null one reads "(null)". A handle that is all zeros stands for
 * nothing, and is safe to pass. Define STINT_DISABLE to compile it all away, library and all.
 *
 * The ABI is stable: later versions add functions and constants, and change nothing that is here.
 */
#ifndef STINT_STINT_H_
#define STINT_STINT_H_

/* NOLINTBEGIN: the linter's rules are for C++. */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct stint_scope {
  uint64_t opaque[2];
} stint_scope;

typedef struct stint_request {
  uint64_t id; /* For stint_work_begin(). 0 if the request is not being recorded. */
  uint64_t opaque[2];
} stint_request;

typedef struct stint_work {
  uint64_t opaque[6];
} stint_work;

typedef uint32_t stint_counter;
typedef uint32_t stint_metric;

/* The values of stint::TracerEventType. */
enum {
  STINT_TYPE_OPERATOR = 0,
  STINT_TYPE_DATALOADER = 1,
  STINT_TYPE_PROFILE_STEP = 2,
  STINT_TYPE_USER_DEFINED = 7,
  STINT_TYPE_OPERATOR_INNER = 8,
  STINT_TYPE_FORWARD = 9,
  STINT_TYPE_BACKWARD = 10,
  STINT_TYPE_OPTIMIZATION = 11,
  STINT_TYPE_COMMUNICATION = 12,
  STINT_TYPE_PASS = 17,
  STINT_TYPE_COMPILE = 18
};

enum { STINT_UNIT_VALUE = 0, STINT_UNIT_BYTES = 1, STINT_UNIT_NANOSECONDS = 2 };

enum {
  STINT_ARG_BOOL = 0,
  STINT_ARG_INT = 1,
  STINT_ARG_UINT = 2,
  STINT_ARG_DOUBLE = 3,
  STINT_ARG_TEXT = 4
};

/* A key and its value. The five functions below make one. */
typedef struct stint_arg {
  const char* key;
  int64_t kind; /* One of STINT_ARG_*. */
  union {
    int64_t as_int; /* Also for a bool. */
    uint64_t as_uint;
    double as_double;
    const char* as_text;
  } value;
} stint_arg;

static inline stint_arg stint_bool(const char* key, int value) {
  stint_arg arg = {key, STINT_ARG_BOOL, {value}};
  return arg;
}
static inline stint_arg stint_int(const char* key, int64_t value) {
  stint_arg arg = {key, STINT_ARG_INT, {value}};
  return arg;
}
static inline stint_arg stint_uint(const char* key, uint64_t value) {
  stint_arg arg = {key, STINT_ARG_UINT, {0}};
  arg.value.as_uint = value;
  return arg;
}
static inline stint_arg stint_double(const char* key, double value) {
  stint_arg arg = {key, STINT_ARG_DOUBLE, {0}};
  arg.value.as_double = value;
  return arg;
}
static inline stint_arg stint_text(const char* key, const char* value) {
  stint_arg arg = {key, STINT_ARG_TEXT, {0}};
  arg.value.as_text = value;
  return arg;
}

/* With STINT_DISABLE, each declaration below becomes an inline function that does nothing. */
#ifdef STINT_DISABLE
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
#define STINT_PROCEDURE(declaration) \
  static inline void declaration {}
#define STINT_FUNCTION(type, declaration)          \
  static inline type declaration {                 \
    type nothing;                                  \
    __builtin_memset(&nothing, 0, sizeof nothing); \
    return nothing;                                \
  }
#else
#define STINT_PROCEDURE(declaration) STINT_FUNCTION(void, declaration)
#define STINT_FUNCTION(type, declaration) __attribute__((visibility("default"))) type declaration;
#endif

/* clang-format off */

/* Whether a scope of this level would be recorded now. */
STINT_FUNCTION(int, stint_is_enabled(int level))

/* Begins a scope of type STINT_TYPE_USER_DEFINED and level 1. */
STINT_FUNCTION(stint_scope, stint_begin(const char* name))
STINT_FUNCTION(stint_scope, stint_begin_with(const char* name, int type, int level,
                                             const stint_arg* args, size_t count))
/* End each scope once, in any order. */
STINT_PROCEDURE(stint_end(stint_scope scope))
/* On the thread that began the scope or, after stint_detach(), on any. */
STINT_PROCEDURE(stint_add_args(stint_scope* scope, const stint_arg* args, size_t count))
/* Takes the scope off its thread, so that it is nobody's parent and may end anywhere. */
STINT_PROCEDURE(stint_detach(stint_scope* scope))
STINT_PROCEDURE(stint_instant(const char* name, const stint_arg* args, size_t count))
STINT_PROCEDURE(stint_set_thread_name(const char* name))

/* A request follows one piece of work across threads. Any of them may add to it or end it. */
STINT_FUNCTION(stint_request, stint_request_begin(const char* name, const stint_arg* args,
                                                  size_t count))
STINT_PROCEDURE(stint_request_add_args(stint_request* request, const stint_arg* args, size_t count))
/* This and stint_work_end() zero the handle, so a second call does nothing. */
STINT_PROCEDURE(stint_request_end(stint_request* request))
/* Until stint_work_end(), this thread's scopes belong to these requests. */
STINT_FUNCTION(stint_work, stint_work_begin(const uint64_t* request_ids, size_t count))
STINT_PROCEDURE(stint_work_end(stint_work* work))

/* Counters and metrics are always on. Equal names give equal handles, which last for ever. */
STINT_FUNCTION(stint_counter, stint_counter_named(const char* name))
STINT_PROCEDURE(stint_counter_add(stint_counter counter, int64_t value))
STINT_FUNCTION(int64_t, stint_counter_value(stint_counter counter))
STINT_FUNCTION(stint_metric, stint_metric_named(const char* name, int unit))
STINT_PROCEDURE(stint_metric_add(stint_metric metric, double sample))

/* clang-format on */

#undef STINT_PROCEDURE
#undef STINT_FUNCTION
#ifdef STINT_DISABLE
#pragma GCC diagnostic pop
#endif

#ifdef __cplusplus
}
#endif
/* NOLINTEND */

#endif /* STINT_STINT_H_ */
