#include "cli/input/run_files.h"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>

#include "base/stable_sort.h"
#include "base/text/text.h"
#include "cli/input/rank_files.h"

namespace stint {
namespace {

using FilesOfRun = std::vector<RankFile*>;

constexpr std::string_view kDecimalDigits = "0123456789";

// Removes the last `number` from `start` on that follows `label`, with the label and a dot before
// it. Returns where they were, or npos.
size_t EraseNumber(std::string& path, size_t start, std::string_view label, uint32_t number) {
  for (size_t last = path.find_last_of(kDecimalDigits);
       last != std::string::npos && last >= start;) {
    const size_t first = path.find_last_not_of(kDecimalDigits, last) + 1;
    const bool is_labelled = EndsWith(std::string_view(path).substr(0, first), label);
    if (is_labelled && std::strtoull(&path[first], nullptr, 10) == number) {
      size_t from = first - label.size();
      if (from > start && path[from - 1] == '.') --from;
      path.erase(from, last + 1 - from);
      return from;
    }
    last = first == 0 ? std::string::npos : path.find_last_of(kDecimalDigits, first - 1);
  }
  return std::string::npos;
}

// "1.rank3.4711.stint" is "1.4711.stint", and "1/rank3/a.json" is "1//a.json".
std::string PathWithoutRank(const RankFile& file) {
  std::string path = file.own_path;
  for (const std::string_view label : {"rank", "rank-", "rank_"}) {
    // Both a folder and the file may have it.
    for (bool has_more = file.rank.has_value(); has_more;) {
      has_more = EraseNumber(path, 0, label, file.rank.value_or(0)) != std::string::npos;
    }
  }
  return path;
}

// "1.rank3.4711.stint" is "1.stint", and so is that process's further file "1.rank3.4711.1.stint".
std::string PathWithoutProcess(const RankFile& file) {
  std::string path = PathWithoutRank(file);
  const size_t at = file.info.is_imported
                        ? std::string::npos
                        : EraseNumber(path, path.rfind('/') + 1, "", file.info.pid);
  if (at == std::string::npos || path[at] != '.') return path;
  const size_t end = path.find_first_not_of(kDecimalDigits, at + 1);
  if (end != std::string::npos && path[end] == '.') path.erase(at, end - at);
  return path;
}

// Where every name has a process id, as with %p, only their times tell one run from the next.
void SplitByTime(FilesOfRun files, std::vector<FilesOfRun>& runs) {
  StableSort(files, [](const RankFile* a, const RankFile* b) {
    return a->info.start_wall_ns < b->info.start_wall_ns;
  });
  int64_t reach_ns = INT64_MIN;
  for (RankFile* file : files) {
    SurveyToEnd(*file);
    if (file == files.front() || file->info.start_wall_ns == 0 ||
        file->info.start_wall_ns > reach_ns) {
      runs.emplace_back();
    }
    runs.back().push_back(file);
    reach_ns = std::max(reach_ns, file->end_wall_ns());
  }
}

std::vector<FilesOfRun> GroupByName(std::vector<RankFile>& files) {
  std::set<std::string> stems;
  for (const RankFile& file : files) stems.insert(PathWithoutProcess(file));
  std::map<std::string, FilesOfRun> by_stem;
  std::set<std::string> with_main_file;
  for (RankFile& file : files) {
    // "7.stint" is a main file if it has workers, even if its process id happens to be 7.
    const std::string own = PathWithoutRank(file);
    const bool is_main = stems.count(own) != 0;
    FilesOfRun& group = by_stem[is_main ? own : PathWithoutProcess(file)];
    const bool is_first_main = is_main && with_main_file.insert(own).second;
    group.insert(is_first_main ? group.begin() : group.end(), &file);
  }
  std::vector<FilesOfRun> runs;
  for (auto& [stem, group] : by_stem) {
    if (group.size() == 1 || with_main_file.count(stem) != 0) {
      runs.push_back(std::move(group));
    } else {
      SplitByTime(std::move(group), runs);
    }
  }
  return runs;
}

std::set<uint32_t> RanksIn(const FilesOfRun& files) {
  std::set<uint32_t> ranks;
  for (const RankFile* file : files) {
    if (file->rank) ranks.insert(*file->rank);
  }
  return ranks;
}

// Where the names do not join the ranks, each rank's first recording is of the first run, and so
// on.
std::vector<FilesOfRun> JoinLoneRanks(std::vector<FilesOfRun> groups) {
  const bool has_joined = std::any_of(groups.begin(), groups.end(), [](const FilesOfRun& files) {
    return RanksIn(files).size() > 1;
  });
  if (has_joined) return groups;
  StableSort(groups, [](const FilesOfRun& a, const FilesOfRun& b) {
    return a.front()->info.start_wall_ns < b.front()->info.start_wall_ns;
  });
  std::vector<FilesOfRun> runs;
  std::vector<FilesOfRun> jobs;
  std::map<uint32_t, size_t> count_of_rank;
  for (FilesOfRun& group : groups) {
    const std::optional<uint32_t> rank = group.front()->rank;
    if (!rank) {
      runs.push_back(std::move(group));
      continue;
    }
    const size_t job = count_of_rank[*rank]++;
    if (job == jobs.size()) jobs.emplace_back();
    jobs[job].insert(jobs[job].end(), group.begin(), group.end());
  }
  runs.insert(runs.end(), jobs.begin(), jobs.end());
  return runs;
}

}  // namespace

std::vector<RunFiles> GroupIntoRuns(const std::vector<std::string>& paths) {
  const std::vector<InputFile> inputs = InputFile::Group(paths);
  std::vector<RunFiles> runs;
  if (inputs.size() == 1 || FindPipe(paths)) {
    for (const InputFile& input : inputs) runs.push_back({{input}});
    return runs;
  }
  std::vector<RankFile> files = SurveyRankFiles(paths, Survey::kToStart);
  for (const FilesOfRun& group : JoinLoneRanks(GroupByName(files))) {
    RunFiles& run = runs.emplace_back();
    for (const RankFile* file : group) run.inputs.push_back(file->input);
    run.ranks = std::max<size_t>(RanksIn(group).size(), 1);
  }
  std::sort(runs.begin(), runs.end(), [](const RunFiles& a, const RunFiles& b) {
    return a.inputs.front().path() < b.inputs.front().path();
  });
  return runs;
}

}  // namespace stint
