#include "cli/input/stray_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "analysis/timeline/timeline_joiner.h"
#include "base/text/units.h"

namespace stint {
namespace {

using StrayMarks = std::vector<bool>;

void RemoveStrays(std::vector<RankFile>& files, const StrayMarks& is_stray, std::string_view why,
                  std::vector<std::string>& remarks) {
  const auto first = std::find(is_stray.begin(), is_stray.end(), true);
  if (first == is_stray.end()) return;
  const auto count = static_cast<uint64_t>(std::count(first, is_stray.end(), true));
  remarks.push_back(fmt::format("Left out {} {}{} {}.", FormatQuantity(count, "file"), why,
                                count == 1 ? ":" : ", such as",
                                files[static_cast<size_t>(first - is_stray.begin())].input.path()));
  std::vector<RankFile> kept;
  for (size_t i = 0; i < files.size(); ++i) {
    if (!is_stray[i]) kept.push_back(std::move(files[i]));
  }
  files = std::move(kept);
}

auto ProcessOf(const RankFile& file) {
  return std::tuple(file.rank, file.info.host, file.info.pid, file.info.process_key);
}

void MarkOtherWorlds(const std::vector<RankFile>& files, StrayMarks& is_stray) {
  const auto world_size = [](const RankFile& file) {
    return file.info.rank ? file.info.rank->world_size : 0;
  };
  const RankFile* newest = nullptr;
  for (const RankFile& file : files) {
    if (world_size(file) == 0) continue;
    if (newest == nullptr || file.info.start_wall_ns > newest->info.start_wall_ns) newest = &file;
  }
  if (newest == nullptr) return;
  for (size_t i = 0; i < files.size(); ++i) {
    is_stray[i] = world_size(files[i]) != 0 && world_size(files[i]) != world_size(*newest) &&
                  files[i].info.start_wall_ns < newest->info.start_wall_ns;
  }
}

// A process's successive recordings stay together, and so do processes that ran at the same time.
void MarkEndedProcesses(std::vector<RankFile>& files, const std::vector<size_t>& of_rank,
                        StrayMarks& is_stray) {
  std::set<decltype(ProcessOf(files[0]))> processes;
  for (const size_t i : of_rank) processes.insert(ProcessOf(files[i]));
  if (processes.size() < 2) return;
  std::map<decltype(ProcessOf(files[0])), int64_t> ends;
  for (const size_t i : of_rank) {
    SurveyToEnd(files[i]);
    ends[ProcessOf(files[i])] = std::max(ends[ProcessOf(files[i])], files[i].end_wall_ns());
  }
  size_t last_run = 0;
  int64_t reach_ns = INT64_MIN;
  for (size_t k = 0; k < of_rank.size(); ++k) {
    const RankFile& file = files[of_rank[k]];
    if (file.info.start_wall_ns > reach_ns) last_run = k;
    reach_ns = std::max(reach_ns, ends[ProcessOf(file)]);
  }
  for (size_t k = 0; k < last_run; ++k) is_stray[of_rank[k]] = true;
}

}  // namespace

void RemoveRepeats(std::vector<RankFile>& files, std::vector<std::string>& remarks) {
  const bool has_ranks = !files.empty() && files.front().rank;
  StrayMarks is_stray(files.size());
  std::map<std::tuple<decltype(ProcessOf(files[0])), int64_t, int64_t>, size_t> best;
  const auto merit = [](RankFile& file) {
    SurveyToEnd(file);
    return std::tuple(file.is_readable(), file.info.mode != Mode::kSummary, file.tally.end_ns,
                      !file.tally.incomplete());
  };
  for (size_t i = 0; i < files.size(); ++i) {
    const RecordingInfo& info = files[i].info;
    // Another tool's trace without a rank has nothing by which a copy of it could be recognised.
    if (!files[i].is_readable() || (!files[i].rank && info.is_imported && !IsMerge(info))) continue;
    if (has_ranks && IsMerge(info)) {
      is_stray[i] = true;
      continue;
    }
    const auto [known, is_new] =
        best.try_emplace({ProcessOf(files[i]), info.start_ns, info.start_wall_ns}, i);
    if (is_new) continue;
    const bool is_better = merit(files[i]) > merit(files[known->second]);
    is_stray[is_better ? std::exchange(known->second, i) : i] = true;
  }
  RemoveStrays(files, is_stray, "with the same calls as another", remarks);
}

void RemoveEarlierRuns(std::vector<RankFile>& files, std::vector<std::string>& remarks) {
  StrayMarks is_stray(files.size());
  MarkOtherWorlds(files, is_stray);
  std::map<uint32_t, std::vector<size_t>> by_rank;
  for (size_t i = 0; i < files.size(); ++i) {
    const std::optional<uint32_t>& rank = files[i].rank;
    if (rank && files[i].is_readable() && !is_stray[i]) by_rank[*rank].push_back(i);
  }
  for (const auto& [rank, indices] : by_rank) MarkEndedProcesses(files, indices, is_stray);
  RemoveStrays(files, is_stray, "of an earlier run", remarks);
}

}  // namespace stint
