#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/clock_map.h"
#include "base/name_table.h"
#include "trace/chunk/chunk_decoder.h"
#include "trace/model/sink.h"
#include "trace/model/stream.h"

namespace stint {

// A recording as a recorder held it at one moment: for each lane, an unbroken run of chunks.
class ChunkRecording final : public Source {
 public:
  // Whatever keeps some bytes readable.
  using Hold = std::shared_ptr<const void>;

  // In the order to replay them, or in any with a call to Sort() after the last.
  void AddChunk(size_t lane, uint64_t position, std::string_view records, const Hold& hold);
  void AddCopy(size_t lane, uint64_t position, std::string records);
  void Sort();
  size_t copied_bytes() const { return copied_bytes_; }
  void UseCopyOfNames(std::string entries);

  void Replay(Sink& sink) const override { Play(sink, nullptr); }
  // How its lanes stand at its end. This does not count as its one reading.
  Handover HandOver() const;

  RecordingInfo info;
  ClockMap clock{nullptr};
  NameEntries names;
  Ending ending;
  size_t max_detached = 0;
  std::shared_ptr<const Handover> handover;  // From the recording before it in its log, or null.
  Gaps gaps;
  std::string open_detached;      // A chunk::RestatedDetach for each, from before its end.
  std::vector<size_t> cut_lanes;  // Their newest records are missing.
  uint64_t culprit = 0;           // The token of a scope to mark, or 0.
  bool is_read_once = false;      // Each chunk's hold then goes as soon as it has been replayed.
  // An excerpt starts in the middle of lanes' chunks, whose first parts only say how each lane
  // stood.
  bool is_excerpt = false;
  std::vector<std::pair<size_t, std::string>> lead_ins;
  std::vector<Hold> holds;  // They outlast the chunks' own.

 private:
  struct Piece {
    size_t lane;
    uint64_t position;
    uint64_t turn;  // Its position, or for device records that of the lanes when they came.
    std::string_view records;
    mutable Hold hold;
  };

  void Play(Sink& sink, Handover* at_end) const;

  std::vector<Piece> pieces_;
  size_t copied_bytes_ = 0;
};

}  // namespace stint
