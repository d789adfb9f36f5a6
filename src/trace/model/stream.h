#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "base/arithmetic.h"
#include "base/os/stream_io.h"
#include "trace/model/open_scopes.h"
#include "trace/model/sink.h"

namespace stint {

// What a source knows when it has no more events.
struct Ending {
  struct LateEnd {
    uint64_t key;
    int64_t end_ns;
  };

  Tally tally;
  std::set<uint64_t> surely_open;  // The keys of detached scopes that neither doubt below is about.
  std::vector<LateEnd> late_ends;  // Ends that the scopes' own threads have not written down.
  // A detached scope that began by then may have lost its end, so it is not called unfinished.
  int64_t detached_ends_lost_until = std::numeric_limits<int64_t>::min();
  // The same, where the reason is only that a ring has overwritten such ends.
  int64_t detached_ends_overwritten_until = std::numeric_limits<int64_t>::min();
  Outcome outcome_of_open = Outcome::kUnfinished;
  // The threads are still running, and their latest events may be unread. So each open scope is
  // timed only up to its own thread's last known event.
  bool is_midway = false;
  std::shared_ptr<const Readings> readings;  // May be null.
};

// Stands between a source and a sink. It keeps each thread's open scopes, pairs ends with begins,
// hands out self time and counts what is lost, so that no source and no sink has to.
class Stream {
 public:
  static constexpr size_t kMaxArguments = 256;
  static constexpr size_t kMaxDetailBytes = size_t{8} << 20;  // Over all open scopes.
  static constexpr size_t kMaxMeasuredDepth = 256;  // Calls inside more scopes have no states.

  // Past `max_detached` open detached scopes, the oldest is lost.
  Stream(Sink& sink, const RecordingInfo& info, size_t max_detached);
  // A copy that feeds another sink, to see how the recording would end without ending it.
  Stream(const Stream& other, Sink& sink);
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  Sink& sink() { return sink_; }

  Track& AddThread(ThreadInfo thread);
  template <typename Visitor>
  void ForEachTrack(Visitor visit) const {
    for (const std::unique_ptr<Track>& track : tracks_) {
      if (track) visit(*track);
    }
  }
  void RenameThread(Track& track, std::string name);
  // The thread's open scopes become detached, since another thread may yet end them.
  void EndThread(Track& track, int64_t time_ns);

  class Run;

  void Begin(Track& track, const Site& site, int64_t time_ns, uint64_t key);
  // Ends the newest open scope, of which there must be one.
  void End(Track& track, int64_t time_ns);

  // After the sink has taken calls by itself: moves on past those that have ended, and opens one
  // that has not.
  static void PassCalls(Track& track, int64_t time_ns, int64_t calls_ns);
  static Scope& KeepOpen(Track& track, const Site& site, uint64_t key);

  // Holds the place of a scope whose begin was lost, so that later ends still pair up.
  void BeginUnknown(Track& track);
  void EndAt(Track& track, size_t position, int64_t time_ns, Outcome outcome);
  void Detach(Track& track, size_t position, int64_t time_ns, uint64_t key);
  // May come before the scope's Detach(), since it comes from another thread.
  void EndDetached(uint64_t key, int64_t time_ns, Outcome outcome);

  bool IsDetached(uint64_t key) const { return detached_.count(key) != 0; }
  // For open scopes whose earlier children are missing: their self time starts at this time.
  void ForgetSelfTime(Track& track, int64_t time_ns);

  void SetMaxDetached(size_t count) { max_detached_ = count; }
  // For CopyOpenScopes(): from now on, a scope that leaves its thread passes its arguments to those
  // that began inside it and are still open. Keys must rise along each thread.
  void KeepInherited() { keeps_inherited_ = true; }

  // For a recording that keeps no events. Arguments that the sink does not read are then only for
  // scopes that may never finish, and come by OfferArgument().
  bool drops_unread() const { return drops_unread_; }
  void DropUnreadArguments() { drops_unread_ = true; }
  bool KeepsArgument(std::string_view key) const {
    return !drops_unread_ || sink_.ReadsArgument(key);
  }
  void AddArgument(Scope& scope, std::string key, ArgValue value);
  // The same, but one that the sink does not read never takes the room of one that it does.
  void OfferArgument(Scope& scope, std::string key, ArgValue value);
  // The scope with this key, if it is open on the track or detached.
  Scope* FindOpen(Track* track, uint64_t key);
  // For a detached scope. Like its end, these may come before its Detach(). Of one key's values,
  // that with the highest serial number stays. The end then waits until all have come.
  void AddLateArgument(uint64_t scope_key, LateArguments::Argument argument);
  // For a copy of one, which may or may not come itself.
  void RestateLateArgument(uint64_t scope_key, LateArguments::Argument argument);
  void ExpectLateArguments(uint64_t scope_key, uint64_t count);
  void MarkInstant(Scope& scope) { DetailsOf(scope).instant = true; }
  // These credit the thread's open scopes, and pass the record on.
  void AddReading(Track& track, StateReading reading);
  void AddSample(Track& track, const StackSample& sample);

  // What Finish() would hand over with this ending, and how the next recording's stream takes it
  // up.
  OpenScopes CopyOpenScopes(const Ending& ending) const;
  void ExpectEnds(const OpenScopes& open);
  Track& Resume(const OpenScopes::Thread& thread);

  // The tally counts what never reached the stream. The sink's also has what the stream lost.
  Tally WithOwnLosses(Tally tally) const;
  void Checkpoint(const Tally& tally) { sink_.OnCheckpoint(WithOwnLosses(tally)); }
  Tally Finish(const Ending& ending);
  // The text that `writer`, just after a checkpoint, would add if the recording ended now.
  template <typename Writer>
  std::string Rehearse(const Writer& writer, const Ending& ending) const {
    StringOutput tail;
    Writer tail_writer(writer, tail);
    Stream(*this, tail_writer).Finish(ending);
    return std::move(tail.text());
  }

