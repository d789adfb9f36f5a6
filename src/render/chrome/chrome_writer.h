#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/byte_io.h"
#include "base/os/stream_io.h"
#include "render/table/cell.h"
#include "render/timeline/calling_threads.h"
#include "render/timeline/stream_tracks.h"
#include "trace/model/sink.h"
#include "trace/model/stream.h"

namespace stint {

// Writes Chrome's JSON trace format as the events come. Throws Failure if given a summary.
class ChromeWriter final : public Sink {
 public:
  explicit ChromeWriter(ByteOutput& output, bool is_in_parts = false)
      : output_(output), part_(is_in_parts ? 1 : 0) {}
  // Writes parts of at most `max_part_bytes` that each open alone. Throws Failure if one event,
  // with the names of threads, does not fit.
  ChromeWriter(PartedOutput& output, uint64_t max_part_bytes)
      : output_(output), part_(1), split_(Split{&output, max_part_bytes}) {}
  // Continues `other`, just after a checkpoint, into another output.
  ChromeWriter(const ChromeWriter& other, ByteOutput& output);

  // For a recording in parts. Between the two, the output must move on to its next file.
  void EndPart(Stream& stream, const Ending& ending, ByteOutput& output);
  void BeginPart(const Stream& stream);
  size_t unwritten_bytes() const { return text_.size(); }

  void OnStart(const RecordingInfo& info) override;
  void OnThread(const Track& track) override;
  void OnThreadEnd(const Track& track) override;
  void OnEdges(const Track& track, Edges edges) override;
  void OnDetach(const Track& track, size_t position) override;
  void OnEnd(const ScopeEnd& end) override;
  void OnRecord(const Record& record) override;
  void OnCheckpoint(const Tally& tally) override;
  void OnFinish(const Tally& tally) override;

 private:
  // What an importer needs, beyond a scope's times, to put it back where it was on its thread.
  struct Standing {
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
    Standing StandingOf(Open scope, int64_t left_ns) {
      return {scope.tie, TieAt(left_ns), {}, false, scope.is_adopted ? adopter : ""};
    }

    std::string place;
    int64_t last_ns = std::numeric_limits<int64_t>::min();
    uint32_t tie = 0;
    Stack<Open> open;
    std::string adopter;  // Of the outermost scope.
  };

  struct Split {
    PartedOutput* output;
    uint64_t max_bytes;
    uint64_t footer_bytes = 0;
    uint64_t written_bytes = 0;
    std::map<std::string, std::string> names = {};  // The events that each part restates.
  };

  void Put(const ProcessInfo& process);
  void Put(const Track& track, const MemoryEvent& event);
  void Put(const Track& track, const FlowPoint& point);
  void Put(const CallRecord& call);
  void Put(const OpRecord& op);
  void Put(const GraphNodeRecord& node);
  void Put(const Point& point);

  void PutHeader();
  void PutName(std::string_view what, uint32_t pid, uint64_t tid, std::string_view name,
               const Cell& os_id = {});
  void NameThread(const ThreadInfo& thread);
  std::string PlaceOfCaller(uint32_t os_id);
  uint32_t PidOf(const ThreadInfo& thread) const {
    return thread.pid != 0 ? thread.pid : info_.pid;
  }

  void PutAsync(const ScopeEnd& end, const Standing& standing);
  // An event is Open(), any more fields, then Close(). Several that belong in one part share the
  // last one's Close().
  void Open(char phase, std::string_view name_fields, std::string_view place, int64_t time_ns);
  void PutDuration(int64_t ns);
  void PutStanding(const Standing& standing, std::optional<int64_t> until_ns);
  void PutDetails(const ScopeEnd& end);
  void Close() {
    text_.Append("}");
    EndEvent();
  }
  void EndEvent() {
    if (text_.size() >= flush_size_) Spill();
    whole_size_ = text_.size();
  }

  void FixOrigin(int64_t first_ns);
  void PutOrigin();
  std::string Microseconds(int64_t time_ns) const;
  std::string_view NameFields(const Site& site);
  std::string NameFields(const Site& site, std::string_view category);
  std::string Footer(const Tally& tally, bool has_more_parts) const;
  void Spill();
  void Flush();

  ByteOutput& output_;
  uint64_t part_;
  std::optional<Split> split_;
  ByteWriter text_;
  size_t whole_size_ = 0;  // Of the text before the event in hand.
  size_t flush_size_ = 0;

  RecordingInfo info_;
  Tally earlier_parts_;
  std::string own_place_;
  std::optional<int64_t> origin_ns_;
  uint64_t async_count_ = 0;
  PerTrack<TrackState> tracks_;
  std::unordered_map<uint64_t, Standing> detached_;  // By key.
  std::vector<std::string> name_fields_;             // By Site::index.
  std::string transient_fields_;

  std::vector<std::pair<std::string, int64_t>> last_values_;  // Of counters.
  StreamTracks stream_tracks_;
  CallingThreads callers_;
};

// The fields that put an event on a track.
std::string ChromePlace(uint32_t pid, uint64_t tid);

}  // namespace stint
