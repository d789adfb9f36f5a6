#include "record/pool/recorder.h"

#include <algorithm>
#include <utility>

#include "base/os/pages.h"
#include "record/pool/atomic_max.h"

namespace stint {
namespace {

constexpr size_t kLanesInBlock = 32;
constexpr size_t kLaneBlockBytes = kLanesInBlock * sizeof(Lane);

// Both are sequentially consistent: a thread that has found the recorder is counted as arriving
// until it has its reference, and Close() waits for those.
std::atomic<Recorder*> open_recorder{nullptr};
std::atomic<int> arriving_threads{0};

}  // namespace

Recorder::Recorder(const Budget& budget, ClockFunction clock, const std::string& ring_path)
    : workspace_(budget, clock, ring_path),
      totals_(workspace_.front.totals),
      requests_(budget.max_detached, workspace_.clock.nanoseconds()),
      device_lane_(workspace_, budget.graph_bytes),
      budget_(budget),
      lanes_(workspace_.shape.lanes - 1),
      lane_blocks_(lanes_.size() / kLanesInBlock + 1) {}

Recorder::~Recorder() {
  for (size_t index = 0; index < lane_count(); ++index) {
    if (Lane* const each = lane(index)) each->~Lane();
  }
  for (void* const block : lane_blocks_) UnmapPages(block, kLaneBlockBytes);
}

std::shared_ptr<Recorder> Recorder::Create(const Budget& budget, ClockFunction clock,
                                           const std::string& ring_path) {
  return {new Recorder(budget, clock, ring_path), [](Recorder* recorder) {
            recorder->workspace_.names.Discard();
            recorder->Unref();
          }};
}

std::shared_ptr<void> Recorder::LeaseChunks() {
  references_.fetch_add(1, std::memory_order_relaxed);
  return {this, [](Recorder* recorder) {
            const Workspace& workspace = recorder->workspace_;
            workspace.pool.memory().Discard();
            if (workspace.ring_file) workspace.ring_file->Close(workspace.layout.chunks);
            recorder->Unref();
          }};
}

void Recorder::Open() {
  first_position_ = ChunkPool::NextPosition();
  workspace_.SetInherited(false);
  open_recorder.store(this);
}

void Recorder::Close() {
  open_recorder.store(nullptr);
  workspace_.closed.store(true);
  InterruptLanes();
  totals_.closed_ticks.store(workspace_.clock.Now(), std::memory_order_relaxed);
  while (arriving_threads.load() != 0) Nap(10'000);
  workspace_.SetInherited(true);
}

void Recorder::ForgetOpen() {
  open_recorder.store(nullptr);
  arriving_threads.store(0);
}

Recorder* Recorder::RefOpen() noexcept {
  if (open_recorder.load() == nullptr) return nullptr;
  arriving_threads.fetch_add(1);
  Recorder* const recorder = open_recorder.load();
  if (recorder != nullptr) recorder->references_.fetch_add(1, std::memory_order_relaxed);
  arriving_threads.fetch_sub(1);
  return recorder;
}

void Recorder::Unref() noexcept {
  if (references_.fetch_sub(1, std::memory_order_acq_rel) == 1) delete this;
}

Lane* Recorder::ClaimLane() noexcept {
  // The count only saves a search, so it may be stale.
  for (size_t index = 0; free_lanes_.load(std::memory_order_relaxed) > 0 && index < lane_count();
       ++index) {
    Lane* const candidate = lane(index);
    if (candidate != nullptr && candidate->TryClaim()) {
      free_lanes_.fetch_sub(1, std::memory_order_relaxed);
      return candidate;
    }
  }
  // Where writers help, nothing may be dropped, so the pool grows for them.
  const bool has_room = lane_count() < workspace_.pool.lanes_in_budget() || workspace_.writers_help;
  if (!has_room || lane_count() == lanes_.size()) return nullptr;
  const size_t index = lanes_made_.fetch_add(1);
  if (index >= lanes_.size()) return nullptr;
  void* const place = PlaceForLane(index);
  if (place == nullptr) return nullptr;  // The slot stays empty, and the event is dropped.
  lanes_[index].store(new (place) Lane(workspace_, workspace_.slots()[1 + index]));
  workspace_.pool.AddLane();
  return lane(index);
}

void* Recorder::PlaceForLane(size_t index) noexcept {
  std::atomic<void*>& block = lane_blocks_[index / kLanesInBlock];
  if (block == nullptr) {
    void* const pages = MapPages(kLaneBlockBytes);
    if (void* none = nullptr; !block.compare_exchange_strong(none, pages))
      UnmapPages(pages, kLaneBlockBytes);
  }
  return block == nullptr ? nullptr : static_cast<Lane*>(block.load()) + index % kLanesInBlock;
}

void Recorder::ReleaseLane(Lane& lane) noexcept {
  lane.Release();
  free_lanes_.fetch_add(1, std::memory_order_relaxed);
}

size_t Recorder::lane_count() const { return std::min(lanes_made_.load(), lanes_.size()); }

const LaneWriter* Recorder::writer(size_t index) const {
  if (index == chunk::kDeviceLane) return &device_lane_.records();
  const Lane* const of_thread = lane(index - 1);
  return of_thread == nullptr ? nullptr : &of_thread->records();
}

// The device lane comes first, so the scopes around its calls lie before the cut too.
Cut Recorder::CutNow() const {
  Cut cut;
  for (size_t index = 0; index < writer_count(); ++index) {
    const LaneWriter* const each = writer(index);
    cut.positions.push_back(each == nullptr ? 0 : each->published_cursor());
  }
  return cut;
}

Lane* Recorder::FindLane(const detail::LaneHead* head) const {
  for (size_t index = 0; index < lane_count(); ++index) {
    if (lane(index) != nullptr && &lane(index)->head() == head) return lane(index);
  }
  return nullptr;
}

void Recorder::InterruptLanes() const {
  for (size_t index = 0; index < lane_count(); ++index) {
    if (Lane* const each = lane(index)) each->Interrupt();
  }
}

void Recorder::NoteLostDetachedEnd(uint64_t ticks) {
  if (workspace_.closed.load(std::memory_order_relaxed)) return;  // It came after the stop.
  RaiseTo(totals_.lost_detached_end_ticks, std::max<uint64_t>(ticks, 1));
}

// Lanes are read a chunk at a time, so each may be up to two chunks out of step with the others.
size_t Recorder::MaxDetached() const {
  const size_t ends_in_chunk = workspace_.pool.chunk_bytes() / chunk::BytesOf<chunk::DetachedEnd>();
  return budget_.max_detached + 2 * lane_count() * ends_in_chunk;
}

ClockMap Recorder::NewClockMap() const {
  return ClockMap(workspace_.clock.is_cycle_counter() ? &TakeAnchor : nullptr);
}

LossesSoFar Recorder::CountLosses(ClockMap& clock) const {
  LossesSoFar tally{totals_.ToTally(),
                    totals_.lost_detached_end_ticks.load(std::memory_order_relaxed)};
  for (size_t index = 0; index < writer_count(); ++index)
    workspace_.slots()[index].losses.AddTo(tally);
  const uint64_t closed_ticks = totals_.closed_ticks.load(std::memory_order_relaxed);
  tally.end_ns = clock.ToNs(closed_ticks != 0 ? closed_ticks : workspace_.clock.Now());
  tally.clock_faults = clock.stepped_back() ? 1 : 0;
  return tally;
}

Ending Recorder::EndAfter(const std::function<void()>& read, ClockMap& clock,
                          const Tally& earlier) const {
  // First, so that an end which leaves its mailbox meanwhile is found in its lane.
  std::vector<Ending::LateEnd> late_ends;
  for (size_t index = 0; index < lane_count(); ++index) {
    if (lane(index) == nullptr) continue;
    for (const Mailbox::Letter& letter : lane(index)->mailbox().Copy()) {
      late_ends.push_back({letter.token, clock.ToNs(letter.ticks)});
    }
  }
  read();
  Ending ending = EndAt(CountLosses(clock), clock, earlier);
  ending.late_ends = std::move(late_ends);
  ending.outcome_of_open = Outcome::kUnfinished;
  return ending;
}

Ending Recorder::EndAt(const LossesSoFar& losses, ClockMap& clock, const Tally& earlier) {
  Ending ending;
  ending.outcome_of_open = Outcome::kHandedOver;
  ending.tally = static_cast<const Tally&>(losses);
  for (const auto counter : kTallyCounters)
    ending.tally.*counter -= std::min(losses.*counter, earlier.*counter);
  ending.tally.clock_faults = losses.clock_faults;
  if (losses.lost_detached_end_ticks != 0)
    ending.detached_ends_lost_until = clock.ToNs(losses.lost_detached_end_ticks);
  return ending;
}

}  // namespace stint
