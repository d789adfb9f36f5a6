#pragma once

#include <cstdint>
#include <vector>

#include "trace/file/block_encoder.h"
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
  size_t unwritten_bytes() const { return block_.size(); }  // Not yet compressed.

  // For a log that other threads pack ahead. It gives what they have made of the records that come
  // next, or null. While it is hurried, sites keep their numbers and blocks are not compressed.
  void SetPackedAhead(const std::vector<PackedCalls>* stretches) { packed_ahead_ = stretches; }
  void SetHurried(bool is_hurried) { is_hurried_ = is_hurried; }
  const SiteCodes& site_codes() const { return block_.site_codes(); }

  bool Reads(Half /*half*/) const override { return true; }
  void OnStart(const RecordingInfo& info) override;
  void OnThread(const Track& track) override;
  void OnThreadEnd(const Track& track) override;
  void BeforeEdges(const Track& track) override { Select(track); }
  void OnEdges(const Track& track, Edges edges) override;
  bool TakeCalls(const Track& track, CallWalk& walk) override;
  void OnDetach(const Track& track, size_t position) override;
  void OnEnd(const ScopeEnd& end) override;
  void OnRecord(const Record& record) override;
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
  void NoteAdopter(const Track& track);
  const PackedCalls* FindPacked(const CallWalk& walk) const;
  void PutArgument(std::string_view key, const ArgValue& value);
  void PutIntroduction(const Track& track);
  // Writes the scope's details, and then the first field of a record about it.
  void PutOpenScope(const Track& track, size_t position);
  void SetTally(const Tally& tally);
  void Flush();

  BlockWriter blocks_;
  file::BlockHeader header_;
  uint64_t lost_scopes_ = 0;

  BlockEncoder block_;
  const Track* current_ = nullptr;
  const Site* adopter_ = nullptr;
  const std::vector<PackedCalls>* packed_ahead_ = nullptr;
  bool is_hurried_ = false;
  std::vector<bool> is_introduced_;  // In this block, by Track::index.
};

}  // namespace stint
