// The first pass over a recording, which finds out what is slow for each name.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "analysis/why/name_list.h"
#include "base/histogram.h"
#include "trace/model/sink.h"

namespace stint {

// A call that was still open counts with its time so far, since a hang is the slowest call of all.
// In another tool's trace, it has more likely lost its end.
inline bool HasDuration(const ScopeEnd& end, const RecordingInfo& info) {
  return end.is_finished() || (end.outcome == Outcome::kUnfinished && !info.is_imported);
}

class DurationCensus final : public Sink {
 public:
  explicit DurationCensus(NameList& names) : names_(names) {}

  bool ReadsArgument(std::string_view /*key*/) const override { return false; }
  void OnStart(const RecordingInfo& info) override;
  void OnEdges(const Track& track, Edges edges) override;
  void OnEnd(const ScopeEnd& end) override;

  // Both are by NameId.
  const std::vector<Histogram>& scopes() const { return scopes_; }
  const std::vector<Histogram>& requests() const { return requests_; }
  // That of the latest recording.
  const RecordingInfo& info() const { return info_; }

 private:
  void Add(const Site& site, int64_t ns);
  void AddWithMoreRoom(std::vector<Histogram>& histograms, NameId name, int64_t ns);

  NameList& names_;
  RecordingInfo info_;
  std::vector<Histogram> scopes_;
  std::vector<Histogram> requests_;
  size_t bytes_ = 0;
};

}  // namespace stint
