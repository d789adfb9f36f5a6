#pragma once

#include <array>
#include <string>
#include <vector>

#include "analysis/diff/diff.h"
#include "stint/report_options.h"

namespace stint {

// What a reader must know of one run.
struct DiffRun {
  DiffRun(std::string path, const Summary& summary);

  std::string file;
  Tally tally;
  std::vector<std::string> notices;
};

// A diff, with what it is of.
struct DiffReport {
  Tally TallyOfAll() const;
  // Any narrowing, then the runs' notices, then what the diff cannot tell.
  std::vector<std::string> Notices() const;
  std::string_view GateWord() const;  // "passed", "failed" or "inconclusive".
  // A sentence for each reason why the gate is inconclusive, with what to do about it, or for what
  // a gate that passed could not have seen.
  std::vector<std::string> Doubts() const;

  Diff diff;
  std::array<std::vector<DiffRun>, 2> runs;  // By DiffBuilder::Side.
  Narrowing narrowing;
};

// It obeys the options' format, top and width.
std::string RenderDiff(const DiffReport& report, const ReportOptions& options);
std::string RenderDiffText(const DiffReport& report, const ReportOptions& options);

// Parts of the text, for the page. The first needs a table with a median, and the second a gate.
std::string MedianSentence(const Diff& diff, size_t index);
std::string GateSentence(const DiffReport& report);

}  // namespace stint
