#include "profiler/session/post_mortem.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "record/warn.h"
#include "render/export.h"

namespace stint {
namespace {

ring::Clock KindOf(const TickSource& clock) {
  if (clock.is_cycle_counter()) return ring::Clock::kCycleCounter;
  return clock.nanoseconds() == &MonotonicNs ? ring::Clock::kMonotonic : ring::Clock::kInjected;
}

}  // namespace

PostMortem::PostMortem(Workspace& workspace, const RecordingInfo& info, ClockMap& clock)
    : workspace_(workspace),
      checks_({workspace.layout.checks.size, &workspace.ring_file->file(),
               workspace.layout.checks.offset}) {
  checks_.SetInherited(false);
  ring::Header& header = workspace.front.header;
  ring::kMagic.copy(header.magic.data(), header.magic.size());
  header.version = ring::kVersion;
  header.version_complement = ~ring::kVersion;
  header.shape = workspace.shape;
  header.clock = KindOf(workspace.clock);
  header.traces_devices = info.traces_devices ? 1 : 0;
  header.pid = info.pid;
  header.process_key = info.process_key;
  header.start_ns = info.start_ns;
  header.start_wall_ns = info.start_wall_ns;
  info.host.copy(header.host.data(), header.host.size());
  info.program.copy(header.program.data(), header.program.size());
  header.checksum = header.Checksum();
  workspace.front.directory = workspace.layout.ToDirectory(workspace.shape);
  clock.AddAnchor();
  ShowLife(clock);
}

void PostMortem::ShowLife(ClockMap& clock) {
  ring::Front& front = workspace_.front;
  const uint64_t now_ticks = workspace_.clock.Now();
  front.totals.alive_ticks.store(now_ticks, std::memory_order_relaxed);
  const std::vector<Anchor>& anchors = clock.anchors();
  if (anchors.empty()) return;
  // A reader goes on past the last anchor, which is exact only for about as long as they span.
  if (now_ticks - anchors.back().ticks > anchors.back().ticks - anchors.front().ticks)
    clock.AddAnchor();
  if (std::exchange(stored_until_ticks_, anchors.back().ticks) == anchors.back().ticks) return;
  const uint64_t turn = front.anchor_turn.load(std::memory_order_relaxed) + 1;
  ring::AnchorTable& table = front.anchor_tables[turn % 2];
  __sync_synchronize();  // A reader that copies any of this then sees that its turn has passed.
  table.count = anchors.size();
  std::copy(anchors.begin(), anchors.end(), table.anchors.begin());
  front.anchor_hashes[turn % 2] = ring::AnchorTable::HashOf(anchors);
  front.anchor_turn.store(turn, std::memory_order_release);  // Publishes the table.
}

void PostMortem::HashChunks(const Recorder& recorder) const {
  if (const std::optional<std::string_view> names = workspace_.names.SettledEntries())
    workspace_.front.names_check.Renew(0, *names);
  ChunkPool& pool = workspace_.pool;
  for (size_t lane = 0; lane < recorder.writer_count(); ++lane) {
    const LaneWriter* const writer = recorder.writer(lane);
    // From the newest, back to the one that was the newest last time.
    for (PinnedChunk chunk = writer != nullptr ? writer->PinCurrentChunk() : nullptr; chunk;
         chunk = pool.Pin(chunk->previous, chunk->previous_position)) {
      ring::ChunkCheck& check =
          reinterpret_cast<ring::ChunkCheck*>(checks_.data())[pool.IndexOf(*chunk)];
      const std::string_view records = writer->Published(*chunk);
      const bool was_begun = check.end - chunk->position() <= pool.chunk_bytes();
      check.Renew(chunk->position(), records);
      if (was_begun) break;
    }
  }
}

void PostMortem::ReplaceWith(ChunkRecording events) const {
  events.info.note = RingFile::kStoppedNote;
  const RingFile& ring = *workspace_.ring_file;
  try {
    if (ring.file().IsAt(ring.path()))
      ExportToFile(events, OutputFormat::kStint, ring.path(), 0, Access::kOwner);
  } catch (const Failure& failure) {
    Warn("the ring file stays as it is: ", failure.what());
  }
  ring.file().Unlock();
}

}  // namespace stint
