#include "analysis/attribution/attributor.h"

#include <algorithm>

#include "base/arithmetic.h"

namespace stint {

Attributor::Attributor(AttributionLedger& ledger, size_t max_bytes)
    : ledger_(&ledger),
      threads_(max_bytes / 100 * 42),
      launches_(max_bytes / 100 * 20),
      graph_nodes_(max_bytes / 100 * 10),
      waiting_(max_bytes / 100 * 10),
      max_nodes_(std::max<size_t>(max_bytes / 100 * 22 / sizeof(Node), 256)),
      nodes_(1) {}

void Attributor::OnEdges(const Track& track, Edges edges, const uint32_t* ids) {
  if (edges.empty()) return;
  ThreadHistories::Thread& thread = threads_[threads_.OfTrack(track)];
  thread.first_ns = std::min(thread.first_ns, edges.begin()->begin_ns());
  const size_t size = thread.scopes.size();
  thread.scopes.AddEdges(edges, ids, [this](const ScopeHistory::Entry& entry) { NoteEnd(entry); });
  threads_.Account(size, thread.scopes.size());
}

// Later launches are not inside a detached scope. Its state stays kOpen, since only its end will
// tell whether it counts as a call.
void Attributor::OnDetach(const Track& track, size_t position) {
  const uint32_t history = threads_.OfTrack(track);
  const auto [serial, entry] =
      threads_[history].scopes.End(position, track.now_ns, ScopeHistory::kOpen);
  detached_[track.open[position].key] = {history, serial, entry->node};
  if (entry->node != kNoNode) nodes_[entry->node].end_ns = track.now_ns;
}

void Attributor::OnEnd(const ScopeEnd& end, bool is_counted, uint32_t extra,
                       std::optional<uint32_t> id) {
  const auto state = is_counted ? ScopeHistory::kCounted : ScopeHistory::kNotCounted;
  const auto close = [&](ScopeHistory::Entry& entry) {
    entry.state = state;
    entry.tag = {id.value_or(entry.tag.id), extra};
    if (entry.node != kNoNode) NoteEnd(entry);
  };
  if (end.track != nullptr) {
    ScopeHistory& scopes = threads_[threads_.OfTrack(*end.track)].scopes;
    return close(*scopes.End(end.position, end.end_ns, state).entry);
  }
  const auto [history, serial, node] = detached_.extract(end.scope.key).mapped();
  ScopeHistory::Entry forgotten{0, nodes_[node].end_ns, nodes_[node].tag, 0, 0, node};
  ScopeHistory::Entry* const kept = threads_[history].scopes.Find(serial);
  close(kept != nullptr ? *kept : forgotten);
}

void Attributor::NoteEnd(const ScopeHistory::Entry& entry) {
  Node& node = nodes_[entry.node];
  node.tag = entry.tag;
  node.end_ns = entry.end_ns;
  node.state = static_cast<ScopeHistory::State>(entry.state);
  Release(entry.node);
}

STINT_INLINE uint32_t Attributor::FindThread(uint32_t os_id, int64_t time_ns) {
  const uint32_t known = threads_.Find(os_id, time_ns);
  return known != ThreadHistories::kNone ? known
                                         : threads_.AddBare(os_id, ledger_->AddBareThread(os_id));
}

// A call is placed by its middle, where the small error between two clocks matters least.
Attributor::PlacedCall Attributor::OnCall(const CallRecord& call) {
  const int64_t duration_ns = Elapsed(call.begin_ns, call.end_ns);
  const int64_t time_ns = WrappingAdd(call.begin_ns, duration_ns / 2);
  const uint32_t history = FindThread(call.thread, time_ns);
  ThreadHistories::Thread& thread = threads_[history];
  const bool launches = call.correlation != 0;
  uint32_t parent = kNoNode;
  const bool is_placed = !threads_.MayLackScopes(thread, time_ns) &&
                         !(launches && thread.scopes.MayHaveLeftOut(time_ns, duration_ns)) &&
                         Place(history, time_ns, parent);

  const ScopeTag tag = AddCall(thread, parent, call);
  if (!launches) {
    Release(parent);
    return {history, tag};
  }

  thread.has_launched = true;
  Launch placed{{parent, is_placed, time_ns}, tag, thread.key, 0, duration_ns,
                history & 0x7fffffff,         0,   kNoNode};
  if (!leaders_.empty()) FindLeader(placed);
  if (launches_.full()) ForgetOldestLaunch();
  Launch& launch = launches_.Add(call.correlation, placed);
  waiting_.Extract(call.correlation, [&](Waiting& op) {
    Settle(op.ticket, &launch, op.graph_node);
    op.is_settled = true;
  });
  return {history, tag};
}

// The leader is blocked while autograd works for it, whatever scope it is in. Any other thread's
// work may have nothing to do with the leader's scopes, so only a backward pass or a step gets it.
void Attributor::FindLeader(Launch& launch) {
  const auto is_step = [this](uint32_t node) {
    return nodes_[node].identity.type == static_cast<uint32_t>(TracerEventType::ProfileStep);
  };
  const auto leader = leaders_.find(threads_[launch.history].pid);
  if (leader == leaders_.end() || leader->second == launch.history) return;
  bool is_autograd = false;
  bool loads = false;
  for (uint32_t node = launch.node; node != kNoNode; node = nodes_[node].parent) {
    if (is_step(node)) return;
    is_autograd |= nodes_[node].identity.is_autograd;
    loads |= nodes_[node].identity.part == StepPart::kLoader;
  }
  uint32_t innermost = kNoNode;
  if (!Place(leader->second, launch.time_ns, innermost)) return;
  const auto waits = [&](uint32_t node) {
    return is_autograd || (!loads && nodes_[node].identity.part == StepPart::kBackward);
  };
  uint32_t owner = innermost;
  while (owner != kNoNode && !waits(owner) && !is_step(owner)) owner = nodes_[owner].parent;
  launch.leader_node = owner;
  launch.is_waited_for = owner != kNoNode && waits(owner) ? 1 : 0;
  ++nodes_[owner].references;
  Release(innermost);
}

// Where a driver's call lies inside a runtime's, their shared time is self time only once,
// whichever of the two arrives first.
STINT_INLINE ScopeTag Attributor::AddCall(ThreadHistories::Thread& thread, uint32_t parent,
                                          const CallRecord& call) {
  const ScopeTag* const parent_tag = parent == kNoNode ? nullptr : &nodes_[parent].tag;
  const int64_t duration_ns = Elapsed(call.begin_ns, call.end_ns);
  const RecentCalls::Overlap overlap = thread.calls.Meet(call.begin_ns, call.end_ns);
  if (overlap.outer != nullptr) {
    ledger_->AddShare(thread.key, overlap.outer->tag, {0, 0, 0, duration_ns});
    return ledger_->AddCall(thread.key, parent_tag, call, duration_ns, 0);
  }
  const int64_t fresh_ns = Elapsed(overlap.inner_ns, duration_ns);
  const ScopeTag tag = ledger_->AddCall(thread.key, parent_tag, call, fresh_ns, fresh_ns);
  thread.calls.Add({call.begin_ns, call.end_ns, tag});
  int64_t& runtime_ns = nodes_[parent].share.runtime_ns;
  runtime_ns = SaturatingAdd(runtime_ns, fresh_ns);
  return tag;
}

void Attributor::OnGraphNode(const GraphNodeRecord& node) {
  const uint32_t history = threads_.Find(node.thread, node.time_ns);
  uint32_t scope = kNoNode;
  if (history != ThreadHistories::kNone && Place(history, node.time_ns, scope) &&
      scope != kNoNode) {
    if (graph_nodes_.full()) Release(graph_nodes_.TakeOldest().node);
    graph_nodes_.Add(node.node, {scope, true, node.time_ns});
  }
}

void Attributor::OnOp(const OpRecord& op, const OpTicket& ticket) {
  if (op.correlation == 0) return Settle(ticket, nullptr, op.graph_node);
  if (Launch* const launch = launches_.Find(op.correlation)) {
    return Settle(ticket, launch, op.graph_node);
  }
  if (waiting_.full()) SettleOldestWaiting();
  waiting_.Add(op.correlation, {ticket, op.graph_node, false});
}

void Attributor::Finish() {
  while (!waiting_.empty()) SettleOldestWaiting();
  while (!launches_.empty()) ForgetOldestLaunch();
  while (!graph_nodes_.empty()) Release(graph_nodes_.TakeOldest().node);
  // What is left belongs to detached scopes that the history forgot while they were open.
  for (uint32_t node = 1; node < nodes_.size(); ++node) {
    if (nodes_[node].references != 0 && nodes_[node].state == ScopeHistory::kOpen) {
      nodes_[node].state = ScopeHistory::kCounted;
      Release(node);
    }
  }
}

void Attributor::SettleOldestWaiting() {
  const Waiting op = waiting_.TakeOldest();
  if (!op.is_settled) Settle(op.ticket, nullptr, op.graph_node);
}

void Attributor::ForgetOldestLaunch() {
  constexpr size_t kAhead = 8;  // The oldest nodes have left the processor's cache.
  if (launches_.size() > kAhead) {
    const Node* const soon = &nodes_[launches_.Peek(kAhead).node];
    __builtin_prefetch(soon);
    __builtin_prefetch(&soon->state);
  }
  const Launch& oldest = launches_.TakeOldest();
  const int64_t gpu_ns = oldest.gpu_ns;
  if (gpu_ns != 0) ledger_->AddShare(oldest.thread, oldest.call, {gpu_ns, gpu_ns, gpu_ns, 0});
  Release(oldest.node);
  Release(oldest.leader_node);
}

bool Attributor::Place(uint32_t history, int64_t time_ns, uint32_t& node) {
  ScopeHistory& scopes = threads_[history].scopes;
  if (!scopes.Remembers(time_ns)) return false;
  chain_.clear();
  scopes.Walk(time_ns, [&](ScopeHistory::Numbered scope) {
    node = scope.entry->node;
    if (node == kNoNode) chain_.push_back(scope);
    return node == kNoNode;
  });
  ++nodes_[node].references;
  if (!MakeRoomForNodes(chain_.size())) {
    Release(std::exchange(node, kNoNode));
    return false;
  }
  for (auto scope = chain_.rbegin(); scope != chain_.rend(); ++scope) {
    scope->entry->node = node = NewNode(history, *scope, node);
  }
  return true;
}

// Old launches go first, since a graph's nodes are needed for as long as it is replayed.
STINT_INLINE bool Attributor::MakeRoomForNodes(size_t count) {
  while (nodes_.size() - free_nodes_.size() + count > max_nodes_) {
    const bool spares_launches = launches_.size() < max_nodes_ / 8 && !graph_nodes_.empty();
    if (!spares_launches && launches_.empty()) return false;
    spares_launches ? Release(graph_nodes_.TakeOldest().node) : ForgetOldestLaunch();
  }
  return true;
}

// The new node takes over the caller's reference to `parent`, and the caller gets one to the node.
STINT_INLINE uint32_t Attributor::NewNode(uint32_t history, ScopeHistory::Numbered scope,
                                          uint32_t parent) {
  if (free_nodes_.empty()) {
    if (nodes_.size() == nodes_.capacity()) nodes_.reserve(max_nodes_);
    free_nodes_.push_back(static_cast<uint32_t>(nodes_.size()));
    nodes_.emplace_back();
  }
  const uint32_t index = free_nodes_.back();
  free_nodes_.pop_back();
  Node& node = nodes_[index];
  const ScopeHistory::Entry& entry = *scope.entry;
  node.tag = entry.tag;
  node.identity = ledger_->Identify(entry.tag);
  node.parent = parent;
  node.references = entry.state == ScopeHistory::kOpen ? 2 : 1;
  node.history = history;
  node.serial = scope.serial;
  node.thread = threads_[history].key;
  node.end_ns = entry.end_ns;
  node.share = {};
  node.name_bequest_ns = node.type_bequest_ns = 0;
  node.state = static_cast<ScopeHistory::State>(entry.state);
  if (node.identity.name >= name_claims_.size()) name_claims_.resize(node.identity.name + 1);
  return index;
}

void Attributor::Release(uint32_t node) {
  for (; node != kNoNode && --nodes_[node].references == 0; node = nodes_[node].parent) {
    const Node& done = nodes_[node];
    if (done.state == ScopeHistory::kCounted && (done.share.gpu_ns | done.share.runtime_ns) != 0) {
      ledger_->AddShare(done.thread, done.tag, done.share);
    }
    if (done.state == ScopeHistory::kNotCounted) Bequeath(done);
    ScopeHistory::Entry* const entry = threads_[done.history].scopes.Find(done.serial);
    if (entry != nullptr) entry->node = kNoNode;
    free_nodes_.push_back(node);
  }
}

// Hands what a call was to count for its name and its type to the next such calls around it.
void Attributor::Bequeath(const Node& lost) {
  int64_t name_ns = lost.name_bequest_ns;
  int64_t type_ns = lost.type_bequest_ns;
  for (uint32_t index = lost.parent; index != kNoNode && (name_ns | type_ns) != 0;
       index = nodes_[index].parent) {
    Node& heir = nodes_[index];
    const auto inherit = [&heir](int64_t& left_ns, int64_t& total_ns, int64_t& bequest_ns) {
      const int64_t taken_ns = std::min(left_ns, heir.share.gpu_ns - total_ns);
      left_ns -= taken_ns;
      total_ns += taken_ns;
      bequest_ns = SaturatingAdd(bequest_ns, taken_ns);
    };
    if (heir.identity.name == lost.identity.name)
      inherit(name_ns, heir.share.gpu_name_ns, heir.name_bequest_ns);
    if (heir.identity.type == lost.identity.type)
      inherit(type_ns, heir.share.gpu_type_ns, heir.type_bequest_ns);
  }
}

void Attributor::Settle(const OpTicket& ticket, Launch* launch, uint64_t graph_node) {
  const Moment* const graph_capture = graph_node == 0 ? nullptr : graph_nodes_.Find(graph_node);
  AttributionLedger::Launchers launchers;
  if (launch != nullptr) {
    if (IsWork(ticket.kind)) launch->gpu_ns = SaturatingAdd(launch->gpu_ns, ticket.duration_ns);
    launchers.call = &launch->call;
    launchers.scope = launch->node == kNoNode ? nullptr : &nodes_[launch->node].tag;
    launchers.is_placed = launch->is_placed;
    launchers.call_begin_ns = WrappingSubtract(launch->time_ns, launch->call_ns / 2);
    launchers.call_end_ns = WrappingAdd(launchers.call_begin_ns, launch->call_ns);
    launchers.threads.own = launch->history;
    launchers.threads.pid = threads_[launch->history].pid;
    if (launch->is_waited_for != 0) {
      launchers.threads.waiting = nodes_[launch->leader_node].history;
      launchers.waiting_scope = &nodes_[launch->leader_node].tag;
    }
  }
  if (graph_capture != nullptr) launchers.captured_under = &nodes_[graph_capture->node].tag;
  ledger_->AddOp(ticket, launchers);
  if (IsWork(ticket.kind)) Credit(launch, graph_capture, ticket.duration_ns);
}

// Adds device time to every scope around a launch, on its leader's thread too, and around its graph
// capture. The total of a name or a type takes it only once: at the innermost call, which is the
// likeliest to finish.
STINT_INLINE void Attributor::Credit(const Launch* launch, const Moment* graph_capture,
                                     int64_t duration_ns) {
  const uint64_t stamp = ++stamp_;
  // The launch's own call has counted it for its type.
  if (launch != nullptr)
    type_claims_[static_cast<size_t>(TracerEventType::CudaRuntime)] = {stamp, kNoNode};
  const auto count_once = [&](Claim& claim, uint32_t index, int64_t& total_ns,
                              int64_t Node::*bequest) {
    const bool is_first = claim.stamp != stamp;
    int64_t& sum_ns = is_first ? total_ns : nodes_[claim.node].*bequest;
    sum_ns = SaturatingAdd(sum_ns, duration_ns);
    claim = {stamp, is_first ? index : kNoNode};
  };
  const Moment own = launch != nullptr ? Moment(*launch) : Moment{kNoNode, false, 0};
  const Moment leader{launch != nullptr ? launch->leader_node : kNoNode, true, own.time_ns};
  for (const Moment* from : {&own, &leader, graph_capture}) {
    if (from == nullptr) continue;
    for (uint32_t index = from->node; index != kNoNode; index = nodes_[index].parent) {
      Node& node = nodes_[index];
      if (node.end_ns < from->time_ns || node.state == ScopeHistory::kNotCounted) continue;
      const uint32_t path = node.identity.path;
      if (from == graph_capture && (HasPath(own.node, path) || HasPath(leader.node, path)))
        continue;
      DeviceShare& share = node.share;
      share.gpu_ns = SaturatingAdd(share.gpu_ns, duration_ns);
      count_once(name_claims_[node.identity.name], index, share.gpu_name_ns,
                 &Node::name_bequest_ns);
      count_once(type_claims_[node.identity.type], index, share.gpu_type_ns,
                 &Node::type_bequest_ns);
    }
  }
}

bool Attributor::HasPath(uint32_t node, uint32_t path) const {
  for (uint32_t index = node; index != kNoNode; index = nodes_[index].parent) {
    if (nodes_[index].identity.path == path) return true;
  }
  return false;
}

}  // namespace stint
