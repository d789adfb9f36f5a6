#include "import/nsight/rank_parts.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "trace/model/communication.h"

namespace stint::nsight {
namespace {

// Each part takes a pass over the whole file.
constexpr size_t kMaxRanksInAnExport = 256;

std::map<Process, uint32_t> InferRanks(Database& database) {
  struct Kernels {
    int64_t first_device = std::numeric_limits<int64_t>::max();
    std::set<std::optional<int64_t>> names;
  };
  std::map<Process, Kernels> of_process;
  Rows rows(database, kKernelTable);
  const Rows::Column pid = rows.Optional("globalPid");
  const Rows::Column device = rows.Optional("deviceId");
  const Rows::Column name = KernelNameColumn(rows);
  while (rows.Next()) {
    Kernels& kernels = of_process[ProcessOf(rows.Integer(pid).value_or(0))];
    kernels.first_device = std::min(kernels.first_device, rows.Integer(device).value_or(0));
    kernels.names.insert(rows.Integer(name));
  }
  if (of_process.size() < 2) return {};

  const Strings strings(database);
  const auto communicates = [&strings](std::optional<int64_t> id) {
    return IsCommunication(Site{strings.Find(id)});
  };
  std::set<std::pair<int64_t, Process>> by_device;
  for (const auto& [process, kernels] : of_process) {
    if (std::any_of(kernels.names.begin(), kernels.names.end(), communicates)) {
      by_device.emplace(kernels.first_device, process);
    }
  }
  std::map<Process, uint32_t> ranks;
  for (const auto& [first_device, process] : by_device) {
    ranks.emplace(process, static_cast<uint32_t>(ranks.size()));
  }
  return ranks;
}

std::set<Process> ProcessesWithEvents(Database& database) {
  std::set<Process> processes;
  const auto add = [&](std::string_view table, std::string_view column) {
    Rows rows(database, table);
    const Rows::Column id = rows.Optional(column);
    const Rows::Column type = table == kNvtxTable ? rows.Optional("eventType") : Rows::kMissing;
    while (rows.Next()) {
      if (type != Rows::kMissing && !IsEvent(NvtxKindOf(rows.Integer(type)))) continue;
      processes.insert(ProcessOf(rows.Integer(id).value_or(0)));
    }
  };
  add(kCallTable, "globalTid");
  add(kNvtxTable, "globalTid");
  for (const std::string_view table : kMpiTables) add(table, "globalTid");
  for (const std::string_view table : kOpTables) add(table, "globalPid");
  return processes;
}

}  // namespace

std::map<Process, uint32_t> MpiRanksIn(Database& database) {
  std::map<Process, uint32_t> ranks;
  Rows rows(database, "MPI_RANKS");
  const Rows::Column thread = rows.Optional("globalTid");
  const Rows::Column rank = rows.Optional("rank");
  while (rows.Next()) {
    const int64_t number = rows.Integer(rank).value_or(-1);
    if (number < 0 || number > INT32_MAX) continue;
    ranks[ProcessOf(rows.Integer(thread).value_or(0))] = static_cast<uint32_t>(number);
  }
  return ranks;
}

std::vector<Part> SplitByRank(Database& database, bool may_infer) {
  std::map<Process, uint32_t> ranks = MpiRanksIn(database);
  const bool infers = ranks.empty() && may_infer;
  if (infers) ranks = InferRanks(database);
  if (ranks.size() < 2 || ranks.size() > kMaxRanksInAnExport) return {};

  const uint32_t world_size = infers ? static_cast<uint32_t>(ranks.size()) : 0;
  std::set<Process> others = ProcessesWithEvents(database);
  std::vector<Part> parts;
  for (const auto& [process, rank] : ranks) {
    parts.push_back({{process}, JobRank{rank, world_size}, infers});
    others.erase(process);
  }
  if (!others.empty()) parts.push_back({std::move(others), std::nullopt, false});
  return parts;
}

}  // namespace stint::nsight
