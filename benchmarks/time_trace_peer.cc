#include "time_trace_peer.h"

#include "measure.h"

#ifdef STINT_HAS_LLVM
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/TimeProfiler.h>
#endif

namespace stint::bench {

double TimeTraceScopeNs([[maybe_unused]] int64_t count) {
#ifdef STINT_HAS_LLVM
  // Granularity 0 keeps every scope, as Stint does.
  llvm::timeTraceProfilerInitialize(0, "stint_bench");
  const double ns = NsEach(count, [] { const llvm::TimeTraceScope scope("scope"); });
  llvm::timeTraceProfilerCleanup();
  return ns;
#else
  return 0;
#endif
}

}  // namespace stint::bench
