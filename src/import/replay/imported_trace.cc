#include "import/replay/imported_trace.h"

#include <functional>
#include <limits>
#include <queue>

#include "import/replay/thread_player.h"
#include "trace/file/file_format.h"
#include "trace/model/communication.h"

namespace stint {
namespace {

void GetOpDetails(ByteReader in, const ImportedTrace& trace, OpRecord& op) {
  op.device = trace.devices[in.Varint()];
  if (const uint64_t origin = in.Varint()) op.origin = &trace.sites[static_cast<uint32_t>(origin)];
  op.kind = static_cast<DeviceOpKind>(in.Varint());
  op.stream = in.Varint() - 1;
  op.graph_node = in.Varint();
  op.bytes = in.Signed();
  const auto take = [&in] { return static_cast<uint32_t>(in.Varint()); };
  op.shape = {{take(), take(), take()}, {take(), take(), take()}, take(), take()};
  if (in.Varint() != 0) {
    op.collective = std::make_shared<Collective>(
        Collective{std::string(in.String()), std::string(in.String()), take(), in.Signed()});
  } else if (const auto found = trace.collectives.find(op.correlation);
             found != trace.collectives.end() && op.kind == DeviceOpKind::kKernel &&
             IsCommunication(*op.site)) {
    op.collective = found->second;
  }
}

// Replays all of a trace's lists in rough order of time, so that attribution's bounded memory has
// what each record needs.
class TracePlayer {
 public:
  TracePlayer(const ImportedTrace& trace, Sink& sink)
      : trace_(trace), sink_(sink), stream_(sink, trace.info, file::kMaxOpenScopes) {
    for (const ImportedThread& thread : trace.threads) {
      threads_.emplace_back(trace, thread, stream_, last_key_);
    }
    calls_left_.resize(threads_.size());
    for (const ImportedCall& call : trace.calls) ++calls_left_[call.thread];
  }

  void Play() {
    for (const ProcessInfo& process : trace_.processes) sink_.OnProcess(process);
    for (size_t index = 0; index < threads_.size(); ++index) QueueThread(index);
    Queue(kCalls, trace_.calls, next_call_);
    Queue(kOps, trace_.ops, next_op_);
    Queue(kPoints, trace_.points, next_point_);
    while (!turns_.empty()) {
      PlayThreadsThrough(turns_.top().first);
      const size_t list = turns_.top().second;
      turns_.pop();
      if (list == kCalls) PlayTurn(list, trace_.calls, next_call_);
      if (list == kOps) PlayTurn(list, trace_.ops, next_op_);
      if (list == kPoints) PlayTurn(list, trace_.points, next_point_);
    }
    PlayThreadsThrough(std::numeric_limits<int64_t>::max());
    Ending ending;
    ending.tally = trace_.tally;
    ending.readings = trace_.readings;
    stream_.Finish(ending);
  }

 private:
  enum List : size_t { kCalls, kOps, kPoints };
  using Turn = std::pair<int64_t, size_t>;  // A time, and a list or a thread.
  using Turns = std::priority_queue<Turn, std::vector<Turn>, std::greater<>>;
  static constexpr size_t kTurnEvents = 256;
  // A summary folds ended threads together, so they end only where there are too many to keep.
  static constexpr size_t kMaxLiveThreads = 4096;

  template <typename Record>
  void Queue(size_t list, const std::deque<Record>& records, size_t next) {
    if (next != records.size()) turns_.emplace(records[next].begin_ns, list);
  }

  void QueueThread(size_t index) {
    if (!threads_[index].is_done()) thread_turns_.emplace(threads_[index].next_ns(), index);
  }

  template <typename Record>
  void PlayTurn(size_t list, const std::deque<Record>& records, size_t& next) {
    for (const size_t end = std::min(next + kTurnEvents, records.size()); next != end; ++next) {
      Play(records[next]);
    }
    Queue(list, records, next);
  }