  // Sources keep their own sites' indexes above this one's.
  static const Site kUnknownSite;

 private:
  struct DetachedScope {
    Scope scope;
    ThreadInfo origin;
  };

  static void Advance(Track& track, int64_t time_ns);
  static bool HasSpareRoom(size_t arguments, size_t bytes) {
    return arguments < kMaxArguments / 2 && bytes < kMaxDetailBytes / 8;
  }
  Details& DetailsOf(Scope& scope);
  void OwnSite(Scope& scope);
  void CopyDetails(Scope& scope);
  void ReleaseDetails(const Scope& scope);
  void CloseDetached(uint64_t key, int64_t time_ns, Outcome outcome);
  bool CloseIfEnded(uint64_t key);
  bool AwaitsArguments(uint64_t key) const;
  LateArguments& LateArgumentsOf(uint64_t key);
  Arguments TakeLateArguments(uint64_t key);
  void Bequeath(Track& track, size_t position);
  void Inherit(Scope& heir, const Arguments& values, bool lacks_some);
  void CorrectSelfTime(Scope& scope, int64_t self_ns);
  void Deliver(ScopeEnd end);
  bool MayHaveEnded(const Scope& detached, const Ending& ending) const;
  void ApplyLateEnd(uint64_t key, int64_t time_ns);

  Sink& sink_;
  size_t max_detached_;
  std::vector<std::unique_ptr<Track>> tracks_;  // By Track::index; null where free.
  std::vector<size_t> free_tracks_;
  // Keys rise with time, so the first entry of each map is the oldest.
  std::map<uint64_t, DetachedScope> detached_;
  std::map<uint64_t, int64_t> early_ends_;
  std::map<uint64_t, LateArguments> late_arguments_;
  size_t late_bytes_ = 0;
  int64_t early_ends_lost_until_ = std::numeric_limits<int64_t>::min();
  std::vector<std::unique_ptr<Details>> all_details_;
  std::vector<Details*> free_details_;
  // Of the Run in progress. They are on the heap, since a host's thread may have a small stack.
  using Batch = std::array<Edge, 128>;
  std::unique_ptr<Batch> edges_ = std::make_unique<Batch>();
  bool drops_unread_ = false;
  bool keeps_inherited_ = false;
  size_t detail_bytes_ = 0;
  size_t inherited_bytes_ = 0;
  uint64_t lost_scopes_ = 0;
  uint64_t lost_arguments_ = 0;
};

// The fast way to give a stream one thread's begins and ends. As a local variable it keeps its
// state in registers. Nothing else may touch the stream until Flush().
class Stream::Run {
 public:
  Run(Stream& stream, Track& track) : stream_(stream), track_(track), next_(stream.edges_->data()) {
    stream.sink_.BeforeEdges(track);
    track.open.Reserve();
    top_ = track.open.top();
    top_limit_ = track.open.limit();
    now_ns_ = track.now_ns;
    self_ns_ = top_->self_ns;
  }

  bool has_room() const { return next_ != stream_.edges_->data() + stream_.edges_->size(); }
  // A new run has room for a begin. A transient site must go to the stream's own Begin().
  bool CanBegin() const { return top_ != top_limit_; }
  uint64_t top_key() const { return top_->key; }
  // If not, flush and use the stream's own End().
  bool CanEnd() const { return top_->is_plain; }

  // The fields are set one by one: a copied struct would stall on its own recent stores.
  void Begin(const Site& site, int64_t time_ns, uint64_t key) {
    Advance(time_ns);
    top_->self_ns = self_ns_;
    self_ns_ = 0;
    ++top_;
    top_->site = next_->site = &site;
    top_->begin_ns = next_->time_ns = now_ns_;
    top_->key = key;
    top_->details = nullptr;
    top_->is_plain = true;
    next_->kind = Edge::kBegin;
    ++next_;
  }

  void End(int64_t time_ns) {
    Advance(time_ns);
    next_->site = top_->site;
    next_->time_ns = now_ns_;
    next_->duration_ns = Elapsed(top_->begin_ns, now_ns_);
    next_->self_ns = self_ns_;
    next_->kind = Edge::kEnd;
    ++next_;
    self_ns_ = (--top_)->self_ns;
  }

  // Begin() and End() in one, which spares both the stream's stack and the sink's.
  void Leaf(const Site& site, int64_t begin_ns, int64_t end_ns) {
    Advance(begin_ns);
    next_->site = &site;
    next_->duration_ns = next_->self_ns = Elapsed(now_ns_, std::max(end_ns, now_ns_));
    next_->time_ns = now_ns_ = std::max(end_ns, now_ns_);
    next_->kind = Edge::kLeaf;
    ++next_;
  }

  // Call it once, last.
  void Flush() {
    top_->self_ns = self_ns_;
    track_.open.SetTop(top_);
    track_.now_ns = now_ns_;
    const Edge* const first = stream_.edges_->data();
    stream_.sink_.OnEdges(track_, {first, static_cast<size_t>(next_ - first)});
  }

 private:
  void Advance(int64_t time_ns) {
    time_ns = std::max(time_ns, now_ns_);
    self_ns_ = WrappingAdd(self_ns_, WrappingSubtract(time_ns, now_ns_));
    now_ns_ = time_ns;
  }

  Stream& stream_;
  Track& track_;
  Edge* next_;
  Scope* top_;
  const Scope* top_limit_;
  int64_t now_ns_;
  int64_t self_ns_;  // Of the top scope.
};

}  // namespace stint
