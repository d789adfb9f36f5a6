#include "trace/chunk/chunk_recording.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "trace/chunk/chunk_decoder.h"

namespace stint {

void ChunkRecording::AddChunk(size_t lane, uint64_t position, std::string_view records,
                              const Hold& hold) {
  if (lane != kDeviceLane) return pieces_.push_back({lane, position, position, records, hold});
  // Records that are replayed when they came find the same history as they would have live.
  for (uint64_t turn = position; !records.empty();) {
    const std::string_view together = TakeDeviceTurn(records, turn);
    pieces_.push_back({lane, position, turn, together, hold});
    position += together.size();
  }
}

void ChunkRecording::AddCopy(size_t lane, uint64_t position, std::string records) {
  const auto copy = std::make_shared<const std::string>(std::move(records));
  AddChunk(lane, position, *copy, copy);
}

void ChunkRecording::Sort() {
  std::sort(pieces_.begin(), pieces_.end(), [](const Piece& a, const Piece& b) {
    return std::tie(a.turn, a.position) < std::tie(b.turn, b.position);
  });
}

void ChunkRecording::UseCopyOfNames(std::string entries) {
  const auto copy = std::make_shared<const std::string>(std::move(entries));
  names = NameEntries(*copy);
  holds.push_back(copy);
}

void ChunkRecording::Replay(Sink& sink) const {
  ClockMap own_clock = clock;
  Stream stream(sink, info, max_detached);
  ChunkDecoder decoder(names, own_clock, stream);
  decoder.MarkCulprit(culprit);
  struct : Sink {
  } nowhere;
  Stream before(nowhere, info, 0);
  ChunkDecoder earlier(names, own_clock, before);
  for (const auto& [lane, records] : lead_ins) earlier.Decode(lane, 1, records);
  if (is_excerpt) decoder.GoOnFrom(earlier);
  for (const Piece& piece : pieces_) {
    if (piece.lane == kDeviceLane) {
      decoder.DecodeDevice(piece.records);
    } else {
      decoder.Decode(piece.lane, piece.position, piece.records);
    }
    if (is_read_once) piece.hold = nullptr;
  }
  for (const size_t lane : cut_lanes) decoder.LoseOpenScopes(lane);
  Ending whole_ending = ending;
  decoder.AddOverwritten(whole_ending, info.start_ns);
  stream.Finish(whole_ending);
}

}  // namespace stint
