#include "render/html/report_html.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <utility>

#include "analysis/summary/call_tree.h"
#include "analysis/why/straggler_finding.h"
#include "base/error.h"
#include "options/option_table.h"
#include "render/export.h"
#include "render/html/html_devices.h"
#include "render/html/html_excerpts.h"
#include "render/html/html_findings.h"
#include "render/html/html_ranks.h"
#include "render/html/html_tables.h"
#include "render/html/html_timelines.h"
#include "render/html/html_views.h"
#include "render/html/page_moments.h"
#include "render/html/page_sources.h"
#include "render/job/job_report.h"
#include "render/table/notices.h"
#include "render/table/step_table.h"
#include "render/table/summary_tables.h"
#include "render/text/device_overview.h"
#include "trace/model/tee_sink.h"

namespace stint {
namespace html {
namespace {

// A note, such as a trigger's, gives values as "key=value". It is cut before the first.
void ForgetArguments(Summary& summary) {
  for (Summary::Unfinished& scope : summary.unfinished) scope.args.clear();
  for (Summary::LastCall& call : summary.last_calls) call.args.clear();
  for (std::string& note : summary.notes) {
    const size_t sign = note.find('=');
    if (sign == std::string::npos) continue;
    const size_t comma = note.rfind(',', sign);
    note.replace(comma == std::string::npos ? sign : comma, std::string::npos, ".");
  }
}

void PutIdentity(const Summary& summary, PageWriter& page) {
  const RecordingInfo& info = summary.info;
  page.Member("incomplete", summary.tally.incomplete());
  page.Member("has_overwritten", summary.tally.has_overwritten());
  page.Member("busy_is_estimate", summary.tally.late_device_ops != 0);
  page.Member("imported", info.is_imported);
  page.Member("pid", info.pid);
  page.Member("program", info.program);
  page.Member("host", info.host);
  page.Member("mode", ModeName(info.mode));
  page.Member("start_wall_ns", info.start_wall_ns);
  page.Member("duration_ns", summary.duration_ns);
  page.Member("recording_count", summary.recording_count);
}

void PutEnding(const Summary& summary, PageWriter& page) {
  constexpr size_t kMostRows = 1000;
  const size_t most_last_calls = TellsOfTrouble(summary) ? kMostRows : 0;
  const auto note_arguments = [&page](const auto& calls) {
    for (const auto& call : calls) {
      for (const auto& [key, value] : call.args) page.NoteArgument(key);
    }
  };
  note_arguments(summary.unfinished);
  if (most_last_calls != 0) note_arguments(summary.last_calls);
  page.Member("unfinished_count", summary.unfinished.size());
  page.PutTable("unfinished", UnfinishedTable(summary, kMostRows));
  page.PutTable("last_calls", LastCallTable(summary, most_last_calls));
}

// Reads the recordings once for statistics, and then again for each part that needs their events.
class ReportPage {
 public:
  // With a job, the statistics are its total, and the inputs are only some of its ranks.
  ReportPage(const std::vector<PageInput>& inputs, const PageRequest& request, JobSummary* job)
      : inputs_(inputs), request_(request), job_(job), finder_(inputs.size(), request.narrowing) {
    options_.detail = request.options.detail;
    for (const PageInput& input : inputs) {
      announced_.emplace_back(*input.source, announced_.size(), finder_);
      whole_sources_.push_back({&announced_.back(), input.name});
      files_.push_back(input.name);
      labels_.push_back(input.rank ? fmt::format("rank {}", *input.rank) : input.name);
    }
  }

  std::string Render() {
    TeeSink listener(timelines_, finder_);
    Summary of_inputs =
        SummarizeNarrowed(whole_sources_, request_.narrowing, kCommandSummaryBytes, &listener);
    Summary& summary = job_ != nullptr ? job_->total : of_inputs;
    if (SelectsNoRow(summary)) throw Failure(NoRowMessage(request_.narrowing));
    if (!request_.keeps_arguments) ForgetArguments(summary);
    for (const auto& [key, patterns] : request_.narrowing.where) page_.NoteArgument(key);

    const PageSources sources(whole_sources_, finder_.outlines(), request_.narrowing);
    GatherNotices(summary);
    PutIdentity(summary, page_);
    page_.PutTexts("files", files_);
    const bool is_whole =
        HasAllDeviceWork(request_.narrowing) && !request_.narrowing.selects_rows();
    page_.PutTexts("overview", is_whole ? DeviceOverview(summary) : std::vector<std::string>());
    PutFindingsAndMoments(summary, sources.all());
    PutStatistics(summary, sources.all());
    PutSteps(of_inputs);
    PutCharts();
    page_.PutTexts("notices", notices_);
    return page_.Finish();
  }

 private:
  // Where the inputs end that are of the same rank as this one.
  size_t EndOfRank(size_t input) const {
    size_t end = input;
    while (end < inputs_.size() && inputs_[end].rank == inputs_[input].rank) ++end;
    return end;
  }

  void GatherNotices(const Summary& summary) {
    if (job_ != nullptr) notices_ = JobNotices(*job_);
    for (std::string& notice : ReportNotices(summary, CallTree(summary, nullptr, options_)))
      notices_.push_back(std::move(notice));
    if (job_ == nullptr || summary.recording_count <= inputs_.size()) return;
    RankSet shown;
    for (const PageInput& input : inputs_) shown.Add(input.rank.value_or(0));
    notices_.push_back(fmt::format(
        "The timeline, the steps and the charts along the run have only {}.", shown.Text()));
  }