  void PlayThreadsThrough(int64_t time_ns) {
    while (!thread_turns_.empty() && thread_turns_.top().first <= time_ns) {
      const size_t index = thread_turns_.top().second;
      thread_turns_.pop();
      PlayThread(index);
    }
  }

  void PlayThread(size_t index) {
    threads_[index].PlaySome(kTurnEvents);
    QueueThread(index);
    if (threads_.size() > kMaxLiveThreads && threads_[index].is_done() && calls_left_[index] == 0) {
      threads_[index].EndThread();
    }
  }

  void Play(const ImportedCall& call) {
    const int64_t middle_ns = call.begin_ns + Elapsed(call.begin_ns, call.end_ns) / 2;
    // A scope on another thread may own the work, as a step does.
    PlayThreadsThrough(call.begin_ns);
    --calls_left_[call.thread];
    threads_[call.thread].PlayThrough(middle_ns);
    const uint32_t os_id = trace_.threads[call.thread].info.os_id;
    if (call.site == 0) return sink_.OnGraphNode({call.id, os_id, call.begin_ns});
    sink_.OnDeviceCall({{os_id, call.begin_ns, call.end_ns, call.id}, &trace_.sites[call.site]});
  }

  void Play(const ImportedOp& imported) {
    // Where a launch and its work begin together, viewers draw an arrow only if the launch is
    // first.
    while (next_call_ != trace_.calls.size() &&
           trace_.calls[next_call_].begin_ns <= imported.begin_ns) {
      Play(trace_.calls[next_call_++]);
    }
    OpRecord op;
    op.begin_ns = imported.begin_ns;
    op.end_ns = imported.end_ns;
    op.correlation = imported.correlation;
    op.site = &trace_.sites[imported.site];
    GetOpDetails(trace_.details.Read(imported.details), trace_, op);
    sink_.OnDeviceOp(op);
  }

  void Play(const ImportedPoint& point) {
    sink_.OnPoint({trace_.sites[point.name].name, point.begin_ns, point.is_metric, point.bits});
  }

  const ImportedTrace& trace_;
  Sink& sink_;
  Stream stream_;
  uint64_t last_key_ = 0;
  std::deque<ThreadPlayer> threads_;
  std::vector<uint64_t> calls_left_;
  Turns turns_;
  Turns thread_turns_;
  size_t next_call_ = 0;
  size_t next_op_ = 0;
  size_t next_point_ = 0;
};

}  // namespace

void ImportedTrace::Replay(Sink& sink) const { TracePlayer(*this, sink).Play(); }

const Site& ImportedTrace::SiteOf(std::string_view name, TracerEventType type, EventRole role) {
  std::string buffer;
  name = WithinTextLimit(name, buffer);
  const uint32_t kind = Site{{}, type, role}.kind();
  if (const Site* const known = sites.Find(name, kind)) return *known;
  if (sites.size() + 1 == size_t{1} << 28) throw Failure("the trace has too many names");
  return sites.Add(name, kind);
}

void ImportedTrace::AddNote(std::string_view sentence) {
  const std::string whole = (info.note.empty() ? "" : info.note + ' ').append(sentence);
  std::string buffer;
  info.note = WithinTextLimit(whole, buffer);
}

void PutOpDetails(uint32_t device, const OpRecord& op, ByteWriter& out) {
  out.Varint(device);
  out.Varint(op.origin == nullptr ? 0 : op.origin->index);
  out.Varint(static_cast<uint64_t>(op.kind));
  out.Varint(op.stream + 1);
  out.Varint(op.graph_node);
  out.Signed(op.bytes);
  for (const uint32_t size : op.shape.grid) out.Varint(size);
  for (const uint32_t size : op.shape.block) out.Varint(size);
  out.Varint(op.shape.registers);
  out.Varint(op.shape.shared_bytes);
  out.Varint(op.collective ? 1 : 0);
  if (!op.collective) return;
  out.String(op.collective->name);
  out.String(op.collective->group);
  out.Varint(op.collective->group_size);
  out.Signed(op.collective->bytes);
}

}  // namespace stint
