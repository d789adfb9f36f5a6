// Compiler attributes that Stint's headers use. Not public API.
#pragma once

#define STINT_EXPORT __attribute__((visibility("default")))
#define STINT_INLINE inline __attribute__((always_inline))
// For code that the optimiser reduces to a constant, and that is long without it.
#ifdef __OPTIMIZE__
#define STINT_FOLDED STINT_INLINE
#else
#define STINT_FOLDED inline
#endif
#define STINT_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define STINT_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

// Initial-exec storage is one load in a plug-in too, where the default model calls the loader.
#define STINT_THREAD_LOCAL __attribute__((tls_model("initial-exec"))) __thread

#define STINT_JOIN_EXPANDED(a, b) a##b
#define STINT_JOIN(a, b) STINT_JOIN_EXPANDED(a, b)

// With STINT_DISABLE the inline API lives in another namespace, so that one program may mix files
// built both ways.
#ifdef STINT_DISABLE
#define STINT_INLINE_NAMESPACE compiled_out
#define STINT_COMPILED_IN false
#else
#define STINT_INLINE_NAMESPACE compiled_in
#define STINT_COMPILED_IN true
#endif
