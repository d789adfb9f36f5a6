#include "analysis/timeline/timeline_joiner.h"

#include <fmt/core.h>

#include <array>
#include <limits>
#include <map>
#include <unordered_map>
#include <vector>

namespace stint {

// Plays one recording into the joined stream.
class TimelineJoiner::Relay final : public Sink {
 public:
  Relay(TimelineJoiner& joiner, const std::string& label, const ClockShift& shift)
      : joiner_(joiner),
        stream_(joiner.stream_),
        out_(stream_.sink()),
        label_(label),
        shift_(shift) {}

  void OnStart(const RecordingInfo& info) override { info_ = info; }

  void OnProcess(const ProcessInfo& process) override {
    process_names_[process.pid] = process.name;
    if (pids_.count(process.pid) != 0) Announce(process.pid);
  }

  void OnThread(const Track& track) override {
    if (track.index >= tracks_.size()) tracks_.resize(track.index + 1);
    Track*& own = tracks_[track.index];
    const ThreadInfo& thread = track.thread;
    if (own == nullptr) {
      if (const auto bare = bare_tracks_.extract(thread.os_id)) own = bare.mapped();
    }
    if (own == nullptr) {
      own = &AddTrack(thread);
    } else {
      stream_.RenameThread(*own, thread.name);
    }
  }

  void OnThreadEnd(const Track& track) override {
    Track& own = *std::exchange(tracks_[track.index], nullptr);
    stream_.EndThread(own, own.now_ns);
  }

  void OnEdges(const Track& track, Edges edges) override {
    Track& own = *tracks_[track.index];
    own.adopter = track.adopter == nullptr ? nullptr : KeptSite(*track.adopter);
    for (const Edge* edge = edges.begin(); edge != edges.end();) {
      Stream::Run run(stream_, own);
      while (edge != edges.end() && run.has_room() && TryEdge(run, *edge)) ++edge;
      run.Flush();
      if (edge != edges.end()) TakeEdgeSlowly(own, *edge++);
    }
  }

  void OnEnd(const Track& track, size_t position, int64_t end_ns, Outcome outcome) override {
    Track& own = WithDetails(track, position);
    if (outcome == Outcome::kLost) ++relayed_losses_;
    const bool has_time = end_ns != std::numeric_limits<int64_t>::min();
    stream_.EndAt(own, position, has_time ? shift_(end_ns) : end_ns, outcome);
  }

  // Keys cannot clash, since a recording has ended all its scopes before the next one starts.
  void OnDetach(const Track& track, size_t position) override {
    stream_.Detach(WithDetails(track, position), position, shift_(track.now_ns),
                   track.open[position].key);
  }

  void OnDetachedEnd(const Scope& scope, const ThreadInfo& /*origin*/, int64_t end_ns,
                     Outcome outcome) override {
    if (outcome == Outcome::kLost) ++relayed_losses_;
    stream_.EndDetached(scope.key, shift_(end_ns), outcome);
  }

  void OnMemory(const Track& track, const MemoryEvent& event) override {
    const std::string place = Labelled(event.place);
    MemoryEvent own = event;
    own.time_ns = shift_(event.time_ns);
    own.place = place;
    out_.OnMemory(*tracks_[track.index], own);
  }

  void OnFlow(const Track& track, const FlowPoint& point) override {
    Site spare;
    out_.OnFlow(*tracks_[track.index],
                {OwnSite(*point.site, spare), OwnId(point.id), shift_(point.time_ns), point.phase});
  }

  void OnDeviceCall(const CallRecord& call) override {
    Site spare;
    out_.OnDeviceCall({{CallerId(call.thread), shift_(call.begin_ns), shift_(call.end_ns),
                        OwnId(call.correlation)},
                       OwnSite(*call.site, spare)});
  }

