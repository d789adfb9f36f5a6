#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/arithmetic.h"
#include "trace/sink.h"

namespace stint {

// What a source knows when it has no more events.
struct Ending {
  struct LateEnd {
    uint64_t key;
    int64_t end_ns;
  };

  Tally tally;
  std::vector<LateEnd> late_ends;  // Ends that the scopes' own threads have not written down.
  // A detached scope that began by then may have lost its end, so it is not called unfinished.
  int64_t detached_ends_lost_until = std::numeric_limits<int64_t>::min();
  Outcome outcome_of_open = Outcome::kUnfinished;
};

// Stands between a source and a sink. It keeps each thread's open scopes, pairs ends with begins,
// hands out self time and counts what is lost, so that no source and no sink has to.
class Stream {
 public:
  static constexpr size_t kMaxArguments = 256;

  // Past `max_detached` open detached scopes, the oldest is lost.
  Stream(Sink& sink, const RecordingInfo& info, size_t max_detached);
  // A copy that feeds another sink, to see how the recording would end without ending it.
  Stream(const Stream& other, Sink& sink);
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  Sink& sink() { return sink_; }

  Track& AddThread(ThreadInfo thread);
  void RenameThread(Track& track, std::string name);
  // The thread's open scopes become detached, since another thread may yet end them.
  void EndThread(Track& track, int64_t time_ns);

  void Begin(Track& track, const Site& site, int64_t time_ns, uint64_t key) {
    Advance(track, time_ns);
    sink_.OnBegin(track, site);
    track.open.push_back({&site, track.now_ns, 0, key, nullptr});
    if (__builtin_expect(site.index == Site::kTransient, 0)) OwnSite(track.open.back());
  }

  // Ends the newest open scope, of which there must be one.
  void End(Track& track, int64_t time_ns) {
    Scope& scope = track.open.back();
    if (__builtin_expect(scope.details != nullptr || scope.site == &kUnknownSite, 0)) {
      EndAt(track, track.open.size() - 1, std::max(time_ns, track.now_ns), Outcome::kFinished);
      return;
    }
    Advance(track, time_ns);
    sink_.OnEnd(track, track.open.size() - 1, track.now_ns, Outcome::kFinished);
    track.open.pop_back();
  }

  // Holds the place of a scope whose begin was lost, so that later ends still pair up.
  void BeginUnknown(Track& track) { Begin(track, kUnknownSite, track.now_ns, 0); }
  void EndAt(Track& track, size_t position, int64_t time_ns, Outcome outcome);
  void Detach(Track& track, size_t position, int64_t time_ns, uint64_t key);
  // May come before the scope's Detach(), since it comes from another thread.
  void EndDetached(uint64_t key, int64_t time_ns, Outcome outcome);

  void AddArgument(Scope& scope, std::string key, ArgValue value);
  void MarkInstant(Scope& scope) { DetailsOf(scope).instant = true; }

  // The tally counts what never reached the stream. The sink's also has what the stream lost.
  void Checkpoint(const Tally& tally) { sink_.OnCheckpoint(WithOwnLosses(tally)); }
  Tally Finish(const Ending& ending);

  // Sources keep their own sites' indexes above this one's.
  static const Site kUnknownSite;

 private:
  struct DetachedScope {
    Scope scope;
    ThreadInfo origin;
  };

  static void Advance(Track& track, int64_t time_ns) {
    time_ns = std::max(time_ns, track.now_ns);
    if (!track.open.empty()) {
      int64_t& self_ns = track.open.back().self_ns;
      self_ns = WrappingAdd(self_ns, WrappingSubtract(time_ns, track.now_ns));
    }
    track.now_ns = time_ns;
  }

  Details& DetailsOf(Scope& scope);
  void OwnSite(Scope& scope);
  void CopyDetails(Scope& scope);
  void ReleaseDetails(const Scope& scope);
  void CloseDetached(uint64_t key, int64_t time_ns, Outcome outcome);
  void ApplyLateEnd(uint64_t key, int64_t time_ns);
  Tally WithOwnLosses(Tally tally) const;

  Sink& sink_;
  size_t max_detached_;
  std::vector<std::unique_ptr<Track>> tracks_;  // By Track::index; null where free.
  std::vector<size_t> free_tracks_;
  // Keys rise with time, so the first entry of each map is the oldest.
  std::map<uint64_t, DetachedScope> detached_;
  std::map<uint64_t, int64_t> early_ends_;
  int64_t early_ends_lost_until_ = std::numeric_limits<int64_t>::min();
  std::vector<std::unique_ptr<Details>> all_details_;
  std::vector<Details*> free_details_;
  uint64_t lost_scopes_ = 0;
  uint64_t lost_arguments_ = 0;
};

}  // namespace stint
