#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "analysis/attribution/thread_histories.h"
#include "analysis/steps/step_part.h"
#include "base/recent_by_id.h"
#include "trace/model/sink.h"

namespace stint {

// What device records add to one call of a scope.
struct DeviceShare {
  int64_t gpu_ns = 0;
  // The part of gpu_ns that no other call of the same name, or type, has counted.
  int64_t gpu_name_ns = 0;
  int64_t gpu_type_ns = 0;
  int64_t runtime_ns = 0;  // What runtime calls take from its self time.
};

// What the Attributor keeps of an operation until it knows who launched it.
struct OpTicket {
  uint32_t id = 0;      // The ledger's own.
  uint32_t origin = 0;  // Likewise.
  DeviceOpKind kind = DeviceOpKind::kKernel;
  int64_t duration_ns = 0;
  int64_t bytes = 0;
  int64_t begin_ns = 0;
  uint32_t queue = 0;  // The ledger's own.
  uint32_t held = 0;   // Likewise.
};

// The threads behind a launch, as Attributor::ScopesOf() takes them.
struct LaunchThreads {
  static constexpr uint32_t kNone = ThreadHistories::kNone;

  uint32_t own = kNone;
  uint32_t waiting = kNone;  // The one for which it runs a backward pass.
  uint32_t pid = 0;
};

// Where an Attributor's findings go. Threads and scopes are known by the ledger's keys and tags.
class AttributionLedger {
 public:
  struct Identity {
    uint32_t path;
    uint32_t name;  // Small.
    uint32_t type;
    StepPart part = StepPart::kNone;
    bool is_autograd = false;
  };
  // Each is null if there is none, or it is not known.
  struct Launchers {
    const ScopeTag* call = nullptr;
    const ScopeTag* scope = nullptr;
    const ScopeTag* captured_under = nullptr;
    bool is_placed = false;  // Whether it is known which scopes, if any, were around the call.
    int64_t call_begin_ns = 0;
    int64_t call_end_ns = 0;
    LaunchThreads threads;
    const ScopeTag* waiting_scope = nullptr;  // On `threads.waiting`.
  };

  virtual Identity Identify(const ScopeTag& scope) = 0;
  // For a thread that only its calls tell of.
  virtual uint64_t AddBareThread(uint32_t os_id) = 0;
  // `fresh_ns` is the part of it that no earlier call covers.
  virtual ScopeTag AddCall(uint64_t thread, const ScopeTag* parent, const CallRecord& call,
                           int64_t self_ns, int64_t fresh_ns) = 0;
  virtual void AddOp(const OpTicket& op, const Launchers& launchers) = 0;
  // It comes after the scope has ended. All of a call's GPU time comes at once, unless its
  // launches are further apart in the stream than the Attributor remembers.
  virtual void AddShare(uint64_t thread, const ScopeTag& scope, const DeviceShare& share) = 0;

 protected:
  ~AttributionLedger() = default;
};

// Credits device work to the scopes that launched it, in bounded memory: an operation joins its
// runtime call by id, in either order, and the call lies inside scopes on its thread.
class Attributor {
 public:
  Attributor(AttributionLedger& ledger, size_t max_bytes);
  // A copy that reports to another ledger.
  Attributor(const Attributor& other, AttributionLedger& ledger) : Attributor(other) {
    ledger_ = &ledger;
  }
  Attributor& operator=(const Attributor&) = delete;

  // These follow the Sink's calls, once the ledger has counted the scope itself.
  void OnStart(const RecordingInfo& info) {
    if (info.has_wrapped) threads_.NoteOverwriting();
  }
  void OnThread(const Track& track, uint64_t key) { threads_.AddTrack(track, key); }
  void OnThreadEnd(const Track& track) { threads_.EndTrack(track); }
  // `ids` has a tag's id for each edge that begins a scope.
  void OnEdges(const Track& track, Edges edges, const uint32_t* ids);
  void OnDetach(const Track& track, size_t position);
  // `extra` goes in the scope's tag, and any `id` replaces the one that it began with.
  void OnEnd(const ScopeEnd& end, bool is_counted, uint32_t extra, std::optional<uint32_t> id = {});

