#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <variant>
#include <vector>

#include "analysis/requests/request_joiner.h"
#include "render/chrome/chrome_file.h"
#include "render/timeline/calling_threads.h"
#include "render/timeline/stream_tracks.h"
#include "trace/model/per_site.h"
#include "trace/model/sink.h"
#include "trace/model/stream.h"

namespace stint {

// Writes Chrome's JSON trace format as the events come. Throws Failure if given a summary.
class ChromeWriter final : public Sink {
 public:
  explicit ChromeWriter(ByteOutput& output, bool is_in_parts = false)
      : file_(output, is_in_parts) {}
  // Writes parts of at most `max_part_bytes` that each open alone. Throws Failure if one event,
  // with the names of threads, does not fit.
  ChromeWriter(PartedOutput& output, uint64_t max_part_bytes) : file_(output, max_part_bytes) {}
  // Continues `other`, just after a checkpoint, into another output.
  ChromeWriter(const ChromeWriter& other, ByteOutput& output);

  // For a recording in parts. Between the two, the output must move on to its next file.
  void EndPart(Stream& stream, const Ending& ending, ByteOutput& output);
  void BeginPart(const Stream& stream);
  size_t unwritten_bytes() const { return file_.unwritten_bytes(); }

  void OnStart(const RecordingInfo& info) override;
  void OnThread(const Track& track) override;
  void OnThreadEnd(const Track& track) override;
  void OnEdges(const Track& track, Edges edges) override;
  void OnDetach(const Track& track, size_t position) override;
  void OnEnd(const ScopeEnd& end) override;
  void OnRecord(const Record& record) override;
  void OnCheckpoint(const Tally& tally) override { file_.Checkpoint(tally); }
  void OnFinish(const Tally& tally) override;

 private:
  // What an importer needs, beyond a scope's times, to put it back where it was on its thread.
  struct Placement {
    // How many of the thread's begins and ends came before its own in the same nanosecond.
    uint32_t begin_tie = 0;
    uint32_t end_tie = 0;
    std::optional<int64_t> left_ns = {};  // When it left the thread, if not at its end.
    bool is_detached = false;
    std::string adopter = {};
  };

  struct TrackState {
    struct Open {
      uint32_t tie;
      bool is_adopted;
    };

    uint32_t TieAt(int64_t time_ns) {
      return tie = std::exchange(last_ns, time_ns) == time_ns ? tie + 1 : 0;
    }
    Placement PlacementOf(Open scope, int64_t left_ns) {
      return {scope.tie, TieAt(left_ns), {}, false, scope.is_adopted ? adopter : ""};
    }

    std::string place;
    int64_t last_ns = std::numeric_limits<int64_t>::min();
    uint32_t tie = 0;
    Stack<Open> open;
    std::string adopter;  // Of the outermost scope.
  };

  static constexpr size_t kMaxArrowsHeld = 16384;

  void PutScope(const ScopeEnd& end);
  void Put(const ProcessInfo& process);
  void Put(const Track& track, const MemoryEvent& event);
  void Put(const Track& track, const FlowPoint& point);
  void Put(const CallRecord& call);
  void Put(const OpRecord& op);
  void Put(const GraphNodeRecord& node);
  void Put(const Point& point);

  void NameThread(const ThreadInfo& thread);
  std::string PlaceOfCaller(uint32_t os_id);
  uint32_t PidOf(const ThreadInfo& thread) const {
    return thread.pid != 0 ? thread.pid : file_.info().pid;
  }

  void PutAsync(const ScopeEnd& end, const Placement& placement);
  void PutArrowsOfRequests();
  void PutPlacement(const Placement& placement, std::optional<int64_t> until_ns);
  void PutDetails(const ScopeEnd& end);
  std::string_view NameFields(const Site& site);
  std::string NameFields(const Site& site, std::string_view category);

  ChromeFile file_;
  std::string own_place_;
  uint64_t async_count_ = 0;
  PerTrack<TrackState> tracks_;
  std::unordered_map<uint64_t, Placement> detached_;  // By key.
  RequestJoiner<std::monostate> requests_{kMaxArrowsHeld};
  TextPerSite name_fields_;

  std::vector<std::pair<std::string, int64_t>> last_values_;  // Of counters.
  StreamTracks stream_tracks_;
  CallingThreads callers_;
};

}  // namespace stint
