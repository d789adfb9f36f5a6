// What a report shows, as the options of `stint report` choose it. docs/reports.md has the tables.
#pragma once

#include <cstddef>
#include <cstdint>

namespace stint {

enum class ReportFormat : uint8_t { kText, kJson, kCsv };

// Which table a text or CSV report shows. JSON always has them all.
enum class ReportView : uint8_t {
  kOverview,  // kFlat and, in text, every other table but the tree that has something to say.
  kFlat,      // A row for each name.
  kTree,      // A row for each call path.
  kTypes,     // A row for each TracerEventType.
  kShapes,    // A row for each operator type and set of input shapes.
  kMemory,    // A row for each place.
  kKernels,   // A row for each device operation and the scope that launched it.
  kDevices,   // A row for each device.
  kCounters,
  kMetrics,
  kPasses,       // A row for each path of scopes of type Pass.
  kThreads,      // Each thread's open scopes and, for a ring, its last calls.
  kStates,       // A row for each name with long calls: their time on and off the CPU.
  kWaits,        // A row for each scope, kind of wait and holder of the lock.
  kFunctions,    // A row for each scope and function that samples found in it.
  kQueues,       // A row for each stream: how long launched work waited, and how much of it.
  kCollectives,  // A row for each collective, group and size.
  kSteps,        // A row for each step of a recording with device work.
};

// The largest comes first, except where noted.
enum class SortKey : uint8_t {
  kTotal,
  kSelf,
  kCalls,
  kMin,
  kMean,
  kMax,
  kP50,
  kP90,
  kP99,
  kCpuMin,  // kMin, but smallest first. Like all those above, it is of wall time.
  kGpuTotal,
  kGpuMin,  // Smallest first.
  kGpuMean,
  kGpuMax,
  kFirstEnd,  // In the order that the first calls ended.
  kName,      // By byte value, ascending.
  kP999,
  kOnCpu,
  kRunnable,
  kBlocked,
};

// Which roles get rows. The self time of a scope without a row goes to its parent.
enum class ReportDetail : uint8_t {
  kAll,
  kInnerOps,  // Leaves out EventRole::kUniqueOp.
  kNone,      // Leaves out EventRole::kInnerOp too.
};

struct ReportOptions {
  ReportFormat format = ReportFormat::kText;
  ReportView view = ReportView::kOverview;
  SortKey sort = SortKey::kTotal;
  ReportDetail detail = ReportDetail::kAll;
  bool per_thread = false;
  size_t top = 0;          // The most rows in a table, or under one parent in a tree; 0 for all.
  size_t width = 0;        // The columns that text must fit; 0 shortens only names past 80.
  bool locations = false;  // Whether text shows the file and line of each scope.
};

}  // namespace stint
