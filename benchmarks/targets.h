#pragma once

#include <benchmark/benchmark.h>

#include <map>
#include <string>
#include <vector>

namespace stint::bench {

// Prints Google Benchmark's usual lines, then each figure beside its target.
class TargetReporter final : public benchmark::ConsoleReporter {
 public:
  TargetReporter() : ConsoleReporter(OO_None) {}

  void ReportRuns(const std::vector<Run>& runs) override;
  void Finalize() override;

 private:
  std::map<std::string, benchmark::UserCounters> results_;  // Medians, by benchmark.
};

}  // namespace stint::bench
