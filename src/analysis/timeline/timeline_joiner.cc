#include "analysis/timeline/timeline_joiner.h"

#include <fmt/core.h>

#include <deque>
#include <limits>
#include <map>
#include <unordered_map>

#include "trace/model/per_site.h"
#include "trace/model/record_fields.h"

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

  void OnThread(const Track& track) override {
    Track*& own = tracks_[track];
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
    Track& own = *std::exchange(tracks_[track], nullptr);
    stream_.EndThread(own, own.now_ns);
  }

  void OnEdges(const Track& track, Edges edges) override {
    Track& own = *tracks_[track];
    own.adopter = track.adopter == nullptr ? nullptr : KeptSite(*track.adopter);
    for (const Edge* edge = edges.begin(); edge != edges.end();) {
      Stream::Run run(stream_, own);
      while (edge != edges.end() && run.has_room() && TryEdge(run, *edge)) ++edge;
      run.Flush();
      if (edge != edges.end()) TakeEdgeSlowly(own, *edge++);
    }
  }

  void OnEnd(const ScopeEnd& end) override {
    if (end.exact_outcome() == Outcome::kLost) ++relayed_losses_;
    const bool has_time = end.end_ns != std::numeric_limits<int64_t>::min();
    const int64_t end_ns = has_time ? shift_(end.end_ns) : end.end_ns;
    for (const auto& [key, value] : end.scope.late_args())
      stream_.AddLateArgument(end.scope.key, {0, key, value});
    if (end.track == nullptr)
      return stream_.EndDetached(end.scope.key, end_ns, end.exact_outcome());
    stream_.EndAt(WithDetails(*end.track, end.position), end.position, end_ns, end.exact_outcome());
  }

  // Keys cannot clash, since a recording has ended all its scopes before the next one starts.
  void OnDetach(const Track& track, size_t position) override {
    stream_.Detach(WithDetails(track, position), position, shift_(track.now_ns),
                   track.open[position].key);
  }

  void OnRecord(const Record& record) override {
    if (const auto* const process = record.As<ProcessInfo>()) {
      process_names_[process->pid] = process->name;
      if (pids_.count(process->pid) != 0) Announce(process->pid);
      return;
    }
    record.Visit([this, track = record.track()](const auto& given) {
      using Kind = std::decay_t<decltype(given)>;
      if constexpr (!Record::kIsTotals<Kind>) {
        auto own = given;
        Mover mover{*this};
        VisitFields(mover, own);
        if constexpr (std::is_same_v<Kind, StateReading>) {
          stream_.AddReading(*tracks_[*track], own);
        } else if constexpr (std::is_same_v<Kind, StackSample>) {
          stream_.AddSample(*tracks_[*track], own);
        } else {
          out_.OnRecord({own, track == nullptr ? nullptr : tracks_[*track]});
        }
      }
    });
    names_.clear();
    spare_sites_.clear();
  }

  void OnFinish(const Tally& tally) override {
    for (Track* track : tracks_) {
      if (track != nullptr) stream_.EndThread(*track, track->now_ns);
    }
    for (const auto& [os_id, track] : bare_tracks_) stream_.EndThread(*track, track->now_ns);
    Tally& whole = joiner_.tally_;
    Tally own = tally;
    if (own.has_overwritten())
      own.overwritten_ns += Elapsed(joiner_.start_ns_, shift_(info_.start_ns));
    whole.Add(own);
    whole.dropped -= relayed_losses_;  // The joined stream has counted them itself.
    whole.end_ns = std::max(whole.end_ns, shift_(tally.end_ns));
  }

 private:
  // Gives a record's fields the times, ids and names that they have on the joined timeline.
  struct Mover : FieldSkipper {
    explicit Mover(Relay& owner) : relay(owner) {}

    void Id(uint64_t& id) { id = relay.OwnId(id); }
    void Correlation(uint64_t& id) { Id(id); }
    void OsThread(uint32_t& id) { id = relay.CallerId(id); }
    template <typename T>
    void Name(T& name) {
      name = relay.names_.emplace_back(fmt::format("{}/{}", relay.label_, name));
    }
    void SiteRef(const Site*& site) {
      site = relay.OwnSite(*site, relay.spare_sites_.emplace_back());
    }
    void OptionalSite(const Site*& site) {
      if (site != nullptr) SiteRef(site);
    }
    void Path(CallPath& path) {
      for (PathLink& link : path) SiteRef(link.site);
    }
    void Device(const Site*& device) {
      Site& labelled = relay.spare_sites_.emplace_back(Site{device->name});
      Name(labelled.name);
      SiteRef(device = &labelled);
    }
    void ThreadTime(int64_t& time_ns) const { time_ns = relay.shift_(time_ns); }
    void DeviceTime(int64_t& time_ns) const { ThreadTime(time_ns); }
    void DeviceSpan(int64_t& begin_ns, int64_t& end_ns) const {
      DeviceTime(begin_ns);
      DeviceTime(end_ns);
    }

    Relay& relay;
  };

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
    return known_sites_.Get(site, [&site, &sites = joiner_.sites_] {
      return sites.FindOrAdd(site, /*max_bytes=*/size_t{16} << 20);
    });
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
    Track& own = *tracks_[track];
    if (track.open[position].instant()) stream_.MarkInstant(own.open[position]);
    for (const auto& [key, value] : track.open[position].args()) {
      stream_.AddArgument(own.open[position], key, value);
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

  // What the record in hand points to.
  std::deque<std::string> names_;
  std::deque<Site> spare_sites_;

  // By the recording's own numbers.
  PerTrack<Track*> tracks_;
  PerSite<const Site*> known_sites_;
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