  // This thread has begun a step or a backward pass. Those scopes, and the ones around them, also
  // get the work that its process launches on other threads meanwhile.
  void SetLeader(const Track& track) { leaders_[track.thread.pid] = threads_.OfTrack(track); }

  struct PlacedCall {
    uint32_t thread;  // As in LaunchThreads.
    ScopeTag tag;
  };
  PlacedCall OnCall(const CallRecord& call);
  void OnOp(const OpRecord& op, const OpTicket& ticket);
  void OnGraphNode(const GraphNodeRecord& node);
  // Hands over all that is left. Every scope must have ended.
  void Finish();

  ScopeHistory& ScopesOf(uint32_t thread) { return threads_[thread].scopes; }
  bool HasLaunched(const Track& track) { return threads_[threads_.OfTrack(track)].has_launched; }
  // How many scopes it can remember, over all threads.
  size_t max_scopes() const { return threads_.max_entries(); }

 private:
  static constexpr uint32_t kNoNode = 0;

  // A scope that device work may still be credited to. Its references are its
  // children, its launches and, while it is open, the scope itself.
  struct Node {
    ScopeTag tag;
    AttributionLedger::Identity identity;
    uint32_t parent;
    uint32_t references;
    uint32_t history;
    uint64_t serial;  // In the history.
    uint64_t thread;
    int64_t end_ns;
    DeviceShare share;
    // The parts of the share's totals that an outer call must take if this one never finishes.
    int64_t name_bequest_ns;
    int64_t type_bequest_ns;
    ScopeHistory::State state;
  };
  // A moment on a thread: that of a launch, or of the making of a graph's node.
  struct Moment {
    uint32_t node;  // The innermost scope, with a reference.
    bool is_placed;
    int64_t time_ns;
  };
  struct Launch : Moment {
    ScopeTag call;
    uint64_t thread;
    int64_t gpu_ns;
    int64_t call_ns;
    uint32_t history : 31;
    uint32_t is_waited_for : 1;
    uint32_t leader_node;  // The scope that owns the work on its leader's thread, with a reference.
  };
  struct Waiting {
    OpTicket ticket;
    uint64_t graph_node;
    bool is_settled;
  };
  struct Detached {
    uint32_t history;
    uint64_t serial;
    uint32_t node;  // If it had one by then.
  };

  // The last credit that counted for a name or a type, and the node that took it.
  struct Claim {
    uint64_t stamp;
    uint32_t node;
  };

  Attributor(const Attributor&) = default;

  uint32_t FindThread(uint32_t os_id, int64_t time_ns);
  // The innermost scope at a time, with a reference, or kNoNode. False if that is not known.
  bool Place(uint32_t history, int64_t time_ns, uint32_t& node);
  // Sets its last two members.
  void FindLeader(Launch& launch);
  uint32_t NewNode(uint32_t history, ScopeHistory::Numbered scope, uint32_t parent);
  bool MakeRoomForNodes(size_t count);
  void Release(uint32_t node);
  void Bequeath(const Node& lost);
  void NoteEnd(const ScopeHistory::Entry& entry);
  ScopeTag AddCall(ThreadHistories::Thread& thread, uint32_t parent, const CallRecord& call);
  void ForgetOldestLaunch();
  void Settle(const OpTicket& ticket, Launch* launch, uint64_t graph_node);
  void SettleOldestWaiting();
  void Credit(const Launch* launch, const Moment* graph_capture, int64_t duration_ns);
  bool HasPath(uint32_t node, uint32_t path) const;

  AttributionLedger* ledger_;
  ThreadHistories threads_;
  RecentById<Launch> launches_;
  RecentById<Moment> graph_nodes_;
  RecentById<Waiting> waiting_;
  std::unordered_map<uint64_t, Detached> detached_;
  std::map<uint32_t, uint32_t> leaders_;  // Histories, by process.

  size_t max_nodes_;
  std::vector<Node> nodes_;
  std::vector<uint32_t> free_nodes_;
  std::vector<ScopeHistory::Numbered> chain_;  // Scratch.
  std::vector<Claim> name_claims_;             // By name.
  std::array<Claim, kTypeCount> type_claims_{};
  uint64_t stamp_ = 0;
};

}  // namespace stint