  void OnDeviceOp(const OpRecord& op) override {
    std::array<Site, 3> spares;
    const std::string device = Labelled(op.device->name);
    OpRecord own = op;
    own.site = OwnSite(*op.site, spares[0]);
    own.device = OwnSite({device}, spares[1]);
    if (op.origin != nullptr) own.origin = OwnSite(*op.origin, spares[2]);
    own.begin_ns = shift_(op.begin_ns);
    own.end_ns = shift_(op.end_ns);
    own.correlation = OwnId(op.correlation);
    own.graph_node = OwnId(op.graph_node);
    out_.OnDeviceOp(own);
  }

  void OnGraphNode(const GraphNodeRecord& node) override {
    out_.OnGraphNode({OwnId(node.node), CallerId(node.thread), shift_(node.time_ns)});
  }

  void OnPoint(const Point& point) override {
    out_.OnPoint({Labelled(point.name), shift_(point.time_ns), point.is_metric, point.bits});
  }
  void OnCounter(std::string_view name, int64_t value) override {
    out_.OnCounter(Labelled(name), value);
  }
  void OnMetric(const MetricData& data) override {
    MetricData own = data;
    own.name = Labelled(data.name);
    out_.OnMetric(own);
  }

  void OnFinish(const Tally& tally) override {
    for (const auto& [os_id, track] : bare_tracks_) tracks_.push_back(track);
    for (Track* track : tracks_) {
      if (track != nullptr) stream_.EndThread(*track, track->now_ns);
    }
    Tally& whole = joiner_.tally_;
    Tally own = tally;
    if (own.has_overwritten())
      own.overwritten_ns += Elapsed(joiner_.start_ns_, shift_(info_.start_ns));
    whole.Add(own);
    whole.dropped -= relayed_losses_;  // The joined stream has counted them itself.
    whole.end_ns = std::max(whole.end_ns, shift_(tally.end_ns));
  }

 private:
  std::string Labelled(std::string_view name) const { return fmt::format("{}/{}", label_, name); }

  void Announce(uint32_t pid) {
    const std::string& name = pid == 0 ? info_.program : process_names_[pid];
    std::string title = name.empty() ? label_ : fmt::format("{}: {}", label_, name);
    const uint32_t real_pid = pid == 0 ? info_.pid : pid;
    if (real_pid != 0) {
      title += fmt::format(" (pid {}{}{})", real_pid, info_.host.empty() ? "" : " on ", info_.host);
    }
    out_.OnProcess({pids_[pid], std::move(title)});
  }

  Track& AddTrack(ThreadInfo thread) {
    if (pids_.try_emplace(thread.pid, joiner_.last_pid_ + 1).second) {
      ++joiner_.last_pid_;
      Announce(thread.pid);
    }
    uint32_t& os_id = os_ids_[thread.os_id];
    if (os_id == 0) os_id = ++joiner_.last_os_id_;
    return stream_.AddThread(
        {++joiner_.last_thread_id_, os_id, std::move(thread.name), pids_[thread.pid]});
  }

  // A thread that only its runtime calls tell of needs a track too, to be in the right process.
  uint32_t CallerId(uint32_t os_id) {
    if (const auto known = os_ids_.find(os_id); known != os_ids_.end()) return known->second;
    constexpr size_t kMaxBareTracks = 1024;
    if (bare_tracks_.size() == kMaxBareTracks) {
      Track& oldest = *bare_tracks_.extract(bare_tracks_.begin()).mapped();
      stream_.EndThread(oldest, oldest.now_ns);
    }
    Track& track = AddTrack({0, os_id, fmt::format("thread {}", os_id)});
    bare_tracks_[os_id] = &track;
    return track.thread.os_id;
  }

  // Ids may use all 64 bits, but mostly count upwards. So they are renumbered by the page.
  uint64_t OwnId(uint64_t id) {
    constexpr int kPageBits = 16;
    if (id == 0) return 0;
    uint64_t& page = id_pages_[id >> kPageBits];
    if (page == 0) page = ++joiner_.last_id_page_;
    return page << kPageBits | id % (uint64_t{1} << kPageBits);
  }

