// Finds the moments of recordings that are worth a close look, whatever `stint why` may say.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/narrowing/narrowing.h"
#include "trace/model/sink.h"

namespace stint {

// A timeline leaves out a thread's shorter spells off the CPU.
inline constexpr int64_t kShortestShownWaitNs = 20'000;

// Some of one recording's time.
struct Stretch {
  int64_t end_ns() const { return SaturatingAdd(begin_ns, duration_ns); }

  size_t recording = 0;  // From 0, in the order that they were read.
  int64_t begin_ns = 0;  // Since its recording's start.
  int64_t duration_ns = 0;
};

struct NamedStretch {
  std::string name;
  Stretch stretch;
};

// What one recording has for a timeline. Times count from its start.
struct RecordingOutline {
  RecordingInfo info;
  uint64_t calls = 0;  // With device operations, runtime calls and spells off the CPU.
  int64_t first_ns = INT64_MAX;
  int64_t last_ns = INT64_MIN;
  int64_t last_finished_ns = INT64_MIN;  // A hang goes on after this.
  bool ended_badly = false;              // By a crash or a signal, or it is cut short.
  std::optional<NamedStretch> culprit;   // The scope that set off a trigger.
  std::optional<NamedStretch> typical_step;
};

class MomentFinder final : public Sink {
 public:
  // It borrows the narrowing, whose names and types limit the slowest calls.
  MomentFinder(size_t recordings, const Narrowing& narrowing);

  // Says which recording comes next. Counting starts would not do, since a ring+summary file that
  // is cut short may have no events to start.
  void TurnTo(size_t recording) { current_ = recording; }

  void OnStart(const RecordingInfo& info) override;
  void OnEdges(const Track& track, Edges edges) override;
  void OnEnd(const ScopeEnd& end) override;
  void OnRecord(const Record& record) override;
  void OnFinish(const Tally& tally) override;

  const std::vector<RecordingOutline>& outlines() const { return outlines_; }
  // The slowest call of each of the names whose slowest is furthest above their mean. Of calls that
  // share most of their time, only the first is given.
  std::vector<NamedStretch> SlowestCalls(size_t most) const;

 private:
  struct Calls {
    void Merge(const Calls& other);
    double ExcessNs() const;

    uint64_t count = 0;
    double sum_ns = 0;
    Stretch slowest;
  };
  struct SiteCalls {
    std::optional<std::string> name;  // None if the site is no candidate.
    Calls calls;
  };

  Stretch Note(int64_t begin_ns, int64_t end_ns);
  void AddFinished(const Site& site, const Stretch& call);
  void AddStep(const Site& site, const Stretch& call);

  const Narrowing& narrowing_;
  std::vector<RecordingOutline> outlines_;
  std::map<std::string, Calls> by_name_;
  // The rest is of the recording being read.
  size_t current_ = 0;
  std::vector<SiteCalls> by_site_;
  std::vector<NamedStretch> steps_;  // Every `step_stride_`th.
  uint64_t step_count_ = 0;
  uint64_t step_stride_ = 1;
};

}  // namespace stint
