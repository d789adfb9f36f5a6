#include "render/csv/event_table.h"

#include <fmt/core.h>

#include <map>
#include <unordered_map>

#include "analysis/attribution/attributor.h"
#include "base/text/units.h"
#include "render/csv/event_rows.h"
#include "render/export.h"
#include "render/table/notices.h"
#include "render/timeline/calling_threads.h"

namespace stint {
namespace {

// Gives each row its id and its parent's. A scope's tag is the low half of its id, and a runtime
// call's is all of it.
class EventTable final : public Sink, private AttributionLedger {
 public:
  explicit EventTable(ByteOutput& output)
      : rows_(output), attributor_(*this, kCommandSummaryBytes - kCommandSummaryBytes / 8) {}

  void OnStart(const RecordingInfo& info) override {
    if (info.mode == Mode::kSummary) {
      throw Failure(
          "a summary has no events to list: record in trace or ring mode, or use "
          "stint report --format csv");
    }
    info_ = info;
    process_names_[info.pid] = info.program;
    attributor_.OnStart(info);
  }

  void OnProcess(const ProcessInfo& process) override {
    process_names_[process.pid] = process.name;
  }

  void OnThread(const Track& track) override {
    if (track.index >= threads_.size()) threads_.resize(track.index + 1);
    threads_[track.index].columns = ColumnsOf(track.thread);
    callers_.Add(track.thread);
    if (info_.traces_devices) attributor_.OnThread(track, 0);
  }

  void OnThreadEnd(const Track& track) override {
    callers_.End(track.thread);
    if (info_.traces_devices) attributor_.OnThreadEnd(track);
  }

  void OnEdges(const Track& track, Edges edges) override {
    Thread& thread = threads_[track.index];
    std::vector<EventRows::Place>& open = thread.open;
    edge_tags_.clear();
    for (const Edge& edge : edges) {
      if (edge.begins()) {
        open.push_back(open.empty()
                           ? EventRows::Place{++last_id_, 0, 0}
                           : EventRows::Place{++last_id_, open.back().id, *open.back().depth + 1});
      }
      edge_tags_.push_back(static_cast<uint32_t>(open.back().id));
      if (!edge.ends()) continue;
      rows_.PutPlace(open.back());
      rows_.PutHost("scope", *edge.site, {edge.begin_ns(), edge.time_ns, edge.self_ns},
                    thread.columns, 0, nullptr);
      open.pop_back();
    }
    if (info_.traces_devices) attributor_.OnEdges(track, edges, edge_tags_.data());
  }

  void OnEnd(const Track& track, size_t position, int64_t end_ns, Outcome outcome) override {
    PutScope(TakeOpen(track, position), track.open[position], threads_[track.index].columns, end_ns,
             outcome);
    if (!info_.traces_devices) return;
    attributor_.OnEnd(track, position, end_ns, outcome == Outcome::kFinished, 0);
  }

  void OnDetach(const Track& track, size_t position) override {
    detached_[track.open[position].key] = TakeOpen(track, position);
    if (info_.traces_devices) attributor_.OnDetach(track, position);
  }

  void OnDetachedEnd(const Scope& scope, const ThreadInfo& origin, int64_t end_ns,
                     Outcome outcome) override {
    PutScope(detached_.extract(scope.key).mapped(), scope, ColumnsOf(origin), end_ns, outcome);
    if (info_.traces_devices) attributor_.OnDetachedEnd(scope, outcome == Outcome::kFinished, 0);
  }

  void OnDeviceCall(const CallRecord& call) override { attributor_.OnCall(call); }

  // Its row waits for that of its launch, which may come later.
  void OnDeviceOp(const OpRecord& op) override {
    std::string columns = EventRows::OpColumns(op);
    while (waiting_bytes_ > kMaxWaitingBytes) PutWaiting(waiting_.begin(), 0);
    waiting_bytes_ += columns.size();
    const auto ticket = static_cast<uint32_t>(++op_count_);
    waiting_.emplace(ticket, std::move(columns));
    attributor_.OnOp(op, {ticket, 0, op.kind, Elapsed(op.begin_ns, op.end_ns), op.bytes});
  }

