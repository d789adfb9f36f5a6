#include "analysis/summary/span_list.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <optional>
#include <unordered_map>
#include <utility>

#include "analysis/attribution/attributor.h"
#include "base/arithmetic.h"

namespace stint {
namespace {

// A scope's tag is its place in entries_, and a thread's key is its id.
class SpanCollector final : public Sink, private AttributionLedger {
 public:
  explicit SpanCollector(size_t attribution_bytes) : attributor_(*this, attribution_bytes) {}

  void OnStart(const RecordingInfo& info) override {
    traces_devices_ = info.traces_devices;
    attributor_.OnStart(info);
  }

  void OnThread(const Track& track) override {
    if (track.index >= open_.size()) open_.resize(track.index + 1);
    thread_names_[track.thread.id] = track.thread.name;
    if (traces_devices_) attributor_.OnThread(track, track.thread.id);
  }

  void OnThreadEnd(const Track& track) override {
    if (traces_devices_) attributor_.OnThreadEnd(track);
  }

  void OnEdges(const Track& track, Edges edges) override {
    std::vector<Entry*>& open = open_[track.index];
    edge_ids_.clear();
    for (const Edge& edge : edges) {
      edge_ids_.push_back(static_cast<uint32_t>(entries_.size()));
      if (edge.begins()) {
        open.push_back(&Add(*edge.site, track.thread.id, edge.begin_ns(),
                            open.empty() ? nullptr : open.back()));
      }
      if (edge.ends()) {
        open.back()->span.cpu_ns = edge.duration_ns;
        open.back()->span.self_ns = edge.self_ns;
        open.pop_back();
      }
    }
    if (traces_devices_) attributor_.OnEdges(track, edges, edge_ids_.data());
  }

  void OnEnd(const Track& track, size_t position, int64_t end_ns, Outcome outcome) override {
    Close(Remove(track, position), track.open[position], end_ns, outcome);
    if (traces_devices_) attributor_.OnEnd(track, position, end_ns, outcome != Outcome::kLost, 0);
  }

  void OnDetach(const Track& track, size_t position) override {
    Entry& entry = Remove(track, position);
    entry.span.detached = true;
    detached_[track.open[position].key] = &entry;
    if (traces_devices_) attributor_.OnDetach(track, position);
  }

  void OnDetachedEnd(const Scope& scope, const ThreadInfo& /*origin*/, int64_t end_ns,
                     Outcome outcome) override {
    Close(*detached_.extract(scope.key).mapped(), scope, end_ns, outcome);
    if (traces_devices_) attributor_.OnDetachedEnd(scope, outcome != Outcome::kLost, 0);
  }

  void OnDeviceCall(const CallRecord& call) override { attributor_.OnCall(call); }
  void OnGraphNode(const GraphNodeRecord& node) override { attributor_.OnGraphNode(node); }

  void OnDeviceOp(const OpRecord& op) override {
    const auto id = static_cast<uint32_t>(device_entries_.size());
    device_entries_.push_back({{op, std::string(op.site->name), std::string(op.device->name)}});
    attributor_.OnOp(op, {id, 0, op.kind, Elapsed(op.begin_ns, op.end_ns), op.bytes});
  }

  SpanLists Take() {
    attributor_.Finish();
    SpanLists lists;
    PlaceHostSpans(lists.host);
    for (DeviceEntry& entry : device_entries_) {
      entry.span.launch = Placed(entry.launch);
      entry.span.captured_under = Placed(entry.captured_under);
      lists.device.push_back(std::move(entry.span));
    }
    std::stable_sort(lists.device.begin(), lists.device.end(),
                     [](const auto& a, const auto& b) { return a.begin_ns < b.begin_ns; });
    return lists;
  }

 private:
  struct Entry {
    Span span;
    const Entry* parent = nullptr;
    Span* placed = nullptr;
    bool is_lost = false;
  };
  struct DeviceEntry {
    DeviceSpan span;
    const Entry* launch = nullptr;
    const Entry* captured_under = nullptr;
  };

  Identity Identify(const ScopeTag& scope) override { return {scope.id, 0, 0}; }

