#pragma once

#include <string>
#include <vector>

#include "analysis/ranks/clock_shift.h"
#include "cli/input/rank_files.h"

namespace stint {

// Several recordings as one, on one clock. A replay streams them one after another.
class MergedJob final : public Source {
 public:
  // It reads each file once to place it. Throws Failure if none has events.
  explicit MergedJob(const std::vector<std::string>& paths);

  // How the files were aligned, and which are missing or incomplete. The note has them too.
  const std::vector<std::string>& sentences() const { return sentences_; }
  void Replay(Sink& sink) const override;

 private:
  struct Member {
    RankFile file;
    std::string label;  // Unique.
    ClockShift shift = {};
  };

  void Admit(std::vector<RankFile> files, Roll& roll);
  void Align();
  void Describe();

  std::vector<Member> members_;
  RecordingInfo info_;
  uint64_t unreadable_files_ = 0;
  std::vector<std::string> sentences_;
};

}  // namespace stint
