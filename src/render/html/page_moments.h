// The moments that a page holds besides its findings' examples, with their titles.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/moments/moment_list.h"
#include "render/html/report_html.h"

namespace stint::html {

class MomentPicker {
 public:
  // It borrows all three. `labels` names each recording.
  MomentPicker(const MomentFinder& finder, const std::vector<std::string>& labels,
               MomentList& moments)
      : finder_(finder), labels_(labels), moments_(moments) {}

  // Throws Failure if no recording has anything in one of them.
  void AddAskedWindows(const PageRequest& request);
  // A trigger's culprit, or the last moments of a recording that ended badly.
  void AddTrouble();
  void AddTypicalStep();
  // A typical step of each of two recordings, one above the other. Gives its place, if both have
  // one.
  std::optional<size_t> AddTypicalSteps(size_t first, size_t second);
  void AddSlowestCalls();

 private:
  bool Add(const std::string& what, const Stretch& stretch);

  const MomentFinder& finder_;
  const std::vector<std::string>& labels_;
  MomentList& moments_;
};

}  // namespace stint::html