  uint64_t AddBareThread(uint32_t os_id) override {
    constexpr uint64_t kFirstBareThreadId = uint64_t{1} << 32;
    thread_names_[kFirstBareThreadId + os_id] = fmt::format("thread {}", os_id);
    return kFirstBareThreadId + os_id;
  }

  ScopeTag AddCall(uint64_t thread, const ScopeTag* parent, const CallRecord& call, int64_t self_ns,
                   int64_t /*fresh_ns*/) override {
    Span& span = Add(*call.site, thread, call.begin_ns, EntryOf(parent)).span;
    span.cpu_ns = Elapsed(call.begin_ns, call.end_ns);
    span.self_ns = self_ns;
    return {static_cast<uint32_t>(entries_.size() - 1), 0};
  }

  void AddOp(const OpTicket& op, const Launchers& launchers) override {
    device_entries_[op.id].launch = EntryOf(launchers.call);
    device_entries_[op.id].captured_under = EntryOf(launchers.captured_under);
  }

  void AddShare(uint64_t /*thread*/, const ScopeTag& scope, const DeviceShare& share) override {
    Span& span = entries_[scope.id].span;
    span.gpu_ns = SaturatingAdd(span.gpu_ns, share.gpu_ns);
    span.self_ns = Elapsed(share.runtime_ns, span.self_ns);
  }

  const Entry* EntryOf(const ScopeTag* tag) {
    return tag == nullptr ? nullptr : &entries_[tag->id];
  }

  Entry& Add(const Site& site, uint64_t thread, int64_t begin_ns, const Entry* parent) {
    Entry& entry = entries_.emplace_back();
    entry.parent = parent;
    entry.span.name = site.name;
    entry.span.type = site.type;
    entry.span.role = site.role;
    entry.span.thread_id = thread;
    entry.span.begin_ns = begin_ns;
    return entry;
  }

  // Its span, or that of its nearest ancestor that was kept.
  static const Span* Placed(const Entry* entry) {
    while (entry != nullptr && entry->is_lost) entry = entry->parent;
    return entry == nullptr ? nullptr : entry->placed;
  }

  void PlaceHostSpans(std::vector<Span>& spans) {
    std::vector<Entry*> kept;
    for (Entry& entry : entries_) {
      if (!entry.is_lost) kept.push_back(&entry);
    }
    // Stable, so a parent stays ahead of a child that began at the same moment.
    std::stable_sort(kept.begin(), kept.end(), [](const Entry* a, const Entry* b) {
      return a->span.begin_ns < b->span.begin_ns;
    });
    spans.reserve(kept.size());
    for (Entry* entry : kept) entry->placed = &spans.emplace_back(std::move(entry->span));
    for (const Entry* entry : kept) {
      entry->placed->parent = Placed(entry->parent);
      entry->placed->thread = thread_names_[entry->placed->thread_id];
    }
  }

  Entry& Remove(const Track& track, size_t position) {
    std::vector<Entry*>& open = open_[track.index];
    Entry& entry = *open[position];
    open.erase(open.begin() + static_cast<ptrdiff_t>(position));
    return entry;
  }

  static void Close(Entry& entry, const Scope& scope, int64_t end_ns, Outcome outcome) {
    entry.is_lost = outcome == Outcome::kLost;
    entry.span.unfinished = outcome == Outcome::kUnfinished;
    entry.span.instant = scope.instant();
    entry.span.cpu_ns = Elapsed(scope.begin_ns, end_ns);
    entry.span.self_ns = scope.self_ns;
    if (scope.details != nullptr) {
      entry.span.args.insert(scope.details->args.begin(), scope.details->args.end());
    }
  }

  std::deque<Entry> entries_;
  std::vector<std::vector<Entry*>> open_;  // By Track::index.
  std::unordered_map<uint64_t, Entry*> detached_;
  std::unordered_map<uint64_t, std::string> thread_names_;

  bool traces_devices_ = false;
  Attributor attributor_;
  std::vector<uint32_t> edge_ids_;
  std::deque<DeviceEntry> device_entries_;
};

}  // namespace

SpanLists ListSpans(const Source& source, size_t attribution_bytes) {
  SpanCollector collector(attribution_bytes);
  source.Replay(collector);
  return collector.Take();
}

}  // namespace stint