  // Null if there is no room for it.
  const Site* KeptSite(const Site& site) {
    if (site.index < known_sites_.size() && known_sites_[site.index] != nullptr) {
      return known_sites_[site.index];
    }
    constexpr size_t kMaxSiteBytes = size_t{16} << 20;
    SiteTable& sites = joiner_.sites_;
    const Site* own = sites.Find(site.name, site.kind());
    if (own == nullptr && sites.bytes() < kMaxSiteBytes) own = &sites.Add(site.name, site.kind());
    if (&site == &Stream::kUnknownSite || site.index == Site::kTransient) return own;
    if (site.index >= known_sites_.size()) known_sites_.resize(site.index + 1);
    return known_sites_[site.index] = own;
  }

  const Site* OwnSite(const Site& site, Site& spare) {
    if (const Site* const kept = KeptSite(site)) return kept;
    spare = {site.name, site.type, site.role, Site::kTransient};
    return &spare;
  }

  bool TryEdge(Stream::Run& run, const Edge& edge) {
    if (edge.kind == Edge::kEnd) {
      if (!run.CanEnd()) return false;
      run.End(shift_(edge.time_ns));
      return true;
    }
    const Site* const site = edge.site == &Stream::kUnknownSite ? nullptr : KeptSite(*edge.site);
    if (site == nullptr || !run.CanBegin()) return false;
    if (edge.kind == Edge::kLeaf) {
      run.Leaf(*site, shift_(edge.begin_ns()), shift_(edge.time_ns));
    } else {
      run.Begin(*site, shift_(edge.time_ns), 0);
    }
    return true;
  }

  void TakeEdgeSlowly(Track& own, const Edge& edge) {
    if (edge.site == &Stream::kUnknownSite) return stream_.BeginUnknown(own);
    Site spare;
    if (edge.begins()) stream_.Begin(own, *OwnSite(*edge.site, spare), shift_(edge.begin_ns()), 0);
    if (edge.ends()) stream_.End(own, shift_(edge.time_ns));
  }

  Track& WithDetails(const Track& track, size_t position) {
    Track& own = *tracks_[track.index];
    if (const Details* const details = track.open[position].details) {
      if (details->instant) stream_.MarkInstant(own.open[position]);
      for (const auto& [key, value] : details->args) {
        stream_.AddArgument(own.open[position], key, value);
      }
    }
    return own;
  }

  TimelineJoiner& joiner_;
  Stream& stream_;
  Sink& out_;
  const std::string& label_;
  const ClockShift shift_;
  RecordingInfo info_;
  uint64_t relayed_losses_ = 0;

  // By the recording's own numbers.
  std::vector<Track*> tracks_;
  std::vector<const Site*> known_sites_;
  std::map<uint32_t, Track*> bare_tracks_;
  std::unordered_map<uint32_t, std::string> process_names_;
  std::unordered_map<uint32_t, uint32_t> pids_;
  std::unordered_map<uint32_t, uint32_t> os_ids_;
  std::unordered_map<uint64_t, uint64_t> id_pages_;
};

TimelineJoiner::TimelineJoiner(Sink& sink, const RecordingInfo& info)
    : stream_(sink, info, std::numeric_limits<size_t>::max()),  // The sources have bounded them.
      start_ns_(info.start_ns) {
  tally_.end_ns = info.start_ns;
}

void TimelineJoiner::Add(const Source& source, const std::string& label, const ClockShift& shift) {
  Relay relay(*this, label, shift);
  source.Replay(relay);
}

void TimelineJoiner::Finish(uint64_t lost_sources) {
  Ending ending;
  ending.tally = tally_;
  ending.tally.damaged_parts += lost_sources;
  stream_.Finish(ending);
}

}  // namespace stint
