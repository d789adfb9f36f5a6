#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "analysis/moments/excerpt.h"
#include "trace/model/per_site.h"
#include "trace/model/sink.h"

namespace stint {

// Fills excerpts of one recording, in memory that follows their size and not the recording's.
class ExcerptTaker final : public Sink {
 public:
  // How timelines word a device operation, which is not for an analysis to say.
  struct OpWording {
    std::string (*stream_name)(const OpRecord&);
    Arguments (*arguments)(const OpRecord&);
  };

  // It borrows the excerpts, which are complete after OnFinish().
  ExcerptTaker(const std::vector<Excerpt*>& excerpts, OpWording wording, bool keeps_arguments);

  void OnStart(const RecordingInfo& info) override { start_ns_ = info.start_ns; }
  void OnThread(const Track& track) override;
  void OnThreadEnd(const Track& track) override { threads_[track].reset(); }
  void OnEdges(const Track& track, Edges edges) override;
  void OnEnd(const ScopeEnd& end) override;
  void OnRecord(const Record& record) override;
  void OnFinish(const Tally& tally) override;

 private:
  // What a lane belongs to. Calls share it, so that a thread's later name reaches them.
  struct Owner {
    uint64_t order;
    std::string name;
  };
  // Arrows go from the source of a link to each of its targets.
  struct Link {
    enum Kind : uint8_t { kLaunch, kRequest };

    Kind kind;
    uint32_t pid;
    uint64_t id;
    bool is_source;
  };
  struct Kept {
    Excerpt::Call call;
    Excerpt::Lane::Kind kind;
    std::shared_ptr<const Owner> owner;
    std::vector<Link> links = {};
    uint64_t serial = 0;  // In the order of ends.
  };
  struct Filling {
    Excerpt* excerpt;
    std::vector<Kept> heap;  // The shortest is in front.
  };

  int64_t SinceStart(int64_t time_ns) const { return WrappingSubtract(time_ns, start_ns_); }
  // `make()` gives the call without its times, and runs only if an excerpt takes it.
  template <typename Make>
  void Offer(const std::vector<Filling*>& fillings, int64_t begin_ns, int64_t end_ns, Make make);
  Excerpt::Call CallOf(const Site& site, ArgumentList args);
  Kept ScopeOf(const ScopeEnd& end);
  std::shared_ptr<const Owner> OwnerNamed(const std::string& name, uint64_t order);
  void AddRuntimeCall(const CallRecord& call);
  void AddOp(const OpRecord& op);
  void AddReading(const Track& track, const StateReading& reading);
  static void SortIntoLanes(std::vector<Kept>& kept, Excerpt& excerpt);
  static void AddArrows(const std::vector<Kept>& kept, Excerpt& excerpt);

  OpWording wording_;
  bool keeps_arguments_;
  std::vector<Filling> fillings_;
  std::vector<Filling*> all_;
  std::vector<Filling*> near_;  // Those that the current edges may reach into.
  int64_t start_ns_ = 0;
  uint64_t serial_ = 0;
  PerSite<std::shared_ptr<const std::string>> names_;
  PerTrack<std::shared_ptr<Owner>> threads_;
  std::unordered_map<uint32_t, std::shared_ptr<const Owner>> threads_by_os_id_;
  std::map<std::string, std::shared_ptr<const Owner>> other_owners_;
};

}  // namespace stint
