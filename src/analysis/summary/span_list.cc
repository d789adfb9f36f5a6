#include "analysis/summary/span_list.h"

#include <fmt/core.h>

#include <deque>
#include <map>
#include <unordered_map>
#include <utility>

#include "analysis/attribution/attributing_sink.h"
#include "analysis/summary/row.h"
#include "base/arithmetic.h"
#include "base/stable_sort.h"
#include "trace/model/request.h"

namespace stint {
namespace {

// A scope's id is its place in entries_, from 1.
class SpanCollector final : public AttributingSink {
 public:
  explicit SpanCollector(size_t attribution_bytes) : AttributingSink(attribution_bytes) {}

  void OnThread(const Track& track) override {
    thread_names_[track.thread.id] = track.thread.name;
    AttributingSink::OnThread(track);
  }

  SpanLists Take() {
    SpanLists lists;
    JoinWorkToRequests();
    PlaceHostSpans(lists.host);
    for (DeviceEntry& entry : device_entries_) {
      entry.span.launch = Placed(entry.launch);
      entry.span.captured_under = Placed(entry.captured_under);
      lists.device.push_back(std::move(entry.span));
    }
    StableSort(lists.device, [](const auto& a, const auto& b) { return a.begin_ns < b.begin_ns; });
    return lists;
  }

 private:
  struct Entry {
    Span span;
    const Entry* parent = nullptr;
    Span* placed = nullptr;
    bool is_left_out = false;  // What was inside it goes to its parent.
    // The process and the number of a request, or of the one that it is work on. A batch has the
    // first.
    std::pair<uint32_t, uint64_t> request;
  };
  struct DeviceEntry {
    DeviceSpan span;
    const Entry* launch = nullptr;
    const Entry* captured_under = nullptr;
  };

  uint64_t BeginScope(const Track& track, const Site& site, int64_t begin_ns,
                      uint64_t parent_id) override {
    Add(site, track.thread.id, begin_ns, parent_id == 0 ? nullptr : &entries_[parent_id - 1]);
    return entries_.size();
  }

  void EndScope(const Nesting& nesting, const ScopeEnd& end) override {
    Entry& entry = entries_[nesting.id - 1];
    entry.is_left_out = end.outcome == Outcome::kLost;
    entry.span.unfinished = end.outcome == Outcome::kUnfinished;
    entry.span.detached = end.track == nullptr;
    entry.span.instant = end.scope.instant();
    entry.span.cpu_ns = entry.span.wall_ns = end.duration_ns();
    if (const CallStates* const states = end.states()) SetStateFigures(states->times, entry.span);
    entry.span.self_ns = end.scope.self_ns;
    for (const auto& arg : end.scope.args()) {
      if (!IsCarriedOver(arg.first)) entry.span.args.insert(arg);
    }
    const std::vector<uint64_t> numbers = RequestNumbersOf(end.scope);
    if (numbers.empty()) return;
    entry.request = {end.thread.pid, numbers[0]};
    if (IsWorkOnRequest(*end.scope.site)) work_.push_back(&entry);
    if (IsRequest(*end.scope.site) && !entry.is_left_out) requests_.push_back(&entry);
  }

  uint32_t HoldOp(const OpRecord& op) override {
    device_entries_.push_back({{op, std::string(op.site->name), std::string(op.device->name)}});
    return static_cast<uint32_t>(device_entries_.size() - 1);
  }

  uint64_t AddBareThread(uint32_t os_id) override {
    constexpr uint64_t kFirstBareThreadId = uint64_t{1} << 32;
    thread_names_[kFirstBareThreadId + os_id] = fmt::format("thread {}", os_id);
    return kFirstBareThreadId + os_id;
  }

  ScopeTag AddCall(uint64_t thread, const ScopeTag* parent, const CallRecord& call, int64_t self_ns,
                   int64_t /*fresh_ns*/) override {
    Span& span = Add(*call.site, thread, call.begin_ns, EntryOf(parent)).span;
    span.cpu_ns = span.wall_ns = Elapsed(call.begin_ns, call.end_ns);
    span.self_ns = self_ns;
    return {static_cast<uint32_t>(entries_.size()), 0};
  }

  void AddOp(const OpTicket& op, const Launchers& launchers) override {
    device_entries_[op.id].launch = EntryOf(launchers.call);
    device_entries_[op.id].captured_under = EntryOf(launchers.captured_under);
  }

  void AddShare(uint64_t /*thread*/, const ScopeTag& scope, const DeviceShare& share) override {
    Span& span = entries_[scope.id - 1].span;
    span.gpu_ns = SaturatingAdd(span.gpu_ns, share.gpu_ns);
    span.self_ns = Elapsed(share.runtime_ns, span.self_ns);
  }

  const Entry* EntryOf(const ScopeTag* tag) {
    return tag == nullptr ? nullptr : &entries_[tag->id - 1];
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
    while (entry != nullptr && entry->is_left_out) entry = entry->parent;
    return entry == nullptr ? nullptr : entry->placed;
  }

  // A stretch of work gives its place, and its own time, to its request if that was kept.
  void JoinWorkToRequests() {
    std::map<std::pair<uint32_t, uint64_t>, Entry*> by_number;
    for (Entry* const request : requests_) {
      // Only a damaged file has one inside work on itself or a later one, which could make a loop.
      const Entry* outer = request->parent;
      while (outer != nullptr && outer->request.second < request->request.second)
        outer = outer->parent;
      if (outer == nullptr) by_number.emplace(request->request, request);
    }
    for (Entry* const work : work_) {
      const auto request = by_number.find(work->request);
      if (request == by_number.end()) continue;
      Span& span = request->second->span;
      span.self_ns = SaturatingAdd(span.self_ns, work->span.self_ns);
      span.gpu_ns = SaturatingAdd(span.gpu_ns, work->span.gpu_ns);
      work->parent = request->second;
      work->is_left_out = true;
    }
  }

  void PlaceHostSpans(std::vector<Span>& spans) {
    std::vector<Entry*> kept;
    for (Entry& entry : entries_) {
      if (!entry.is_left_out) kept.push_back(&entry);
    }
    // Stable, so a parent stays ahead of a child that began at the same moment.
    StableSort(kept,
               [](const Entry* a, const Entry* b) { return a->span.begin_ns < b->span.begin_ns; });
    spans.reserve(kept.size());
    for (Entry* entry : kept) entry->placed = &spans.emplace_back(std::move(entry->span));
    for (const Entry* entry : kept) {
      entry->placed->parent = Placed(entry->parent);
      entry->placed->thread = thread_names_[entry->placed->thread_id];
    }
  }

  std::deque<Entry> entries_;
  std::vector<Entry*> requests_;
  std::vector<Entry*> work_;
  std::deque<DeviceEntry> device_entries_;
  std::unordered_map<uint64_t, std::string> thread_names_;
};

}  // namespace

SpanLists ListSpans(const Source& source, size_t attribution_bytes) {
  SpanCollector collector(attribution_bytes);
  source.Replay(collector);
  return collector.Take();
}

}  // namespace stint
