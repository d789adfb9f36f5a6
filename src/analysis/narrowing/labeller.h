#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "analysis/narrowing/argument_index.h"
#include "analysis/summary/summary.h"
#include "trace/model/filter.h"

namespace stint {

// Tells the next sink, at each scope's begin, the values that it has or inherits: in edges and
// ends, each site becomes a copy with a Labelling. Tracks keep the source's sites.
//
// A scope that --where does not select can only end as lost, or by an edge. An EventFilter must
// follow, to leave those out.
class Labeller final : public Filter {
 public:
  Labeller(ArgumentIndex& index, Sink& next) : Filter(next), index_(index) {}

  void OnStart(const RecordingInfo& info) override;
  void OnEdges(const Track& track, Edges edges) override;
  void OnDetach(const Track& track, size_t position) override;
  void OnEnd(const ScopeEnd& end) override;
  void OnRecord(const Record& record) override;

  // Whether the thread was in a selected scope then. It knows only where devices were traced.
  bool WasInSelected(uint64_t thread, int64_t time_ns) const;
  bool has_selected() const { return has_selected_; }

 private:
  struct Thread {
    ArgumentIndex::Values innermost() const {
      return open.empty() ? ArgumentIndex::Values() : open.back();
    }

    std::vector<ArgumentIndex::Values> open;
    size_t open_selected = 0;
  };

  bool IsSelected(uint32_t values) const { return index_.LabellingOf(values).is_selected; }
  bool notes_stretches() const { return traces_devices_ && !index_.asked().where.empty(); }
  void Enter(const Track& track, const Site& site, int64_t time_ns);
  uint32_t Leave(const Track& track, size_t position, int64_t time_ns);
  const Site* Labelled(const Site* site, uint32_t values);
  void PassOn(const ScopeEnd& end, uint32_t values);

  ArgumentIndex& index_;
  Half half_ = Half::kWhole;
  uint64_t begun_ = 0;
  bool has_selected_ = false;
  PerTrack<Thread> threads_;
  std::unordered_map<uint64_t, uint32_t> detached_;
  std::unordered_map<uint64_t, Site> sites_;  // By the site's index and the values.
  Site transient_;
  std::vector<Edge> edges_;
  bool traces_devices_ = false;
  // By thread, and in order: from when until when it was in a selected scope.
  std::unordered_map<uint64_t, std::vector<std::pair<int64_t, int64_t>>> stretches_;
};

// For a host that reads its own file back: the statistics that --stint_by would have folded.
Summary SummarizeBy(const Source& source, const std::vector<std::string>& keys, size_t max_bytes);

}  // namespace stint
