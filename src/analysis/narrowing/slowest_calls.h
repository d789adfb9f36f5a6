#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "analysis/narrowing/narrowing.h"
#include "trace/model/argument_text.h"
#include "trace/model/per_site.h"
#include "trace/model/sink.h"

namespace stint {

// One call of a scope, or one device operation.
struct SlowCall {
  std::string name;
  std::string_view kind;                     // The name of its type, or of its kind of operation.
  std::shared_ptr<const ThreadInfo> thread;  // Null for an operation.
  std::string device;
  size_t recording = 0;  // From 0, in the order that they were read.
  int64_t start_ns = 0;  // Since its recording's start.
  int64_t duration_ns = 0;
  Arguments args;
  size_t omitted_args = 0;  // For want of room.
  Labels by;
  std::vector<Location> locations;  // Its own, if that is known.
  // The nearest scopes that it began in, outermost first. Calls share them, since a scope's
  // arguments may come only at its end.
  std::vector<std::shared_ptr<const OuterScope>> around;
};

// Keeps the longest finished calls, and the longest device operations, whose names and types a
// narrowing shows. Of two as long, the earlier wins. It borrows the narrowing.
class SlowestCalls final : public Sink {
 public:
  static constexpr size_t kMaxCount = 10'000;
  static constexpr size_t kMaxArgumentBytes = size_t{32} << 20;  // Shared out evenly.
  static constexpr size_t kMaxAround = 16;

  SlowestCalls(size_t count, const Narrowing& narrowing) : count_(count), narrowing_(narrowing) {}

  void OnStart(const RecordingInfo& info) override;
  void OnThread(const Track& track) override;
  void OnThreadEnd(const Track& track) override { threads_[track].reset(); }
  void OnEdges(const Track& track, Edges edges) override;
  void OnDetach(const Track& track, size_t position) override;
  void OnEnd(const ScopeEnd& end) override;
  void OnRecord(const Record& record) override;

  // Slowest first.
  std::vector<SlowCall> Scopes() const { return Sorted(scopes_); }
  std::vector<SlowCall> DeviceOps() const { return Sorted(ops_); }
  // The first recording that had statistics in place of calls.
  std::optional<size_t> first_summary() const { return first_summary_; }

 private:
  using Heap = std::vector<SlowCall>;  // The fastest is in front.
  using Around = decltype(SlowCall::around);

  struct Open {
    const Site* site;
    std::shared_ptr<OuterScope> kept;  // Null until a call inside it needs it.
  };
  struct Detached {
    std::shared_ptr<OuterScope> kept;
    Around around;
  };

  static void Keep(Open& scope);
  Around ScopesBefore(const Track& track, size_t position);
  Detached Leave(const Track& track, size_t position, bool needs_around);
  static std::vector<SlowCall> Sorted(Heap heap);
  bool HasPlace(const Heap& heap, int64_t begin_ns, int64_t duration_ns) const;
  bool Shows(const Site& site) {
    return shown_sites_.Get(site, [&] { return narrowing_.Shows(site); });
  }
  void AddCall(const CallRecord& call);
  void AddOp(const OpRecord& op);
  SlowCall MakeCall(const Site& site, int64_t begin_ns, int64_t end_ns, ArgumentList args) const;
  void AddScope(const Site& site, std::shared_ptr<const ThreadInfo> thread, int64_t begin_ns,
                int64_t end_ns, ArgumentList args, Around around = {});
  void Add(Heap& heap, SlowCall call) const;

  size_t count_;
  const Narrowing& narrowing_;
  Heap scopes_;
  Heap ops_;
  size_t recordings_ = 0;
  int64_t start_ns_ = 0;
  std::optional<size_t> first_summary_;
  // Calls share these, so that a thread's later name reaches them.
  PerTrack<std::shared_ptr<ThreadInfo>> threads_;
  std::unordered_map<uint32_t, std::shared_ptr<const ThreadInfo>> threads_by_os_id_;
  PerSite<bool> shown_sites_;
  PerTrack<std::vector<Open>> open_;
  std::unordered_map<uint64_t, Detached> detached_;
};

}  // namespace stint
