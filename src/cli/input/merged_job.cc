#include "cli/input/merged_job.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>
#include <set>

#include "analysis/timeline/timeline_joiner.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "cli/input/stray_files.h"

namespace stint {
namespace {

// Some files, by their ranks where they have any.
class FileListing {
 public:
  void Add(const RankFile& file) {
    if (file.rank) {
      if (seen_.insert(*file.rank).second) ranks_.Add(*file.rank);
    } else if (unranked_++ == 0) {
      first_path_ = file.input.path();
    }
  }

  bool empty() const { return ranks_.empty() && unranked_ == 0; }
  std::string Text() const {
    if (unranked_ == 0) return ranks_.Text();
    std::string text = (ranks_.empty() ? "" : ranks_.Text() + ", and ") + first_path_;
    if (unranked_ > 1) text += " and " + FormatQuantity(unranked_ - 1, "more file");
    return text;
  }

 private:
  std::set<uint32_t> seen_;
  RankSet ranks_;
  uint64_t unranked_ = 0;
  std::string first_path_;
};

}  // namespace

MergedJob::MergedJob(const std::vector<std::string>& paths) {
  if (const std::optional<std::string> pipe = FindPipe(paths)) {
    throw Failure(
        fmt::format("cannot merge {}: each input is read twice, so it must be a file", *pipe));
  }
  std::vector<RankFile> files = SurveyRankFiles(paths, Survey::kToEnd);
  std::vector<std::string> remarks;
  RemoveRepeats(files, remarks);
  Roll roll = CallRoll(files, std::move(remarks));
  Admit(std::move(files), roll);
  Align();
  for (std::string& notice : roll.Notices()) sentences_.push_back(std::move(notice));
  Describe();
}

void MergedJob::Admit(std::vector<RankFile> files, Roll& roll) {
  FileListing summaries;
  FileListing incomplete;
  std::string first_error;
  std::map<std::string, int> namesakes;
  for (RankFile& file : files) {
    if (!file.is_readable()) {
      if (first_error.empty()) first_error = file.error;
      if (file.is_lost_recording()) ++unreadable_files_;
    } else if (file.info.mode == Mode::kSummary) {
      summaries.Add(file);
    } else {
      if (file.tally.incomplete()) incomplete.Add(file);
      const std::string name =
          file.rank ? fmt::format("rank {}", *file.rank)
                    : ToValidUtf8(std::filesystem::path(file.input.path()).filename().string());
      const int count = ++namesakes[name];
      members_.push_back(
          {std::move(file), count == 1 ? name : fmt::format("{} ({})", name, count)});
    }
  }
  if (members_.empty()) {
    throw Failure(summaries.empty()
                      ? first_error
                      : "a summary has no events to put on a timeline: record in "
                        "trace, ring or ring+summary mode, or compare the ranks with stint report");
  }
  if (!incomplete.empty())
    roll.remarks.push_back(fmt::format("Incomplete: {}.", incomplete.Text()));
  if (!summaries.empty()) {
    roll.remarks.push_back(
        fmt::format("Left out, as summaries have no events: {}.", summaries.Text()));
  }
}

// The timeline is the reference clock that most files were measured against, or else the first
// file's. One file on it ties it to the wall clock, by which the others are placed.
void MergedJob::Align() {
  std::map<uint64_t, size_t> votes = {{0, 0}};
  const Member* anchor = &members_.front();
  for (const Member& member : members_) {
    if (const uint64_t key = member.file.tally.alignment.job_key; key != 0) ++votes[key];
  }
  for (const Member& member : members_) {
    if (votes[member.file.tally.alignment.job_key] > votes[anchor->file.tally.alignment.job_key]) {
      anchor = &member;
    }
  }
  const uint64_t job_key = anchor->file.tally.alignment.job_key;
  info_.start_ns = ClockShift(anchor->file.tally.alignment)(anchor->file.info.start_ns);
  info_.start_wall_ns = anchor->file.info.start_wall_ns;

  FileListing measured;
  FileListing measured_once;
  FileListing by_wall;
  int64_t error_ns = 0;
  double drift_ppm = 0;
  for (Member& member : members_) {
    const ClockAlignment& alignment = member.file.tally.alignment;
    if (job_key != 0 && alignment.job_key == job_key) {
      member.shift = ClockShift(alignment);
      (alignment.first.own_ns == alignment.last.own_ns ? measured_once : measured).Add(member.file);
      error_ns = std::max(error_ns, alignment.error_ns);
      drift_ppm = std::max(drift_ppm, std::abs(member.shift.drift_ppm()));
    } else {
      const RecordingInfo& own = member.file.info;
      const int64_t start_ns =
          WrappingAdd(info_.start_ns, WrappingSubtract(own.start_wall_ns, info_.start_wall_ns));
      member.shift = ClockShift(WrappingSubtract(start_ns, own.start_ns));
      by_wall.Add(member.file);
    }
  }
  if (!measured.empty()) {
    sentences_.push_back(fmt::format(
        "Aligned by measured offsets, read to within {}, and drift of up to {:.1f} ppm: {}.",
        FormatDuration(error_ns), drift_ppm, measured.Text()));
  }
  if (!measured_once.empty()) {
    sentences_.push_back(
        fmt::format("Aligned by offsets measured once, to within {}, so any drift remains: {}.",
                    FormatDuration(error_ns), measured_once.Text()));
  }
  if (!by_wall.empty()) {
    sentences_.push_back(
        fmt::format("Aligned by the wall clock, so only as well as the hosts' clocks agree: {}.",
                    by_wall.Text()));
  }
}

void MergedJob::Describe() {
  info_.pid = TimelineJoiner::kOwnPid;
  info_.program = TimelineJoiner::kOwnProgram;
  info_.host = members_.front().file.info.host;
  int64_t start_ns = info_.start_ns;
  for (const Member& member : members_) {
    const RecordingInfo& own = member.file.info;
    start_ns = std::min(start_ns, member.shift(own.start_ns));
    info_.traces_devices |= own.traces_devices;
    info_.has_wrapped |= own.has_wrapped;
    info_.is_imported |= own.is_imported;
  }
  info_.start_wall_ns =
      WrappingAdd(info_.start_wall_ns, WrappingSubtract(start_ns, info_.start_ns));
  info_.start_ns = start_ns;

  constexpr size_t kMaxNoteBytes = 8192;
  const std::string note = ToValidUtf8(fmt::format("{}", fmt::join(sentences_, " ")));
  info_.note = KeptPrefix(note, kMaxNoteBytes);
  if (info_.note.size() < note.size()) info_.note += kCutMark;
}

void MergedJob::Replay(Sink& sink) const {
  TimelineJoiner joiner(sink, info_);
  for (const Member& member : members_) joiner.Add(member.file.input, member.label, member.shift);
  joiner.Finish(unreadable_files_);
}

}  // namespace stint
