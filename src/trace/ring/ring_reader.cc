#include "trace/ring/ring_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <queue>
#include <utility>
#include <vector>

#include "base/clock.h"
#include "base/error.h"
#include "base/os/mapping.h"
#include "base/text/text.h"
#include "trace/chunk/chunk_check.h"
#include "trace/chunk/chunk_layout.h"
#include "trace/chunk/chunk_recording.h"
#include "trace/file/file_format.h"
#include "trace/ring/ring_layout.h"

namespace stint {
namespace {

// A running writer may go round a small ring before its newest chunks are copied.
constexpr int kMaxRingAttempts = 100;

bool IsPossible(const ring::Shape& shape) {
  return shape.lanes - 1 <= file::kMaxLiveThreads && shape.chunks <= uint64_t{1} << 24 &&
         shape.chunk_bytes >= chunk::kMinChunkBytes && shape.chunk_bytes <= uint64_t{1} << 20 &&
         shape.name_bytes >= 4096 && shape.name_bytes <= uint64_t{1} << 30;
}

Failure CutOff(const std::string& name) {
  return Failure(fmt::format("{} is cut off before its first event", name));
}

Failure DamagedHeader(const std::string& name) {
  return Failure(fmt::format("{} is a ring file whose header is damaged", name));
}

const ring::Front& CheckFront(std::string_view image, const std::string& name) {
  if (image.size() < sizeof(ring::Header)) throw CutOff(name);
  const auto& header = *reinterpret_cast<const ring::Header*>(image.data());
  if (header.version > ring::kVersion && header.version_complement == ~header.version) {
    throw Failure(fmt::format(
        "{} is a ring file of version {}, and this Stint reads up to version {}: use a newer Stint",
        name, header.version, ring::kVersion));
  }
  if (header.checksum != header.Checksum() || !IsPossible(header.shape)) throw DamagedHeader(name);
  if (image.size() < sizeof(ring::Front)) throw CutOff(name);
  return *reinterpret_cast<const ring::Front*>(image.data());
}

// The parts that we know, each of which has room for what the header says. Only the chunks may be
// cut short.
struct Parts {
  using Directory = ring::Directory;

  Parts(const ring::Front& front, size_t file_bytes, const std::string& name) {
    const ring::Shape& shape = front.header.shape;
    const Directory directory =
        front.header.version == 1 ? ring::Layout(shape, 1).ToDirectory(shape) : front.directory;
    if (directory.checksum != directory.Checksum()) throw DamagedHeader(name);
    for (const Directory::Entry& entry : directory.entries) {
      if (entry.kind < Directory::kKindsEnd) by_kind[entry.kind] = entry;
      unknown += entry.kind < Directory::kKindsEnd ? 0 : 1;
    }
    const auto check = [&](Directory::Kind kind, uint64_t items, uint64_t item_bytes) {
      const auto& [own_kind, stride, region] = by_kind[kind];
      constexpr uint64_t kLargestFile = uint64_t{1} << 48;
      if (own_kind != kind || stride < item_bytes || items * stride > region.size ||
          (region.offset | (items == 0 ? 0 : stride)) % 8 != 0 ||
          std::max(region.offset, region.size) > kLargestFile) {
        throw DamagedHeader(name);
      }
      if ((kind == Directory::kChunks ? region.offset : region.end()) > file_bytes)
        throw CutOff(name);
    };
    check(Directory::kLanes, shape.lanes, sizeof(ring::LaneEntry));
    check(Directory::kChunkTable, shape.chunks, sizeof(ring::ChunkEntry));
    check(Directory::kNames, 0, 0);
    check(Directory::kChunks, shape.chunks, shape.chunk_bytes);
    if (Has(Directory::kChecks)) check(Directory::kChecks, shape.chunks, sizeof(ring::ChunkCheck));
    if (Has(Directory::kDetached)) check(Directory::kDetached, 1, sizeof(ring::DetachedEntry));
    if (Has(Directory::kDetachedSlots)) check(Directory::kDetachedSlots, 1, sizeof(uint64_t));
  }

  bool Has(Directory::Kind kind) const { return by_kind[kind].region.size != 0; }
  uint64_t OffsetOf(Directory::Kind kind, size_t item) const {
    return by_kind[kind].region.offset + item * by_kind[kind].stride;
  }

  std::array<Directory::Entry, Directory::kKindsEnd> by_kind{};
  uint64_t unknown = 0;
};

template <size_t kSize>
std::string TextOf(const std::array<char, kSize>& field) {
  return ToValidUtf8({field.data(), strnlen(field.data(), kSize)});
}

// The writer never waits for a reader, so whatever is copied is checked afterwards for a change.
class RingReader {
 public:
  RingReader(std::string_view image, const std::string& name, bool is_locked)
      : image_(image),
        name_(name),
        front_(CheckFront(image, name)),
        shape_(front_.header.shape),
        parts_(front_, image.size(), name),
        is_running_(is_locked && front_.totals.closed_ticks.load() == 0) {}

