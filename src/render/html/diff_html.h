#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "analysis/stacks/stack_tree.h"
#include "render/diff/diff_report.h"

namespace stint {

namespace html {
class PageWriter;
}

// A diff's page. It gathers what a Diff does not keep: call paths, and each side's histograms.
class DiffPage {
 public:
  explicit DiffPage(bool keeps_arguments) : keeps_arguments_(keeps_arguments) {}

  void AddRun(DiffBuilder::Side side, const Summary& summary);
  // Each side must have a run. The page names files without the folders that they are all in.
  std::string Render(DiffReport report) const;

 private:
  struct PathTimes {
    double total_ns = 0;  // Summed over runs.
    double self_ns = 0;
  };
  // A row's table, its name with any values, and its kind.
  using RowKey = std::tuple<DiffTable, std::string, std::string>;

  void PutTree(html::PageWriter& page) const;
  void PutChanges(const Diff& diff, size_t index, html::PageWriter& page) const;

  bool keeps_arguments_;
  // All by DiffBuilder::Side.
  std::array<size_t, 2> runs_{};
  StackTree paths_;
  std::vector<std::array<PathTimes, 2>> times_;  // By node.
  std::map<RowKey, std::array<Histogram, 2>> durations_;
};

}  // namespace stint
