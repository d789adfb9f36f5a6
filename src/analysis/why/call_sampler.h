// The second pass over a recording, which takes apart a sample of each subject's calls.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "analysis/why/request_parts.h"
#include "analysis/why/state_slices.h"
#include "analysis/why/subject.h"
#include "trace/model/sink.h"

namespace stint {

// Only a call's end tells whether it was slow. So while a subject's call is open, its thread logs
// every scope that ends, and the part of the log since its begin is then either kept or dropped.
class CallSampler final : public Sink {
 public:
  // It borrows both.
  CallSampler(std::vector<Subject>& subjects, NameList& names);

  void OnStart(const RecordingInfo& info) override;
  void OnThreadEnd(const Track& track) override { threads_[track] = {}; }
  void OnEdges(const Track& track, Edges edges) override;
  void OnDetach(const Track& track, size_t position) override;
  void OnEnd(const ScopeEnd& end) override;
  void OnRecord(const Record& record) override;
  void OnFinish(const Tally& tally) override;

 private:
  // An open call of a subject, or an open stretch of work on one.
  struct Gathering {
    size_t position;
    CallParts::Mark from;
    size_t compact_at;                   // The size of the log at which its part is next added up.
    std::shared_ptr<StretchParts> work;  // Only for a stretch.
  };
  // The sum over the measured calls that have ended at one depth, until their parent ends.
  struct Measured {
    size_t position;
    CallStates states;
  };
  struct Thread {
    NameId NameAbove(size_t position) const {
      return position == 0 ? NameList::kNone : open[position - 1];
    }

    std::vector<NameId> open;
    std::vector<Gathering> gatherings;  // Outermost first.
    std::vector<Measured> measured;
    CallParts log;
    Prelude latest;
  };

  NameId NameOf(const Site& site);
  Subject* SubjectOf(NameId name, bool is_request) const;
  bool Gathers(const Site& site, NameId name) const;
  void Begin(Thread& thread, const Site& site, NameId name);
  void Log(Thread& thread, const ScopeEnd& end);
  // Uses what was gathered for the scope, if anything.
  void EndGathering(Thread& thread, const ScopeEnd& end);
  std::optional<double> DrawFor(const Thread& thread, const Gathering& gathering,
                                int64_t duration_ns);
  void Use(const Thread& thread, const Gathering& gathering, const ScopeEnd& end, double draw);
  void Remove(Thread& thread, size_t position);
  static void Tidy(Thread& thread);

  void AddArguments(ArgumentList args, NameId scope, int64_t call_ns, CallParts& parts);
  void EndDetached(const ScopeEnd& end);
  void TakeRequests();
  SampledCall StartCall(double draw, int64_t begin_ns, int64_t duration_ns) const;
  void Keep(Subject& subject, SampledCall call);

  std::vector<Subject>& subjects_;
  NameList& names_;
  std::vector<Subject*> scope_subjects_;  // Both are by NameId.
  std::vector<Subject*> request_subjects_;
  StateSlicer slicer_;
  size_t recordings_ = 0;
  RecordingInfo info_;
  PerTrack<Thread> threads_;
  PartsJoiner joiner_;
};

}  // namespace stint
