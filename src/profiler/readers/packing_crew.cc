#include "profiler/readers/packing_crew.h"

#include <sched.h>

#include <algorithm>
#include <utility>

#include "base/error.h"

namespace stint {

PackingCrew::~PackingCrew() {
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
  }
  has_news_.notify_all();
  threads_.clear();
}

void PackingCrew::Prepare(uint64_t position) {
  writer_.SetPackedAhead(nullptr);
  const auto job = jobs_.extract(position);
  in_hand_ = job ? job.mapped() : nullptr;
  if (in_hand_ && in_hand_->state.exchange(Job::kTaken) == Job::kDone)
    writer_.SetPackedAhead(&in_hand_->stretches);

  // In positions, of which a chunk takes twice its size.
  const ChunkPool& pool = recorder_.workspace().pool;
  const uint64_t batch = 2 * pool.chunk_bytes() * std::min<size_t>(64, pool.capacity() / 16);
  const uint64_t front = cursor_.newest_passed();
  jobs_.erase(jobs_.begin(), jobs_.upper_bound(front));
  const bool is_behind =
      position >= front && ChunkPool::NextPosition() - position > 4 * batch && Hire();
  writer_.SetHurried(is_behind || !jobs_.empty());
  if (!is_behind || position + batch < posted_until_) return;
  const uint64_t from = std::max(posted_until_, position + 1);
  PostJobs(from, posted_until_ = from + batch);
}

// One for every three cores leaves the most to the host.
bool PackingCrew::Hire() {
  constexpr int kMostThreads = 6;
  cpu_set_t cores;
  if (!std::exchange(has_hired_, true) && sched_getaffinity(0, sizeof cores, &cores) == 0) {
    try {
      for (int count = std::min(CPU_COUNT(&cores) / 3, kMostThreads); count > 0; --count)
        threads_.emplace_back("stint-packer", "a packer has stopped: ", [this] { Work(); });
    } catch (const Failure&) {
      // Those that there are will do.
    }
  }
  return !threads_.empty();
}

void PackingCrew::PostJobs(uint64_t from, uint64_t to) {
  const auto tables = std::make_shared<const PackingTables>(
      PackingTables{decoder_.segment(), writer_.site_codes()});
  for (PinnedChunk& chunk : cursor_.PinFullChunks(from, to)) {
    std::shared_ptr<Job>& job = jobs_[chunk->position()] = std::make_shared<Job>();
    job->chunk = std::move(chunk);
    job->tables = tables;
  }
  const std::lock_guard lock(mutex_);
  waiting_.clear();
  for (const auto& [position, job] : jobs_) {
    if (job->state.load() == Job::kWaiting) waiting_.push_back(job);
  }
  has_news_.notify_all();
}

// Newest first, so that they and the first collector work towards each other.
void PackingCrew::Work() {
  for (std::unique_lock lock(mutex_);;) {
    has_news_.wait(lock, [this] { return is_stopping_ || !waiting_.empty(); });
    if (is_stopping_) return;
    const std::shared_ptr<Job> job = waiting_.back().lock();
    waiting_.pop_back();
    if (Job::State waiting = Job::kWaiting;
        !job || !job->state.compare_exchange_strong(waiting, Job::kTaken)) {
      continue;
    }
    lock.unlock();
    job->stretches = PackChunk({job->chunk->data, job->chunk->used.load()}, *job->tables);
    job->state.store(Job::kDone);
    lock.lock();
  }
}

}  // namespace stint
