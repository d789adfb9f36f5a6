#include "trace/file/file_writer.h"

#include <algorithm>
#include <limits>

#include "trace/file/argument_codec.h"
#include "trace/model/record_fields.h"

namespace stint {

FileWriter::FileWriter(ByteOutput& output, bool is_in_parts) : blocks_(output) {
  header_.part = is_in_parts ? 1 : 0;
}

FileWriter::FileWriter(const FileWriter& other, ByteOutput& output)
    : blocks_(output), header_(other.header_), lost_scopes_(other.lost_scopes_) {}

void FileWriter::OnStart(const RecordingInfo& info) {
  if (header_.sequence == 0) {
    blocks_.WriteFileHeader();
  } else {
    header_ = {};  // The second half of a ring+summary recording has its own series of blocks.
    lost_scopes_ = 0;
  }
  header_.info = info;
  header_.tally.end_ns = info.start_ns;
  Flush();  // So that the file says whose it is, however early the process dies.
}

void FileWriter::EndPart(Stream& stream, const Ending& ending, ByteOutput& output) {
  stream.Checkpoint(ending.tally);
  header_.ends_part = true;
  Ending cut = ending;
  cut.tally.cut_short = 1;
  output.Write(stream.Rehearse(*this, cut));
  header_.ends_part = false;
}

void FileWriter::BeginPart(const Stream& /*stream*/) {
  ++header_.part;
  blocks_.WriteFileHeader();
  Flush();
}

void FileWriter::OnThread(const Track& track) {
  Select(track);
  block_.Text(track.thread.name);
  block_.EndRecord(file::kRename);
}

void FileWriter::OnThreadEnd(const Track& track) {
  Select(track);
  block_.EndRecord(file::kThreadEnd);
  is_introduced_[track.index] = false;
  current_ = nullptr;
}

void FileWriter::OnEdges(const Track& track, Edges edges) {
  NoteAdopter(track);
  header_.scopes += block_.PutEdges(edges);
}

bool FileWriter::TakeCalls(const Track& track, CallWalk& walk) {
  Select(track);
  NoteAdopter(track);
  const PackedCalls* const packed = FindPacked(walk);
  header_.scopes += packed != nullptr ? block_.PutCalls(*packed) : block_.PutCalls(walk);
  if (packed != nullptr) walk = packed->walk;
  return true;
}

const PackedCalls* FileWriter::FindPacked(const CallWalk& walk) const {
  if (packed_ahead_ == nullptr) return nullptr;
  const chunk::Records& rest = walk.rest();
  for (const PackedCalls& calls : *packed_ahead_) {
    if (calls.start == rest.next() && calls.walk.rest().next() <= rest.next() + rest.remaining() &&
        calls.first_ns >= walk.now_ns() && calls.codes_serial == site_codes().serial) {
      return &calls;
    }
  }
  return nullptr;
}

void FileWriter::NoteAdopter(const Track& track) {
  if (track.adopter == adopter_) return;
  block_.OptionalSite(adopter_ = track.adopter);
  block_.EndRecord(file::kAdopter);
}

void FileWriter::OnDetach(const Track& track, size_t position) {
  PutOpenScope(track, position);
  block_.Key(track.open[position].key);
  block_.MoveClock(track.now_ns);
  block_.EndRecord(file::kDetach);
}

void FileWriter::OnEnd(const ScopeEnd& end) {
  if (end.track != nullptr) {
    PutOpenScope(*end.track, end.position);
    block_.MoveClock(end.end_ns);
  } else {
    FlushIfFull();
    for (const auto& [key, value] : end.scope.late_args()) {
      block_.Count(end.scope.key);
      PutArgument(key, value);
      block_.EndRecord(file::kLateArgument);
    }
    block_.Key(end.scope.key);
    block_.ThreadTime(end.end_ns);
  }
  block_.Count(end.exact_outcome());
  block_.EndRecord(end.track != nullptr ? file::kEndAt : file::kDetachedEnd);
  if (end.exact_outcome() == Outcome::kLost) ++lost_scopes_;
}

void FileWriter::OnRecord(const Record& record) {
  record.track() != nullptr ? Select(*record.track()) : FlushIfFull();
  record.Visit([this](const auto& value) {
    VisitFields(block_, value);
    block_.EndRecord(file::KindOf(value));
  });
  if (const auto* const totals = record.As<PathTotals>()) header_.scopes += totals->stats.calls();
}

void FileWriter::OnCheckpoint(const Tally& tally) {
  const Tally before = header_.tally;
  SetTally(tally);
  const bool has_news =
      std::any_of(kTallyCounters.begin(), kTallyCounters.end(),
                  [&](auto counter) { return before.*counter != header_.tally.*counter; });
  if (has_news || block_.size() != 0) Flush();
}

void FileWriter::OnFinish(const Tally& tally) {
  SetTally(tally);
  header_.is_last = true;
  Flush();
}

void FileWriter::SetTally(const Tally& tally) {
  header_.tally = tally;
  header_.tally.dropped -= lost_scopes_;
}

void FileWriter::FlushIfFull() {
  if (IsBlockFull()) Flush();
}

void FileWriter::Switch(const Track& track) {
  FlushIfFull();
  if (track.index >= is_introduced_.size()) is_introduced_.resize(track.index + 1);
  const bool is_introduced = is_introduced_[track.index];
  is_introduced ? block_.Count(track.thread.id) : PutIntroduction(track);
  const bool has_events = track.now_ns != std::numeric_limits<int64_t>::min();
  block_.MoveClock(has_events ? track.now_ns : header_.info.start_ns);
  block_.EndRecord(is_introduced ? file::kSwitch : file::kThread);
  is_introduced_[track.index] = true;
  current_ = &track;
  adopter_ = nullptr;
}

// It restates the thread's open scopes, for a reader that has lost the blocks before.
void FileWriter::PutIntroduction(const Track& track) {
  block_.Count(track.thread.pid);
  block_.Count(track.thread.id);
  block_.Count(track.thread.os_id);
  block_.Text(track.thread.name);
  block_.Count(track.open.size());
  for (size_t i = 0; i < std::min(track.open.size(), file::kMaxRestatedScopes); ++i) {
    const Scope& scope = track.open[i];
    block_.OptionalSite(scope.site == &Stream::kUnknownSite ? nullptr : scope.site);
    block_.MoveClock(scope.begin_ns);
  }
}

void FileWriter::PutOpenScope(const Track& track, size_t position) {
  Select(track);
  const size_t newer = track.open.size() - 1 - position;
  const Scope& scope = track.open[position];
  if (scope.instant()) {
    block_.Count(newer);
    block_.EndRecord(file::kInstantMark);
  }
  for (const auto& [key, value] : scope.args()) {
    block_.Count(newer);
    PutArgument(key, value);
    block_.EndRecord(file::kArgument);
  }
  block_.Count(newer);
}

void FileWriter::PutArgument(std::string_view key, const ArgValue& value) {
  const detail::ArgData data = FromArgValue(value);
  block_.Text(key);
  block_.Count(data.type);
  data.type == detail::ArgType::kString ? block_.Text(data.text) : block_.Signed(data.bits);
}

void FileWriter::Flush() {
  ByteWriter header;
  file::Put(header, header_);
  header.Varint(block_.ops().size());
  blocks_.WriteBlock(header.view(), block_.ops(), block_.times(), is_hurried_);

  ++header_.sequence;
  block_.StartNextBlock(/*keeps_sites=*/is_hurried_);
  current_ = nullptr;
  is_introduced_.clear();
}

}  // namespace stint