  void OnFinish(const Tally& tally) override {
    attributor_.Finish();
    std::vector<std::string> notices = Notices(tally);
    if (!info_.note.empty()) notices.insert(notices.begin(), info_.note);
    if (orphans_ != 0) {
      notices.push_back(
          fmt::format("No parent is known for {}, whose launches were missing or came too late.",
                      FormatQuantity(orphans_, "device operation")));
    }
    for (const std::string& notice : notices) {
      rows_.PutPlace({++last_id_, 0, std::nullopt});
      rows_.PutNotice(notice);
    }
    rows_.Flush();
  }

 private:
  static constexpr size_t kMaxWaitingBytes = size_t{16} << 20;

  struct Thread {
    std::string columns;
    std::vector<EventRows::Place> open;
  };

  Identity Identify(const ScopeTag& scope) override { return {scope.id, 0, 0}; }
  uint64_t AddBareThread(uint32_t /*os_id*/) override { return 0; }
  void AddShare(uint64_t /*thread*/, const ScopeTag& /*scope*/,
                const DeviceShare& /*share*/) override {}

  ScopeTag AddCall(uint64_t /*thread*/, const ScopeTag* parent, const CallRecord& call,
                   int64_t /*self_ns*/, int64_t /*fresh_ns*/) override {
    const uint64_t id = ++last_id_;
    const uint64_t parent_id = parent == nullptr ? 0 : id - static_cast<uint32_t>(id - parent->id);
    const ThreadInfo* const caller = callers_.Find(call.thread);
    rows_.PutPlace({id, parent_id, std::nullopt});
    rows_.PutHost("runtime_call", *call.site, {call.begin_ns, call.end_ns, std::nullopt},
                  ColumnsOf(caller != nullptr ? *caller : ThreadInfo{0, call.thread, ""}),
                  call.correlation, nullptr);
    return {static_cast<uint32_t>(id), static_cast<uint32_t>(id >> 32)};
  }

  void AddOp(const OpTicket& op, const Launchers& launchers) override {
    const ScopeTag* const call = launchers.call;
    const auto row = waiting_.find(op.id);
    if (IsWork(op.kind) && (call == nullptr || row == waiting_.end())) ++orphans_;
    if (row == waiting_.end()) return;
    PutWaiting(row, call == nullptr ? 0 : uint64_t{call->extra} << 32 | call->id);
  }

  void PutWaiting(std::map<uint32_t, std::string>::iterator row, uint64_t parent_id) {
    rows_.PutPlace({++last_id_, parent_id, std::nullopt});
    rows_.PutOp(row->second);
    waiting_bytes_ -= row->second.size();
    waiting_.erase(row);
  }

  EventRows::Place TakeOpen(const Track& track, size_t position) {
    std::vector<EventRows::Place>& open = threads_[track.index].open;
    const EventRows::Place place = open[position];
    open.erase(open.begin() + static_cast<ptrdiff_t>(position));
    return place;
  }

  void PutScope(const EventRows::Place& place, const Scope& scope, std::string_view thread,
                int64_t end_ns, Outcome outcome) {
    if (outcome == Outcome::kLost) return;
    rows_.PutPlace(place);
    if (outcome == Outcome::kUnfinished) {
      rows_.PutHost("unfinished", *scope.site, {scope.begin_ns, std::nullopt, std::nullopt}, thread,
                    0, scope.details);
    } else {
      rows_.PutHost(scope.instant() ? "instant" : "scope", *scope.site,
                    {scope.begin_ns, end_ns, scope.self_ns}, thread, 0, scope.details);
    }
  }

  std::string ColumnsOf(ThreadInfo thread) {
    if (thread.pid == 0) thread.pid = info_.pid;
    return EventRows::ThreadColumns(thread, process_names_[thread.pid]);
  }

  EventRows rows_;
  Attributor attributor_;
  RecordingInfo info_;
  std::unordered_map<uint32_t, std::string> process_names_;
  std::vector<Thread> threads_;  // By Track::index.
  CallingThreads callers_;
  std::unordered_map<uint64_t, EventRows::Place> detached_;
  std::vector<uint32_t> edge_tags_;
  uint64_t last_id_ = 0;

  std::map<uint32_t, std::string> waiting_;  // Operations' columns, by ticket.
  size_t waiting_bytes_ = 0;
  uint64_t op_count_ = 0;
  uint64_t orphans_ = 0;
};

}  // namespace

void WriteEventTable(const Source& source, ByteOutput& output) {
  EventTable table(output);
  source.Replay(table);
}

}  // namespace stint