  std::shared_ptr<const Source> Read() {
    for (int attempt = 1; !CopyLanes() && is_running_ && attempt < kMaxRingAttempts;) ++attempt;
    CopyNames();
    ReadAnchors();
    Describe();
    for (size_t lane = 0; lane < lanes_.size(); ++lane) KeepWhatIsWhole(lane);
    for (const std::string& record : open_detached_) {
      const bool is_whole = CheckChunk(record, recording_->names, false, true).has_value();
      if (is_whole) recording_->open_detached += record;
      if (!is_whole) ++recording_->ending.tally.damaged_parts;
    }
    recording_->Sort();
    recording_->max_detached = file::kMaxOpenScopes;
    return recording_;
  }

 private:
  struct Copy {
    uint64_t position;
    std::string records;
  };

  struct LaneCopy {
    std::vector<Copy> chunks;  // Newest first.
    bool lacks_newest = false;
    bool lacks_oldest = false;
  };

  const ring::ChunkEntry& EntryOf(size_t chunk) const {
    return *reinterpret_cast<const ring::ChunkEntry*>(
        &image_[parts_.OffsetOf(ring::Directory::kChunkTable, chunk)]);
  }

  const ring::LaneEntry& LaneOf(size_t lane) const {
    return *reinterpret_cast<const ring::LaneEntry*>(
        &image_[parts_.OffsetOf(ring::Directory::kLanes, lane)]);
  }

  // In the writer's order of publishing, backwards. Returns whether each lane's newest was there.
  bool CopyLanes() {
    CopyLateEnds();
    CopyOpenDetached();
    std::priority_queue<std::pair<uint64_t, size_t>>
        wanted;  // A position in a chunk, and the lane.
    for (size_t lane = 0; lane < shape_.lanes; ++lane) {
      if (const uint64_t cursor = LaneOf(lane).cursor.load(std::memory_order_acquire))
        wanted.emplace(cursor, lane);
    }
    Tally& tally = recording_->ending.tally = front_.totals.ToTally();
    for (size_t lane = 0; lane < shape_.lanes; ++lane) LaneOf(lane).losses.AddTo(tally);
    tally.unknown_records += parts_.unknown;
    end_ticks_ = EndTicks();

    std::vector<std::pair<uint64_t, size_t>> by_position;
    for (size_t chunk = 0; chunk < shape_.chunks; ++chunk) {
      if (const uint64_t position = EntryOf(chunk).position())
        by_position.emplace_back(position, chunk);
    }
    std::sort(by_position.begin(), by_position.end());

    lanes_.assign(shape_.lanes, {});
    bool has_all_newest = true;
    while (!wanted.empty()) {
      const auto [position, index] = wanted.top();
      wanted.pop();
      LaneCopy& lane = lanes_[index];
      // Positions only fall, so no chunk can be taken twice.
      while (!by_position.empty() && by_position.back().first > position) by_position.pop_back();
      uint64_t previous = 0;
      if (!by_position.empty() && CopyChunk(by_position.back().first, by_position.back().second,
                                            position, lane, previous)) {
        by_position.pop_back();
        if (previous != 0) wanted.emplace(previous, index);
      } else if (lane.chunks.empty()) {
        lane.lacks_newest = true;
        has_all_newest = false;
      } else {
        lane.lacks_oldest = true;
      }
    }
    return has_all_newest;
  }

  // `wanted` is the lane's cursor for its newest chunk, and otherwise the chunk's own position.
  bool CopyChunk(uint64_t position, size_t chunk, uint64_t wanted, LaneCopy& lane,
                 uint64_t& previous) const {
    const ring::ChunkEntry& entry = EntryOf(chunk);
    const bool is_newest = lane.chunks.empty();
    const uint64_t size =
        is_newest ? wanted - position : entry.used.load(std::memory_order_relaxed);
    if (is_newest ? size > shape_.chunk_bytes : wanted != position) return false;
    const uint64_t link = entry.previous_position;
    const bool is_bad_link = link >= position || (link & ring::ChunkEntry::kFlags) != 0;
    previous = is_bad_link ? 0 : link;
    const uint64_t offset = parts_.OffsetOf(ring::Directory::kChunks, chunk);
    const bool is_there = size <= shape_.chunk_bytes && offset + size <= image_.size();
    std::string records =
        is_there ? std::string(image_.substr(offset, size)) : std::string(kNoRecord);
    if (!PassesCheck(chunk, position, records)) records = kNoRecord;
    __sync_synchronize();  // The writer takes the position away before it writes a byte.
    if (entry.position() != position) return false;
    lane.chunks.push_back({position, std::move(records)});
    if (is_bad_link) lane.chunks.push_back({0, std::string(kNoRecord)});
    return true;
  }