  // As in `stint why`, one rank is looked into where the ranks go in step.
  Diagnosis DiagnoseJob(std::vector<NamedSource> sources) const {
    JobDiagnosis of_job = ExplainStraggler(*job_);
    Diagnosis& diagnosis = of_job.diagnosis;
    if (of_job.rank) sources.resize(EndOfRank(0));
    of_job.Add(DiagnoseOrSayWhyNot(sources, request_.narrowing));
    if (sources.size() < job_->total.recording_count) {
      diagnosis.notices.push_back(
          fmt::format("Other causes were sought only on {}.",
                      of_job.rank ? labels_.front() : "the ranks in the timeline"));
    }
    return diagnosis;
  }

  // The timeline opens on the first moment, so the most telling kinds come first.
  void PutFindingsAndMoments(const Summary& summary, const std::vector<NamedSource>& sources) {
    MomentList moments(finder_.outlines());
    MomentPicker picker(finder_, labels_, moments);
    picker.AddAskedWindows(request_);
    picker.AddTrouble();
    Diagnosis diagnosis;
    if (job_ != nullptr) {
      const size_t peer = EndOfRank(0);
      PutJob(*job_, peer < inputs_.size() ? picker.AddTypicalSteps(0, peer) : std::nullopt, page_);
      diagnosis = DiagnoseJob(sources);
    } else if (!summary.is_empty()) {
      diagnosis = DiagnoseOrSayWhyNot(sources, request_.narrowing);
    }
    PutFindings(std::move(diagnosis), request_.keeps_arguments, moments, page_);
    picker.AddTypicalStep();
    picker.AddSlowestCalls();
    PutMoments(moments, sources, inputs_, labels_, request_.keeps_arguments, page_);
  }

  void PutStatistics(const Summary& summary, const std::vector<NamedSource>& sources) {
    const std::vector<RecordingOutline>& outlines = finder_.outlines();
    const bool have_all_events =
        outlines.size() == summary.recording_count &&
        std::all_of(outlines.begin(), outlines.end(), [](const auto& each) {
          return each.info.has_events() && each.info.half == Half::kWhole;
        });
    PutViews(summary, options_, notices_, page_);
    PutEnding(summary, page_);
    PutDevices(summary, have_all_events ? sources : std::vector<NamedSource>(),
               request_.keeps_arguments, page_);
    page_.PutTable("counters", CounterValueTable(summary.readings));
    page_.PutTable("metrics", AsInText(MetricTable(summary.readings)));
    page_.json().Key("tables").BeginArray();
    if (request_.keeps_arguments) PutBuildTables(summary, sources, notices_, page_);
    if (job_ != nullptr) PutRankTables(*job_, request_.keeps_arguments, page_);
    PutOtherTables(summary, options_, request_.keeps_arguments, page_);
    page_.json().EndArray();
  }

  // A job's total has no steps, so each rank of the inputs is read again for its own.
  void PutSteps(const Summary& of_inputs) {
    page_.json().Key("steps").BeginArray();
    const bool has_steps =
        HasAllDeviceWork(request_.narrowing) && !of_inputs.steps_and_times().steps().empty();
    for (size_t first = 0; has_steps && first < inputs_.size(); first = EndOfRank(first)) {
      std::vector<NamedSource> own;
      for (size_t i = first, end = EndOfRank(first); i < end; ++i) own.push_back(whole_sources_[i]);
      const Table table =
          own.size() == inputs_.size()
              ? StepTable(of_inputs, kMostPlainRows)
              : StepTable(SummarizeNarrowed(own, request_.narrowing, kCommandSummaryBytes),
                          kMostPlainRows);
      if (table.rows == 0) continue;
      page_.json().BeginObject();
      page_.Member("title", job_ != nullptr ? labels_[first] : "");
      if (own.size() == 1) page_.Member("recording", first);
      page_.PutTable("table", AsInText(table));
      page_.json().EndObject();
    }
    page_.json().EndArray();
  }

  void PutCharts() {
    page_.json().Key("timelines").BeginArray();
    for (const Timeline& timeline : timelines_.timelines()) PutTimeline(timeline, page_);
    page_.json().EndArray();
    for (std::string& omission : timelines_.Omissions()) notices_.push_back(std::move(omission));
  }

  const std::vector<PageInput>& inputs_;
  const PageRequest& request_;
  JobSummary* job_;
  ReportOptions options_;
  std::deque<AnnouncedSource> announced_;
  std::vector<NamedSource> whole_sources_;
  std::vector<std::string> files_;
  std::vector<std::string> labels_;  // As the timeline names each recording.
  Timelines timelines_;
  MomentFinder finder_;
  PageWriter page_;
  std::vector<std::string> notices_;
};

}  // namespace
}  // namespace html

std::string RenderHtml(const std::vector<PageInput>& inputs, const PageRequest& request) {
  return html::ReportPage(inputs, request, nullptr).Render();
}

std::vector<uint32_t> RanksForPage(const JobSummary& job) {
  constexpr size_t kMostRanks = 4;
  std::vector<uint32_t> ranks;
  const auto add = [&ranks](uint32_t rank) {
    if (ranks.size() < kMostRanks && std::find(ranks.begin(), ranks.end(), rank) == ranks.end())
      ranks.push_back(rank);
  };
  const std::optional<Straggler> straggler = FindStraggler(job);
  if (const std::optional<uint32_t> latest = ExplainStraggler(job).rank) add(*latest);
  if (straggler) add(straggler->rank);
  for (const auto& [first, last] : job.roll.present.ranges()) {
    for (uint64_t rank = first; rank <= last && ranks.size() < kMostRanks; ++rank)
      add(static_cast<uint32_t>(rank));
  }
  return ranks;
}

std::string RenderJobHtml(JobSummary job, const std::vector<PageInput>& inputs,
                          const PageRequest& request) {
  return html::ReportPage(inputs, request, &job).Render();
}

}  // namespace stint
