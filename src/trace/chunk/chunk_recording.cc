#include "trace/chunk/chunk_recording.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace stint {
namespace {

class Nowhere final : public Sink {};

}  // namespace

void ChunkRecording::AddChunk(size_t lane, uint64_t position, std::string_view records,
                              const Hold& hold) {
  if (lane != chunk::kDeviceLane)
    return pieces_.push_back({lane, position, position, records, hold});
  // Records that are replayed when they came find the same history as they would have live.
  for (uint64_t turn = position; !records.empty();) {
    const std::string_view together = chunk::TakeDeviceTurn(records, turn);
    pieces_.push_back({lane, position, turn, together, hold});
    position += together.size();
  }
}

void ChunkRecording::AddCopy(size_t lane, uint64_t position, std::string records) {
  const auto copy = std::make_shared<const std::string>(std::move(records));
  copied_bytes_ += copy->size();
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

Handover ChunkRecording::HandOver() const {
  Nowhere nowhere;
  Handover at_end;
  Play(nowhere, &at_end);
  return at_end;
}

// The streams are on the heap, since this may run on a host's thread with a small stack.
void ChunkRecording::Play(Sink& sink, Handover* at_end) const {
  ClockMap own_clock = clock;
  RecordingInfo own_info = info;
  own_info.has_wrapped |= gaps.size() > gaps.count(chunk::kDeviceLane);
  const auto stream = std::make_unique<Stream>(sink, own_info, max_detached);
  if (at_end != nullptr) stream->KeepInherited();
  ChunkDecoder decoder(names, own_clock, *stream);
  decoder.MarkCulprit(culprit);
  decoder.SetGaps(gaps);
  if (handover) decoder.TakeOver(*handover);
  Ending whole_ending = ending;
  whole_ending.surely_open = decoder.TakeOpenDetached(open_detached);
  if (is_excerpt) {
    Nowhere nowhere;
    const auto before = std::make_unique<Stream>(nowhere, info, 0);
    ChunkDecoder earlier(names, own_clock, *before);
    for (const auto& [lane, records] : lead_ins) earlier.Decode(lane, 1, records);
    decoder.GoOnFrom(earlier);
  }
  for (const Piece& piece : pieces_) {
    decoder.Decode(piece.lane, piece.position, piece.records);
    if (is_read_once && at_end == nullptr) piece.hold = nullptr;
  }
  for (const size_t lane : cut_lanes) decoder.LoseOpenScopes(lane);
  decoder.AddMissed(whole_ending, info.start_ns);
  if (at_end != nullptr) *at_end = decoder.HandOver(whole_ending);
  stream->Finish(whole_ending);
}

}  // namespace stint