  // What the collector has yet to hash passes.
  bool PassesCheck(size_t chunk, uint64_t position, std::string_view records) const {
    if (!parts_.Has(ring::Directory::kChecks)) return true;
    const auto& check = *reinterpret_cast<const ring::ChunkCheck*>(
        &image_[parts_.OffsetOf(ring::Directory::kChecks, chunk)]);
    const uint64_t end = check.end.load();
    const uint64_t hash = check.hash.load();
    if (end - position > shape_.chunk_bytes || check.end.load() != end) return true;
    if (end - position > records.size()) return is_running_;
    return ring::ChunkCheck::HashOf(position, records.substr(0, end - position)) == hash;
  }

  // Damage to them is told of, but the figures are kept: one name at most is likely to be wrong.
  void CopyNames() {
    const ring::Region& region = parts_.by_kind[ring::Directory::kNames].region;
    const std::string_view names = image_.substr(region.offset, region.size);
    const ring::ChunkCheck& check = front_.names_check;
    const uint64_t end = check.end.load();
    const uint64_t hash = check.hash.load();
    if (end != 0 && check.end.load() == end &&
        ring::ChunkCheck::HashOf(0, names.substr(0, end)) != hash) {
      ++recording_->ending.tally.damaged_parts;
    }
    recording_->UseCopyOfNames(std::string(names));
  }

  void CopyOpenDetached() {
    const ring::Region& slots = parts_.by_kind[ring::Directory::kDetachedSlots].region;
    open_detached_ = {
        slots.size == 0 ? ""
                        : ring::RecordsOfSlots(
                              reinterpret_cast<const std::atomic<uint64_t>*>(&image_[slots.offset]),
                              slots.size / sizeof(uint64_t))};
    const auto& [kind, stride, region] = parts_.by_kind[ring::Directory::kDetached];
    std::array<char, sizeof ring::DetachedEntry::words> buffer;
    for (size_t index = 0; region.size != 0 && index < region.size / stride; ++index) {
      const std::string_view record =
          reinterpret_cast<const ring::DetachedEntry*>(&image_[region.offset + index * stride])
              ->CopyTo(buffer.data());
      if (!record.empty()) open_detached_.emplace_back(record);
    }
  }

  void CopyLateEnds() {
    late_ends_.clear();
    for (const ring::LateEnd& end : front_.late_ends) {
      const uint64_t token = end.token.load(std::memory_order_acquire);
      const uint64_t ticks = end.ticks.load(std::memory_order_acquire);
      if (token > ring::kTakenToken && end.token.load() == token)
        late_ends_.emplace_back(token, ticks);
    }
  }

  uint64_t EndTicks() const {
    if (const uint64_t closed = front_.totals.closed_ticks.load()) return closed;
    if (is_running_ && front_.header.clock == ring::Clock::kCycleCounter)
      return detail::ReadCycleCounter();
    if (is_running_ && front_.header.clock == ring::Clock::kMonotonic)
      return static_cast<uint64_t>(MonotonicNs());
    return front_.totals.alive_ticks.load();
  }

  // Returns whether they pass their check, if they have one.
  bool CopyAnchors(uint64_t turn, std::vector<Anchor>& anchors) const {
    const ring::AnchorTable& table = front_.anchor_tables[turn % 2];
    anchors.assign(table.anchors.begin(),
                   table.anchors.begin() + std::min<uint64_t>(table.count, table.anchors.size()));
    const uint64_t hash = front_.anchor_hashes[turn % 2];
    return hash == 0 || hash == ring::AnchorTable::HashOf(anchors);
  }

  void ReadAnchors() {
    if (front_.header.clock != ring::Clock::kCycleCounter) return;
    std::vector<Anchor> anchors;
    uint64_t turn = 0;
    bool is_whole = false;
    for (int attempt = 0; attempt < kMaxRingAttempts; ++attempt) {
      turn = front_.anchor_turn.load(std::memory_order_acquire);
      is_whole = CopyAnchors(turn, anchors);
      __sync_synchronize();
      if (front_.anchor_turn.load() == turn) break;
    }
    if (!is_whole) {
      ++recording_->ending.tally.damaged_parts;
      // The other table lacks only the latest readings.
      if (std::vector<Anchor> earlier; CopyAnchors(turn + 1, earlier) && !earlier.empty())
        anchors = std::move(earlier);
    }
    const std::optional<ClockMap> clock = ClockMap::Extrapolating(anchors);
    if (!clock) throw Failure(fmt::format("{} is a ring file whose clock is damaged", name_));
    recording_->clock = *clock;
  }

