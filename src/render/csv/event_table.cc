#include "render/csv/event_table.h"

#include <fmt/core.h>

#include <map>
#include <unordered_map>

#include "analysis/attribution/attributing_sink.h"
#include "base/text/units.h"
#include "render/csv/event_rows.h"
#include "render/export.h"
#include "render/table/notices.h"
#include "render/timeline/calling_threads.h"

namespace stint {
namespace {

// Gives each row its id and its parent's. A scope's tag is the low half of its id, and a runtime
// call's is all of it.
class EventTable final : public AttributingSink {
 public:
  explicit EventTable(ByteOutput& output)
      : AttributingSink(WorkingBytesFor(kCommandSummaryBytes) / 8 * 7), rows_(output) {}

  void OnStart(const RecordingInfo& info) override {
    if (info.mode == Mode::kSummary) {
      throw Failure(
          "a summary has no events to list: record in trace, ring or ring+summary mode, or use "
          "stint report --format csv");
    }
    info_ = info;
    process_names_[info.pid] = info.program;
    AttributingSink::OnStart(info);
  }

  void OnThread(const Track& track) override {
    thread_columns_[track] = ColumnsOf(track.thread);
    callers_.Add(track.thread);
    AttributingSink::OnThread(track);
  }

  void OnThreadEnd(const Track& track) override {
    callers_.End(track.thread);
    AttributingSink::OnThreadEnd(track);
  }

  void OnRecord(const Record& record) override {
    if (const auto* const process = record.As<ProcessInfo>()) {
      process_names_[process->pid] = process->name;
    }
    AttributingSink::OnRecord(record);
  }

  void OnFinish(const Tally& tally) override {
    AttributingSink::OnFinish(tally);
    std::vector<std::string> notices = Notices(tally);
    if (!info_.note.empty()) notices.insert(notices.begin(), info_.note);
    if (orphans_ != 0) {
      notices.push_back(
          fmt::format("No parent is known for {}, whose launches were missing or came too late.",
                      FormatQuantity(orphans_, "device operation")));
    }
    for (const std::string& notice : notices) {
      rows_.PutPlace({++last_id_, 0, 0});
      rows_.PutNotice(notice, tally.end_ns, info_.pid);
    }
    rows_.Flush();
  }

 private:
  static constexpr size_t kMaxWaitingBytes = size_t{16} << 20;

  uint64_t BeginScope(const Track& /*track*/, const Site& /*site*/, int64_t /*begin_ns*/,
                      uint64_t /*parent_id*/) override {
    return ++last_id_;
  }

  void EndScope(const Nesting& nesting, const ScopeEnd& end) override {
    if (end.outcome == Outcome::kLost) return;
    const Scope& scope = end.scope;
    const std::string& thread = end.track != nullptr ? thread_columns_[*end.track]
                                                     : (origin_columns_ = ColumnsOf(end.thread));
    rows_.PutPlace({nesting.id, nesting.parent_id, nesting.depth});
    if (end.is_finished()) {
      rows_.PutHost(scope.instant() ? "instant" : "scope", *scope.site,
                    {scope.begin_ns, end.end_ns, scope.self_ns}, thread, 0, scope.args());
    } else {
      rows_.PutHost("unfinished", *scope.site, {scope.begin_ns, std::nullopt, std::nullopt}, thread,
                    0, scope.args());
    }
  }

  // Its row waits for that of its launch, which may come later.
  uint32_t HoldOp(const OpRecord& op) override {
    std::string columns = EventRows::OpColumns(op);
    while (waiting_bytes_ > kMaxWaitingBytes) PutWaiting(waiting_.begin(), 0);
    waiting_bytes_ += columns.size();
    return waiting_.emplace(static_cast<uint32_t>(++op_count_), std::move(columns)).first->first;
  }

  ScopeTag AddCall(uint64_t /*thread*/, const ScopeTag* parent, const CallRecord& call,
                   int64_t /*self_ns*/, int64_t /*fresh_ns*/) override {
    const uint64_t id = ++last_id_;
    const uint64_t parent_id = parent == nullptr ? 0 : id - static_cast<uint32_t>(id - parent->id);
    const ThreadInfo* const caller = callers_.Find(call.thread);
    rows_.PutPlace({id, parent_id, std::nullopt});
    rows_.PutHost("runtime_call", *call.site, {call.begin_ns, call.end_ns, std::nullopt},
                  ColumnsOf(caller != nullptr ? *caller : ThreadInfo{0, call.thread, ""}),
                  call.correlation, {});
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

  std::string ColumnsOf(ThreadInfo thread) {
    if (thread.pid == 0) thread.pid = info_.pid;
    return EventRows::ThreadColumns(thread, process_names_[thread.pid]);
  }

  EventRows rows_;
  RecordingInfo info_;
  std::unordered_map<uint32_t, std::string> process_names_;
  PerTrack<std::string> thread_columns_;
  std::string origin_columns_;  // Of the detached scope in hand.
  CallingThreads callers_;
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
