#include "render/job/job_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "analysis/narrowing/narrowed_summary.h"
#include "analysis/ranks/arrival_table.h"
#include "base/text/units.h"
#include "cli/commands/report_request.h"
#include "cli/input/in_parallel.h"
#include "cli/input/rank_files.h"
#include "cli/input/stray_files.h"
#include "cli/output/console.h"
#include "render/export.h"

namespace stint {
namespace {

struct RankResult {
  std::optional<Summary> summary;
  std::optional<JobSummary::Rank> figures;
  RankTimeline timeline;
  std::string error;
};

std::vector<RankInputs> GroupByRank(const std::vector<RankFile>& files) {
  std::vector<RankInputs> groups;
  for (const RankFile& file : files) {
    if (!file.is_readable()) continue;
    if (groups.empty() || groups.back().rank != file.rank) groups.push_back({file.rank, {}});
    groups.back().inputs.push_back(file.input);
  }
  return groups;
}

RankResult ReadRank(const RankInputs& group, const Narrowing& narrowing, size_t most_steps) {
  RankResult result;
  try {
    RankTimelineReader reader;
    result.summary.emplace(SummarizeInputs(group.inputs, narrowing, kCommandSummaryBytes, &reader));
    result.timeline = reader.Take(most_steps);
    if (group.rank) result.figures.emplace(*group.rank, *result.summary);
  } catch (const Failure& failure) {
    result.error = failure.what();
  }
  return result;
}

// Ranks of one job overlap in time. This notices files that do not, and so may be of two runs.
class OverlapCheck {
 public:
  void Add(uint32_t rank, const Summary& summary) {
    // Of several recordings, only the first one's start is known.
    if (summary.info.start_wall_ns == 0 || summary.recording_count != 1) return;
    starts_.Merge({rank, summary.info.start_wall_ns});
    ends_.Merge({rank, SaturatingAdd(summary.info.start_wall_ns, summary.duration_ns)});
  }

  void Remark(std::vector<std::string>& remarks) const {
    if (starts_.max().value <= ends_.min().value) return;
    remarks.push_back(fmt::format(
        "By the wall clock, rank {} ended {} before rank {} began, so they may not be of one run.",
        ends_.min().rank, FormatDuration(starts_.max().value - ends_.min().value),
        starts_.max().rank));
  }

 private:
  RankSpread starts_;
  RankSpread ends_;
};

void ReadRanks(const std::vector<RankInputs>& groups, const Narrowing& narrowing, JobSummary& job) {
  RankSet failed;
  OverlapCheck overlap;
  ArrivalTable arrivals;
  const size_t most_steps = ArrivalTable::MostSteps(groups.size());
  std::string first_error;
  std::vector<std::string>& remarks = job.roll.remarks;
  MakeInParallel(
      groups.size(), [&](size_t i) { return ReadRank(groups[i], narrowing, most_steps); },
      [&](size_t i, const RankResult& result) {
        const auto& [rank, inputs] = groups[i];
        if (result.figures) {
          job.Add(*result.figures, *result.summary);
          overlap.Add(result.figures->index, *result.summary);
          arrivals.Add(result.figures->index, result.timeline);
        } else if (rank) {
          failed.Add(*rank);
          if (first_error.empty()) first_error = result.error;
        } else if (result.summary) {
          job.AddWithoutRank(*result.summary);
          remarks.push_back(fmt::format("Only the total has {} without a rank, such as {}.",
                                        FormatQuantity(inputs.size(), "file"), inputs[0].path()));
        } else {
          remarks.push_back(fmt::format("Left out the files without a rank: {}.", result.error));
        }
      });
  if (job.roll.present.empty()) throw Failure(first_error);
  job.arrivals = arrivals.Finish([&groups](uint32_t rank, Sink& sink) {
    const auto group = std::find_if(groups.begin(), groups.end(),
                                    [rank](const RankInputs& each) { return each.rank == rank; });
    for (const InputFile& input : group->inputs) input.Replay(sink);
  });
  overlap.Remark(remarks);
  if (failed.empty()) return;
  remarks.push_back(fmt::format("Left out {}: {}.", failed.Text(), first_error));
  // A rank that lacks the steps, threads or arguments asked for is not damaged.
  if (narrowing.selects_events() || narrowing.reads_arguments()) return;
  job.roll.damaged.Merge(failed);
  job.total.tally.damaged_parts += failed.count();
}

}  // namespace

std::optional<JobSummary> CompareRanks(const std::vector<std::string>& paths,
                                       const Narrowing& narrowing, Runs runs,
                                       std::vector<RankInputs>* compared) {
  const bool has_folder = std::any_of(paths.begin(), paths.end(), [](const std::string& path) {
    std::error_code error;
    return std::filesystem::is_directory(path, error);
  });
  if (FindPipe(paths)) return std::nullopt;
  const bool is_one_file = paths.size() == 1 && !has_folder;
  const std::vector<InputFile> inputs =
      InputFile::SplitByRank(is_one_file ? std::vector{InputFile(paths.front(), InputFile::kQuiet)}
                                         : InputFile::Group(paths, InputFile::kQuiet));
  if (is_one_file && inputs.size() == 1) return std::nullopt;

  std::vector<RankFile> files = SurveyRankFiles(inputs, Survey::kToStart);
  const bool has_ranks = std::any_of(files.begin(), files.end(), [](const RankFile& file) {
    return file.rank && file.is_readable();
  });
  if (!has_ranks) return std::nullopt;
  // One rank's files are a job's only if others were meant to be there.
  const Roll whole_roll = CallRoll(files, {});
  const bool has_several = std::any_of(files.begin(), files.end(), [&files](const RankFile& file) {
    return file.rank && file.rank != files.front().rank;
  });
  const auto unreadable = static_cast<size_t>(std::count_if(
      files.begin(), files.end(), [](const RankFile& file) { return file.is_lost_recording(); }));
  if (!has_several && !(whole_roll.world_size > 1 && (has_folder || unreadable != 0))) {
    return std::nullopt;
  }

  std::vector<std::string> remarks;
  RemoveRepeats(files, remarks);
  if (runs == Runs::kMayBeSeveral) RemoveEarlierRuns(files, remarks);
  JobSummary job(JobSummary::Threads::kApart, kCommandSummaryBytes);
  job.roll = CallRoll(files, std::move(remarks));
  std::vector<RankInputs> groups = GroupByRank(files);
  ReadRanks(groups, narrowing, job);
  if (compared != nullptr) *compared = std::move(groups);
  job.total.tally.damaged_parts += unreadable;
  return job;
}

bool PrintJobReport(const std::vector<std::string>& paths, const ReportRequest& request) {
  if (!request.is_html) RefusePageOptions(request);
  std::vector<RankInputs> groups;
  std::optional<JobSummary> job =
      CompareRanks(paths, request.narrowing, Runs::kMayBeSeveral, &groups);
  if (!job) return false;
  if (request.is_html) {
    StandardOutput().Write(RenderJobPage(std::move(*job), groups, request));
    return true;
  }
  if (SelectsNoRow(job->total)) throw Failure(NoRowMessage(request.narrowing));
  if (request.options.format != ReportFormat::kText) {
    for (const std::string& notice : JobNotices(*job)) Complain("warning: " + notice);
  }
  StandardOutput().Write(RenderJobReport(*job, request.options));
  return true;
}

}  // namespace stint
