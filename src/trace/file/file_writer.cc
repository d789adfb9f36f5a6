#include "trace/file/file_writer.h"

#include <algorithm>
#include <limits>

#include "base/arithmetic.h"
#include "trace/file/argument_codec.h"

namespace stint {

FileWriter::FileWriter(ByteOutput& output, bool is_in_parts) : blocks_(output) {
  header_.part = is_in_parts ? 1 : 0;
}

FileWriter::FileWriter(const FileWriter& other, ByteOutput& output)
    : blocks_(output), header_(other.header_), lost_scopes_(other.lost_scopes_) {}

void FileWriter::OnStart(const RecordingInfo& info) {
  header_.info = info;
  header_.tally.end_ns = info.start_ns;
  blocks_.WriteFileHeader();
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

void FileWriter::OnProcess(const ProcessInfo& process) {
  FlushIfFull();
  ops_.Varint(file::kProcess);
  ops_.Varint(process.pid);
  ops_.String(process.name);
}

void FileWriter::OnThread(const Track& track) {
  Select(track);
  ops_.Varint(file::kRename);
  ops_.String(track.thread.name);
}

void FileWriter::OnThreadEnd(const Track& track) {
  Select(track);
  ops_.Varint(file::kThreadEnd);
  is_introduced_[track.index] = false;
  current_ = nullptr;
}

void FileWriter::PutOffset(int64_t time_ns) {
  times_.Signed(WrappingSubtract(time_ns, clock_ns_));
  clock_ns_ = time_ns;
}

void FileWriter::OnEdges(const Track& track, Edges edges) {
  if (track.adopter != adopter_) PutAdopter(track);
  for (const Edge* edge = PutEdges(edges.begin(), edges.end(), nullptr); edge != edges.end();) {
    const uint32_t number = Define(*edge->site);
    edge = PutEdges(edge, edges.end(), &number);
  }
}

// Stops at a begin whose site the block has yet to define, unless `first_number` is its number. It
// works on locals, since a store of a byte could change any member for all that the compiler knows.
const Edge* FileWriter::PutEdges(const Edge* edge, const Edge* end, const uint32_t* first_number) {
  const size_t room = static_cast<size_t>(end - edge) * 2 * kMaxVarintBytes;
  char* op = ops_.Reserve(room);
  char* time = times_.Reserve(room);
  const uint32_t* const numbers = site_numbers_.data();
  const size_t number_count = site_numbers_.size();
  int64_t clock_ns = clock_ns_;
  uint64_t begins = 0;
  const auto put = [&](uint64_t code, int64_t time_ns) __attribute__((always_inline)) {
    op = PutVarint(op, code);
    time = PutVarint(time, static_cast<uint64_t>(WrappingSubtract(time_ns, clock_ns)));
    clock_ns = time_ns;
  };
  const auto put_begin = [&](uint32_t number) __attribute__((always_inline)) {
    const int64_t time_ns = edge->time_ns;
    ++begins;
    if (edge->kind == Edge::kBegin) return put(file::kFirstBegin + number, time_ns);
    const int64_t duration_ns = edge->duration_ns;
    put(file::kFirstBegin + number, WrappingSubtract(time_ns, duration_ns));
    put(file::kEnd, time_ns);
  };
  if (first_number != nullptr) {
    put_begin(*first_number);
    ++edge;
  }
  for (; edge != end; ++edge) {
    if (edge->kind == Edge::kEnd) {
      put(file::kEnd, edge->time_ns);
      continue;
    }
    const uint32_t index = edge->site->index;
    if (STINT_UNLIKELY(index >= number_count || numbers[index] == 0)) break;
    put_begin(numbers[index] - 1);
  }
  ops_.Commit(op);
  times_.Commit(time);
  clock_ns_ = clock_ns;
  header_.scopes += begins;
  return edge;
}

void FileWriter::OnEnd(const Track& track, size_t position, int64_t end_ns, Outcome outcome) {
  Select(track);
  PutDetails(track, position);
  ops_.Varint(file::kEndAt);
  ops_.Varint(track.open.size() - 1 - position);
  ops_.Varint(static_cast<uint64_t>(outcome));
  PutOffset(end_ns);
  if (outcome == Outcome::kLost) ++lost_scopes_;
}

void FileWriter::OnDetach(const Track& track, size_t position) {
  Select(track);
  PutDetails(track, position);
  ops_.Varint(file::kDetach);
  ops_.Varint(track.open.size() - 1 - position);
  PutKey(track.open[position].key);
  PutOffset(track.now_ns);
}

void FileWriter::OnDetachedEnd(const Scope& scope, const ThreadInfo& /*origin*/, int64_t end_ns,
                               Outcome outcome) {
  FlushIfFull();
  ops_.Varint(file::kDetachedEnd);
  PutKey(scope.key);
  ops_.Varint(static_cast<uint64_t>(outcome));
  times_.Signed(WrappingSubtract(end_ns, clock_ns_));
  if (outcome == Outcome::kLost) ++lost_scopes_;
}

void FileWriter::OnMemory(const Track& track, const MemoryEvent& event) {
  Select(track);
  ops_.Varint(file::kMemory);
  ops_.String(event.place);
  ops_.Varint(static_cast<uint64_t>(event.type));
  ops_.Varint(event.address);
  ops_.Varint(static_cast<uint64_t>(event.bytes));
  ops_.Signed(event.current_bytes);
  ops_.Varint(static_cast<uint64_t>(event.peak_bytes));
  times_.Signed(WrappingSubtract(event.time_ns, clock_ns_));
}

void FileWriter::OnFlow(const Track& track, const FlowPoint& point) {
  Select(track);
  const uint32_t site = NumberOf(*point.site);
  ops_.Varint(file::kFlow);
  ops_.Varint(site);
  ops_.Varint(point.id);
  ops_.Varint(point.phase);
  times_.Signed(WrappingSubtract(point.time_ns, clock_ns_));
}

void FileWriter::OnPathTotals(const Track& track, const CallPath& path, const CallStats& stats) {
  Select(track);
  std::vector<uint64_t> links;
  links.reserve(path.size());
  for (const PathLink& link : path) {
    links.push_back(uint64_t{NumberOf(*link.site)} * 2 + (link.adopts ? 1 : 0));
  }
  ops_.Varint(file::kPathTotals);
  ops_.Varint(links.size());
  for (const uint64_t link : links) ops_.Varint(link);
  file::Put(ops_, stats);
  header_.scopes += stats.calls();
}

void FileWriter::OnShapeTotals(std::string_view op_type, std::string_view shapes,
                               const CallStats& stats) {
  FlushIfFull();
  ops_.Varint(file::kShapeTotals);
  ops_.String(op_type);
  ops_.String(shapes);
  file::Put(ops_, stats);
}

void FileWriter::OnMemoryTotals(std::string_view place, const MemoryTotals& totals) {
  FlushIfFull();
  ops_.Varint(file::kMemoryTotals);
  ops_.String(place);
  file::Put(ops_, totals);
}

void FileWriter::OnCheckpoint(const Tally& tally) {
  const Tally before = header_.tally;
  SetTally(tally);
  const bool has_news =
      std::any_of(kTallyCounters.begin(), kTallyCounters.end(),
                  [&](auto counter) { return before.*counter != header_.tally.*counter; });
  if (has_news || ops_.size() != 0) Flush();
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
  if (is_introduced_[track.index]) {
    ops_.Varint(file::kSwitch);
    ops_.Varint(track.thread.id);
  } else {
    Introduce(track);
  }
  current_ = &track;
  adopter_ = nullptr;
  const bool has_events = track.now_ns != std::numeric_limits<int64_t>::min();
  PutOffset(has_events ? track.now_ns : header_.info.start_ns);
}

// Restates the thread's open scopes, for a reader that has lost the blocks before.
void FileWriter::Introduce(const Track& track) {
  is_introduced_[track.index] = true;
  std::vector<uint32_t> numbers(std::min(track.open.size(), file::kMaxRestatedScopes));
  for (size_t i = 0; i < numbers.size(); ++i) numbers[i] = NumberOf(*track.open[i].site);

  ops_.Varint(track.thread.pid == 0 ? file::kThread : file::kThreadOfProcess);
  if (track.thread.pid != 0) ops_.Varint(track.thread.pid);
  ops_.Varint(track.thread.id);
  ops_.Varint(track.thread.os_id);
  ops_.String(track.thread.name);
  ops_.Varint(track.open.size());
  for (size_t i = 0; i < numbers.size(); ++i) {
    const bool is_known = track.open[i].site != &Stream::kUnknownSite;
    ops_.Varint(is_known ? numbers[i] + 1 : 0);
    PutOffset(track.open[i].begin_ns);
  }
}

uint32_t FileWriter::Define(const Site& site) {
  ops_.Varint(file::kSite);
  ops_.Varint(site.kind());
  ops_.String(site.name);
  defined_sites_.push_back(site.index);
  const auto count = static_cast<uint32_t>(defined_sites_.size());
  if (site.index != Site::kTransient) {
    if (site.index >= site_numbers_.size()) site_numbers_.resize(site.index + 1);
    site_numbers_[site.index] = count;
  }
  return count - 1;
}

void FileWriter::PutAdopter(const Track& track) {
  adopter_ = track.adopter;
  const uint64_t number = OptionalNumberOf(adopter_);
  ops_.Varint(file::kAdopter);
  ops_.Varint(number);
}

void FileWriter::PutDetails(const Track& track, size_t position) {
  const Details* const details = track.open[position].details;
  if (details == nullptr) return;
  const size_t newer = track.open.size() - 1 - position;
  if (details->instant) {
    ops_.Varint(file::kInstantMark);
    ops_.Varint(newer);
  }
  for (const auto& [key, value] : details->args) {
    const detail::ArgData data = FromArgValue(value);
    ops_.Varint(file::kArgument);
    ops_.Varint(newer);
    ops_.String(key);
    ops_.Varint(static_cast<uint64_t>(data.type));
    if (data.type == detail::ArgType::kString) {
      ops_.String(data.text);
    } else {
      ops_.Signed(static_cast<int64_t>(data.bits));
    }
  }
}

void FileWriter::PutKey(uint64_t key) {
  ops_.Signed(static_cast<int64_t>(key - last_key_));
  last_key_ = key;
}

void FileWriter::Flush() {
  ByteWriter header;
  file::Put(header, header_);
  header.Varint(ops_.size());
  blocks_.WriteBlock(header.view(), ops_.view(), times_.view());

  ++header_.sequence;
  ops_.Clear();
  times_.Clear();
  current_ = nullptr;
  clock_ns_ = 0;
  last_key_ = 0;
  device_clock_ns_ = 0;
  last_correlation_ = 0;
  is_introduced_.clear();
  for (const uint32_t index : defined_sites_) {
    if (index != Site::kTransient) site_numbers_[index] = 0;
  }
  defined_sites_.clear();
}

}  // namespace stint
