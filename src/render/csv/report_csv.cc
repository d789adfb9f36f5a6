#include "render/csv/csv_table.h"
#include "render/report.h"
#include "render/table/state_tables.h"
#include "render/table/step_table.h"
#include "render/table/summary_tables.h"

namespace stint {
namespace {

std::vector<Table> CallTablesByThread(const Summary& summary, const ReportOptions& options) {
  std::vector<const Summary::Thread*> threads = ThreadsWithCalls(summary);
  if (threads.empty()) threads.push_back(nullptr);  // For the keys.
  std::vector<Table> tables;
  for (const Summary::Thread* thread : threads) {
    const ThreadInfo info = thread != nullptr ? thread->info : ThreadInfo();
    Table& table = tables.emplace_back(CallTable(CallTree(summary, thread, options), options.view));
    table.AddConstant("thread_id", info.id);
    table.AddConstant("thread", info.name);
    std::rotate(table.columns.begin(), table.columns.end() - 2, table.columns.end());
  }
  return tables;
}

std::vector<Table> TablesOfView(const Summary& summary, const ReportOptions& options) {
  switch (options.view) {
    case ReportView::kMemory:
      return {MemoryTable(summary)};
    case ReportView::kShapes:
      return {ShapeTable(summary, CallTree(summary, nullptr, options), options)};
    case ReportView::kKernels:
      return {OpTable(summary, options, /*by_launcher=*/true)};
    case ReportView::kDevices:
      return {DeviceTable(summary)};
    case ReportView::kSteps:
      return {StepTable(summary, options.top)};
    case ReportView::kQueues:
      return {QueueTable(summary)};
    case ReportView::kCollectives:
      return {CollectiveTable(summary, options)};
    case ReportView::kCounters:
      return {CounterValueTable(summary.readings)};
    case ReportView::kMetrics:
      return {MetricTable(summary.readings)};
    case ReportView::kThreads:
      return {UnfinishedTable(summary), LastCallTable(summary)};
    case ReportView::kStates:
      return {StateTable(CallTree(summary, nullptr, options), options.top)};
    case ReportView::kWaits:
      return {WaitTable(summary, options.top)};
    case ReportView::kFunctions:
      return {FunctionTable(summary, options.top)};
    default:
      if (options.per_thread) return CallTablesByThread(summary, options);
      return {CallTable(CallTree(summary, nullptr, options), options.view)};
  }
}

}  // namespace

std::string RenderCsv(const Summary& summary, const ReportOptions& options) {
  return TablesAsCsv(TablesOfView(summary, options), summary.tally, summary.narrowed.asked);
}

}  // namespace stint
