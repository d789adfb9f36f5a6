#include "trace/file/file_reader.h"

#include <fmt/core.h>

#include <optional>
#include <utility>

#include "trace/file/block_decoder.h"
#include "trace/file/block_reader.h"
#include "trace/model/stream.h"

namespace stint {
namespace {

RecordingInfo InfoFrom(const file::BlockHeader& first) {
  RecordingInfo info = first.info;
  if (first.part <= 1) return info;
  info.has_wrapped = true;
  info.note = fmt::format(
      "This starts at part {} of a rotated trace. The scopes of earlier parts count as dropped.",
      first.part);
  return info;
}

bool IsSameRecording(const RecordingInfo& a, const RecordingInfo& b) {
  return a.pid == b.pid && a.start_ns == b.start_ns && a.start_wall_ns == b.start_wall_ns &&
         a.half == b.half;
}

}  // namespace

// Keeps the blocks of one recording in order, and works out what the missing ones held.
class PartsReader::Replay {
 public:
  Replay(Sink& sink, const file::BlockHeader& first)
      : stream_(sink, InfoFrom(first), file::kMaxOpenScopes),
        decoder_(stream_),
        latest_(first),
        next_sequence_(first.part > 1 ? first.sequence : 0) {}

  // Throws MalformedData.
  void Add(const file::BlockHeader& header, ByteReader content, uint32_t version) {
    // A writer that ran out of space puts back its last provisional end, which may be out of date.
    if (header.sequence < next_sequence_ && header.is_last && header.tally.cut_short != 0) return;
    if (!IsSameRecording(header.info, latest_.info) || header.sequence < next_sequence_) {
      throw MalformedData("a block is out of place");
    }
    if (header.sequence != next_sequence_) {
      NoteDamage();
      decoder_.NoteGap();
    }
    latest_ = header;
    const ByteReader ops(content.Bytes(content.Varint()));
    decoder_.Decode(ops, ByteReader(content.Rest()), version);
    next_sequence_ = header.sequence + 1;
    in_damage_ = false;
  }

  void NoteDamage() {
    if (!in_damage_) ++damaged_parts_;
    in_damage_ = true;
  }

  // Whether the file should have nothing after the latest block.
  bool is_at_file_end() const { return latest_.is_last && latest_.info.half != Half::kStatistics; }

  Tally Finish() {
    Ending ending;
    ending.tally = latest_.tally;
    // This wraps below zero for scopes that were begun again after a gap, and so were lost twice.
    ending.tally.dropped += latest_.scopes - decoder_.scopes();
    ending.tally.damaged_parts += damaged_parts_;
    ending.tally.unknown_records += decoder_.unknown_records();
    if (!latest_.is_last) ending.tally.cut_short = 1;
    ending.outcome_of_open = Outcome::kLost;  // A whole file ends every scope itself.
    return stream_.Finish(ending);
  }

 private:
  Stream stream_;
  BlockDecoder decoder_;
  file::BlockHeader latest_;
  uint64_t next_sequence_;
  uint64_t damaged_parts_ = 0;
  bool in_damage_ = false;
};

PartsReader::PartsReader(Sink& sink) : sink_(sink) {}
PartsReader::~PartsReader() = default;

void PartsReader::Read(ByteInput& input, const std::string& name, bool is_followed) {
  BlockReader blocks(input, name);
  while (const std::optional<std::string_view> block = blocks.Next()) {
    try {
      ByteReader content(*block);
      const file::BlockHeader header = file::GetBlockHeader(content, blocks.version());
      if (!info_ || (info_->half == Half::kStatistics && header.info.half == Half::kEvents)) {
        BeginHalf(header);
      }
      if (!replay_) continue;
      if (blocks.skipped()) replay_->NoteDamage();
      if (!header.ends_part || !is_followed) replay_->Add(header, content, blocks.version());
    } catch (const MalformedData&) {
      if (replay_) replay_->NoteDamage();
    }
  }
  if (!info_) throw Failure(fmt::format("{} is cut or damaged, and has no whole block", name));
  if (blocks.skipped() && replay_ && replay_->is_at_file_end()) replay_->NoteDamage();
}

void PartsReader::BeginHalf(const file::BlockHeader& first) {
  if (!info_ && first.info.half == Half::kEvents) ReplayLostHalf(first.info, Half::kStatistics);
  EndHalf();
  info_ = first.info;
  if (sink_.Reads(first.info.half)) replay_ = std::make_unique<Replay>(sink_, first);
}

void PartsReader::EndHalf() {
  if (replay_) tally_ = std::exchange(replay_, nullptr)->Finish();
}

// A half of which no block is left reads as empty, and cut short.
void PartsReader::ReplayLostHalf(const RecordingInfo& other_half, Half half) {
  file::BlockHeader empty;
  empty.info = other_half;
  empty.info.half = half;
  empty.tally.end_ns = other_half.start_ns;
  if (sink_.Reads(half)) tally_ = Replay(sink_, empty).Finish();
}

Tally PartsReader::Finish() {
  EndHalf();
  if (info_->half == Half::kStatistics) ReplayLostHalf(*info_, Half::kEvents);
  return tally_;
}

Tally ReadStintFile(ByteInput& input, const std::string& name, Sink& sink) {
  PartsReader reader(sink);
  reader.Read(input, name, /*is_followed=*/false);
  return reader.Finish();
}

std::optional<file::BlockHeader> PeekBlockHeader(ByteInput& input) {
  try {
    BlockReader blocks(input, "");
    ByteReader content(blocks.Next().value_or(""));
    return file::GetBlockHeader(content, blocks.version());
  } catch (const Failure&) {
    return std::nullopt;
  }
}

}  // namespace stint
