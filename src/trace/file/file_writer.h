#pragma once

#include <cstdint>
#include <vector>

#include "base/byte_io.h"
#include "trace/file/block_writer.h"
#include "trace/file/file_format.h"
#include "trace/model/sink.h"
#include "trace/model/stream.h"

namespace stint {

// Writes the .stint format.
class FileWriter final : public Sink {
 public:
  explicit FileWriter(ByteOutput& output, bool is_in_parts = false);
  // Continues `other`, just after a checkpoint, into another output.
  FileWriter(const FileWriter& other, ByteOutput& output);

  // For a recording in parts. Between the two, the output must move on to its next file.
  void EndPart(Stream& stream, const Ending& ending, ByteOutput& output);
  void BeginPart(const Stream& stream);
  size_t unwritten_bytes() const { return ops_.size() + times_.size(); }  // Not yet compressed.

  void OnStart(const RecordingInfo& info) override;
  void OnProcess(const ProcessInfo& process) override;
  void OnThread(const Track& track) override;
  void OnThreadEnd(const Track& track) override;
  void BeforeEdges(const Track& track) override { Select(track); }
  void OnEdges(const Track& track, Edges edges) override;
  void OnEnd(const Track& track, size_t position, int64_t end_ns, Outcome outcome) override;
  void OnDetach(const Track& track, size_t position) override;
  void OnDetachedEnd(const Scope& scope, const ThreadInfo& origin, int64_t end_ns,
                     Outcome outcome) override;
  void OnMemory(const Track& track, const MemoryEvent& event) override;
  void OnFlow(const Track& track, const FlowPoint& point) override;
  void OnPathTotals(const Track& track, const CallPath& path, const CallStats& stats) override;
  void OnShapeTotals(std::string_view op_type, std::string_view shapes,
                     const CallStats& stats) override;
  void OnMemoryTotals(std::string_view place, const MemoryTotals& totals) override;
  void OnDeviceCall(const CallRecord& call) override;
  void OnDeviceOp(const OpRecord& op) override;
  void OnGraphNode(const GraphNodeRecord& node) override;
  void OnPoint(const Point& point) override;
  void OnCounter(std::string_view name, int64_t value) override;
  void OnMetric(const MetricData& data) override;
  void OnOpTotals(const OpGroup& group, const OpTotals& totals) override;
  void OnDeviceTotals(const DeviceStats& totals) override;
  void OnCheckpoint(const Tally& tally) override;
  void OnFinish(const Tally& tally) override;

 private:
  static constexpr size_t kTargetBlockBytes = size_t{256} << 10;

  // Makes sure that the block has room, and that the ops to follow are about this thread.
  void Select(const Track& track) {
    if (__builtin_expect(&track != current_ || IsBlockFull(), 0)) Switch(track);
  }
  bool IsBlockFull() const { return unwritten_bytes() >= kTargetBlockBytes; }
  void FlushIfFull();
  void Switch(const Track& track);
  void Introduce(const Track& track);

  // The site's number in this block. It writes the op that defines it if need be.
  uint32_t NumberOf(const Site& site) {
    if (site.index < site_numbers_.size() && site_numbers_[site.index] != 0) {
      return site_numbers_[site.index] - 1;
    }
    return Define(site);
  }
  uint64_t OptionalNumberOf(const Site* site);  // 0 for null, or else the number plus 1.
  uint32_t Define(const Site& site);

  const Edge* PutEdges(const Edge* edge, const Edge* end, const uint32_t* first_number);
  void PutOffset(int64_t time_ns);
  void PutAdopter(const Track& track);
  void PutDetails(const Track& track, size_t position);
  void PutKey(uint64_t key);
  void PutDeviceTime(int64_t time_ns);
  void PutCorrelation(uint64_t correlation);
  void SetTally(const Tally& tally);
  void Flush();

  BlockWriter blocks_;
  file::BlockHeader header_;
  uint64_t lost_scopes_ = 0;

  // The block being built.
  ByteWriter ops_;
  ByteWriter times_;
  const Track* current_ = nullptr;
  const Site* adopter_ = nullptr;
  int64_t clock_ns_ = 0;
  uint64_t last_key_ = 0;
  int64_t device_clock_ns_ = 0;
  uint64_t last_correlation_ = 0;
  std::vector<bool> is_introduced_;     // By Track::index.
  std::vector<uint32_t> site_numbers_;  // By Site::index: the number plus 1, or 0.
  std::vector<uint32_t> defined_sites_;
};

}  // namespace stint
