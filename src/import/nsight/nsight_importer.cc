#include "import/nsight/nsight_importer.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "base/text/text.h"
#include "import/nsight/reading.h"
#include "import/replay/nesting.h"
#include "import/replay/ordering.h"

namespace stint::nsight {
namespace {

void ReadProcessNames(Reading& reading) {
  Rows rows(reading.database, "PROCESSES");
  const Rows::Column id = rows.Optional("globalPid");
  const Rows::Column name = rows.Optional("name");
  while (rows.Next()) {
    const Process process = ProcessOf(rows.Integer(id).value_or(0));
    reading.threads.NameProcess(reading.LabelOf(process),
                                StorableText(rows.Text(name).value_or("")));
  }
}

void ReadThreadNames(Reading& reading) {
  Rows rows(reading.database, "ThreadNames");
  const Rows::Column id = rows.Optional("globalTid");
  const Rows::Column name = rows.Optional("nameId");
  while (rows.Next()) {
    constexpr size_t kMaxNameBytes = 256;  // Any number of rows may refer to one text.
    reading.threads.NameThread(
        reading.KeyOf(rows.Integer(id).value_or(0)),
        KeptPrefix(reading.strings.Find(rows.Integer(name), ""), kMaxNameBytes));
  }
}

// The table also has the program's environment, which may hold secrets and is left alone.
std::string HostOf(Database& database) {
  Rows rows(database, "TARGET_INFO_SYSTEM_ENV");
  const Rows::Column name = rows.Optional("name");
  const Rows::Column value = rows.Optional("value");
  while (rows.Next()) {
    if (rows.Text(name) == "Hostname") return StorableText(rows.Text(value).value_or(""));
  }
  return "";
}

// Times count from the session's start, unless the export was made with --ts-normalize.
int64_t WallTimeOf(Database& database, int64_t time_ns) {
  if (time_ns >= kYear2001Ns) return time_ns;
  Rows rows(database, "TARGET_INFO_SESSION_START_TIME");
  const Rows::Column start = rows.Optional("utcEpochNs");
  const std::optional<int64_t> start_ns = rows.Next() ? rows.Integer(start) : std::nullopt;
  return start_ns ? SaturatingAdd(*start_ns, time_ns) : 0;
}

std::optional<JobRank> RankOf(Database& database, const Part& part) {
  if (!part.processes.empty()) return part.rank;
  const std::map<Process, uint32_t> ranks = MpiRanksIn(database);
  return ranks.size() == 1 ? std::optional(JobRank{ranks.begin()->second, 0}) : std::nullopt;
}

// A sentence on the tables that have events and are not read, or nothing if there are none.
std::string UnreadTablesIn(Database& database) {
  std::vector<std::string_view> known = {kCallTable, kNvtxTable, "PROFILER_OVERHEAD",
                                         "CUPTI_ACTIVITY_KIND_OVERHEAD"};
  known.insert(known.end(), kOpTables.begin(), kOpTables.end());
  known.insert(known.end(), kMpiTables.begin(), kMpiTables.end());
  std::vector<std::string> unread;
  for (const std::string& table : database.StoredTables()) {
    const auto is_it = [&table](std::string_view name) {
      return AsciiLower(name) == AsciiLower(table);
    };
    if (std::any_of(known.begin(), known.end(), is_it)) continue;
    Rows rows(database, table);
    if (rows.Optional("start") != Rows::kMissing && rows.Next()) unread.push_back(Printable(table));
  }
  return unread.empty() ? "" : fmt::format("Tables not read: {}.", fmt::join(unread, ", "));
}

}  // namespace

bool IsExport(const Database& database) { return database.Has(kStringTable); }

std::unique_ptr<ImportedTrace> Import(Database& database, const Part& part, bool keeps_arguments) {
  if (!IsExport(database)) {
    const bool is_nvprofs = database.Has("StringTable") && database.Has(kCallTable);
    throw Failure(fmt::format(
        "{} is an SQLite database, but not an export of Nsight Systems: {}", database.name(),
        is_nvprofs ? "it is nvprof's, which Stint does not read" : "it has no table StringIds"));
  }
  auto trace = std::make_unique<ImportedTrace>();
  Reading reading{database, part, keeps_arguments, *trace};
  ReadProcessNames(reading);
  ReadThreadNames(reading);
  ReadScopes(reading);  // The names that NVTX gives to threads replace the system's.
  ReadCuda(reading);
  DropUntimedOps(*trace);

  const std::string unread = UnreadTablesIn(database);
  const auto span = ShiftTimes(*trace, 0);
  if (!span) {
    throw Failure(
        fmt::format("{} has no usable event of CUDA, NVTX or MPI. {}Profile with --trace=cuda,nvtx",
                    database.name(), unread.empty() ? "" : unread + ' '));
  }
  if (!unread.empty()) trace->AddNote(unread);
  if (part.is_rank_inferred) {
    trace->AddNote(
        "The export names no ranks, so they are numbered in the order of their devices.");
  }
  RecordingInfo& info = trace->info;
  info.is_imported = true;
  info.traces_devices = !trace->calls.empty();
  info.host = HostOf(database);
  info.rank = RankOf(database, part);
  info.start_ns = span->first;
  info.start_wall_ns = WallTimeOf(database, span->first);
  trace->tally.end_ns = span->second;
  reading.threads.Finish(/*is_own=*/false);

  const std::vector<Nesting> nestings(trace->threads.size(), Nesting::kByTimes);
  PutInOrder(*trace, nestings);
  MakeTrees(*trace, nestings);
  return trace;
}

}  // namespace stint::nsight
