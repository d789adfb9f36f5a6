// Finds out which rank each of a job's files is, and which ranks there is no file for.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/ranks/job_summary.h"
#include "cli/input/input_file.h"

namespace stint {

struct RankFile {
  bool is_readable() const { return error.empty(); }
  // JSON that has no rank and is no trace, such as a job's settings, is not a loss.
  bool is_lost_recording() const;
  int64_t end_wall_ns() const {  // Only after a survey to the end.
    return SaturatingAdd(info.start_wall_ns, Elapsed(info.start_ns, tally.end_ns));
  }

  InputFile input;
  std::string own_path = {};          // Without the folders that all the files are in.
  std::optional<uint32_t> rank = {};  // As stored, or else as in that path.
  RecordingInfo info = {};
  Tally tally = {};  // Only from a survey to the end.
  bool has_tally = false;
  std::string error = {};
};

enum class Survey : uint8_t { kToStart, kToEnd };

// From the last name in it that has one, as in "run.rank3.stint" or "rank3/trace.json".
std::optional<uint32_t> RankInPath(const std::string& path);

// The first of the paths that can be read only once, such as a pipe.
std::optional<std::string> FindPipe(const std::vector<std::string>& paths);

// Reads the files in parallel. They come back by rank, with those that have none last.
std::vector<RankFile> SurveyRankFiles(const std::vector<InputFile>& inputs, Survey survey);
std::vector<RankFile> SurveyRankFiles(const std::vector<std::string>& paths, Survey survey);

void SurveyToEnd(RankFile& file);

// The world's size, and the missing and damaged ranks. Reading the files fills in the rest.
Roll CallRoll(const std::vector<RankFile>& files, std::vector<std::string> remarks);

}  // namespace stint