  void Describe() {
    const ring::Header& header = front_.header;
    RecordingInfo& info = recording_->info;
    info.mode = Mode::kRing;
    info.pid = static_cast<uint32_t>(header.pid);
    info.host = TextOf(header.host);
    info.program = TextOf(header.program);
    info.start_ns = header.start_ns;
    info.start_wall_ns = header.start_wall_ns;
    info.process_key = header.process_key;
    info.traces_devices = header.traces_devices != 0;
    info.rank = front_.totals.job.Load().rank;

    Ending& ending = recording_->ending;
    ClockMap& clock = recording_->clock;
    ending.tally.end_ns = clock.ToNs(end_ticks_);
    for (const auto& [token, ticks] : late_ends_)
      ending.late_ends.push_back({token, clock.ToNs(ticks)});
    if (const uint64_t ticks = front_.totals.lost_detached_end_ticks.load()) {
      ending.detached_ends_lost_until = clock.ToNs(ticks);
    }
    if (front_.totals.unlisted_late_ends.load() != 0) ending.outcome_of_open = Outcome::kLost;
    if (is_running_) {
      info.note = "The process is still there, and this is its ring as it stands.";
    } else if (front_.totals.closed_ticks.load() == 0) {
      info.note =
          "The process ended without stopping its recording, or this is a copy of its ring. Open "
          "scopes are timed to its last sign of life.";
      ending.tally.cut_short = 1;
    }
  }

  // The newest run of chunks that are well formed and fit together.
  void KeepWhatIsWhole(size_t index) {
    LaneCopy& lane = lanes_[index];
    const bool is_of_devices = index == chunk::kDeviceLane;
    std::optional<LaneStance> after;
    bool is_damaged = lane.lacks_newest;
    bool is_cut = false;
    for (Copy& chunk : lane.chunks) {
      const std::optional<ChunkBounds> bounds =
          CheckChunk(chunk.records, recording_->names, is_of_devices, front_.header.version > 1);
      if (bounds && !bounds->has_prologue && &chunk == &lane.chunks.front()) continue;
      if (!bounds || !bounds->has_prologue || (after && !(bounds->last == *after)) ||
          bounds->first.depth > file::kMaxOpenScopes - open_scopes_) {
        is_damaged = true;
        if (after) break;
        is_cut = true;
        continue;
      }
      after = bounds->first;
      if (lane.lacks_oldest) recording_->gaps[index] = {0, chunk.position};
      recording_->AddCopy(index, chunk.position, std::move(chunk.records));
    }
    open_scopes_ += after ? after->depth : 0;
    recording_->info.has_wrapped |= !is_of_devices && (lane.lacks_oldest || is_damaged);
    if (!is_damaged) return;
    ++recording_->ending.tally.damaged_parts;
    if (is_cut) recording_->cut_lanes.push_back(index);
    // Any detached scope's end may have been there.
    if (!is_of_devices)
      recording_->ending.detached_ends_lost_until = std::numeric_limits<int64_t>::max();
  }

  static constexpr std::string_view kNoRecord = "?";  // Stands for bytes that are missing.

  const std::string_view image_;
  const std::string& name_;
  const ring::Front& front_;
  const ring::Shape shape_;
  const Parts parts_;
  const bool is_running_;
  std::shared_ptr<ChunkRecording> recording_ = std::make_shared<ChunkRecording>();
  std::vector<LaneCopy> lanes_;
  std::vector<std::pair<uint64_t, uint64_t>> late_ends_;  // Tokens and ticks.
  std::vector<std::string> open_detached_;
  uint64_t end_ticks_ = 0;
  uint64_t open_scopes_ = 0;
};

}  // namespace

bool IsRingFile(std::string_view start) {
  return start.substr(0, ring::kMagic.size()) == ring::kMagic;
}

bool IsRingFile(const File& file) {
  std::array<char, ring::kMagic.size()> start{};
  return file.Size() != 0 &&
         IsRingFile(std::string_view(start.data(), file.ReadAt(0, start.data(), start.size())));
}

std::shared_ptr<const Source> ReadRingFile(const File& file) {
  const Mapping image({file.Size(), &file, 0, /*is_writable=*/false});
  return RingReader({image.data(), image.size()}, file.path(), file.IsLocked()).Read();
}

std::shared_ptr<const Source> ReadRingFile(std::string_view bytes, const std::string& name) {
  const Mapping aligned(bytes.size());
  bytes.copy(aligned.data(), bytes.size());
  return RingReader({aligned.data(), aligned.size()}, name, /*is_locked=*/false).Read();
}

}  // namespace stint
