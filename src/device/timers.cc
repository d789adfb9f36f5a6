#include "device/timers.h"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/arithmetic.h"
#include "record/warn.h"
#include "record/write/thread_state.h"

namespace stint {
namespace {

constexpr size_t kMaxTimersInUse = 16384;
constexpr size_t kTimersWorthWaking = 512;
constexpr int64_t kDrainNs = 2'000'000'000;

std::shared_ptr<Timers> TimersOf(InsideStint& inside) {
  Recorder* const recorder = inside.recorder();
  return recorder == nullptr ? nullptr : recorder->timers;
}

// A device's runtime shuts down in an exit handler, before the recording ends. This one is added
// after the runtime's first use, and so runs before that.
void AwaitExit() {
  [[maybe_unused]] static const int kResult = std::atexit([] {
    InsideStint inside;
    if (const std::shared_ptr<Timers> timers = TimersOf(inside)) timers->DrainAtExit();
  });
}

// Once for each of the first few causes.
void WarnOfFailure(const std::exception& exception) noexcept {
  static std::array<std::atomic<size_t>, 8> causes;
  const size_t cause = std::hash<std::string_view>()(exception.what()) | 1;
  for (std::atomic<size_t>& known : causes) {
    size_t seen = 0;
    if (known.compare_exchange_strong(seen, cause))
      Warn("a device timer is lost: ", exception.what());
    if (seen == 0 || seen == cause) return;
  }
}

// A device ignores the second step, and the CPU has then got there already.
void Mark(DeviceEvent& event, const DeviceContext& context) {
  event.Record(context);
  event.SetFinished();
}

}  // namespace

Timers::Timers(Recorder& recorder) : feed_(recorder, "", 0, 0), bell_(recorder.workspace().bell) {}

Timers::Timer Timers::Begin(std::string_view name, const DeviceContext& context, NameRef scope) {
  {
    const std::lock_guard lock(mutex_);
    if (is_stopped_) return nullptr;
    if (in_use_ == kMaxTimersInUse) {
      feed_.CountDropped(1);
      return nullptr;
    }
    ++in_use_;
  }
  try {
    Timer timer = Take(context.place);
    if (timer->start.backend().IsCapturing(context)) {
      Retire(std::move(timer), &Tally::captured_timers);
      return nullptr;
    }
    timer->stream = context.stream;
    timer->stream_id = timer->start.backend().StreamId(context);
    timer->name = feed_.Name(name);
    timer->metric.emplace(name, &MetricFnTime);
    timer->scope = scope;
    timer->owner = shared_from_this();
    timer->queued_ns = feed_.NowNs();
    Mark(timer->start, context);
    return timer;
  } catch (const std::exception& exception) {
    WarnOfFailure(exception);
    Retire(nullptr, &Tally::tracer_dropped);
    return nullptr;
  }
}

Timers::Timer Timers::Take(const Place& place) {
  {
    const std::lock_guard lock(mutex_);
    if (const auto spare = spare_.find(KeyOf(place));
        spare != spare_.end() && !spare->second.empty()) {
      Timer timer = std::move(spare->second.back());
      spare->second.pop_back();
      return timer;
    }
  }
  Timer timer = std::make_unique<detail::RunningTimer>(place);
  AwaitExit();
  return timer;
}

void Timers::End(Timer timer) noexcept {
  try {
    const DeviceContext context{timer->end.place(), timer->stream};
    if (timer->end.backend().IsCapturing(context)) {
      return Retire(std::move(timer), &Tally::captured_timers);
    }
    Mark(timer->end, context);
    const std::lock_guard lock(mutex_);
    if (is_stopped_) return;
    ended_.push_back(std::move(timer));
    if (ended_.size() == kTimersWorthWaking) bell_.Ring();
  } catch (const std::exception& exception) {
    WarnOfFailure(exception);
    Retire(nullptr, &Tally::tracer_dropped);
  }
}

// `timer`, if there is one, is kept for another use.
void Timers::Retire(Timer timer, uint64_t Tally::*loss) noexcept {
  const std::lock_guard lock(mutex_);
  if (is_stopped_) return;
  --in_use_;
  if (loss != nullptr) feed_.Count(loss, 1);
  try {
    if (timer) spare_[KeyOf(timer->start.place())].push_back(std::move(timer));
  } catch (const std::bad_alloc&) {
    // Its events are destroyed.
  }
}

void Timers::Collect() {
  const std::lock_guard collect_lock(collect_mutex_);
  std::vector<Timer> ended;
  {
    const std::lock_guard lock(mutex_);
    ended.swap(ended_);
  }
  std::move(ended.begin(), ended.end(), std::back_inserter(waiting_));
  // A stream finishes its timers in the order that they ended, so one query tells of the rest.
  std::vector<uint64_t> busy_streams;
  for (Timer& timer : waiting_) {
    const uint64_t stream = timer->stream_id;
    if (std::count(busy_streams.begin(), busy_streams.end(), stream) == 0 && !TryFinish(timer)) {
      busy_streams.push_back(stream);
    }
  }
  waiting_.erase(std::remove(waiting_.begin(), waiting_.end(), nullptr), waiting_.end());
}

bool Timers::TryFinish(Timer& timer) {
  try {
    if (timer->end.status() == EventStatus::kScheduled) return false;
    Write(std::move(timer));
  } catch (const std::exception& exception) {
    WarnOfFailure(exception);
    timer.reset();
    Retire(nullptr, &Tally::tracer_dropped);
  }
  return true;
}

// Events tell only the time between them. A start is put as early as its queueing and the previous
// start allow, which is right from the first timer that finds its stream idle.
void Timers::Write(Timer timer) {
  const Place place = timer->start.place();
  const int64_t duration_ns = std::max<int64_t>(timer->end.ElapsedNs(timer->start), 0);
  Anchor& anchor = anchors_[KeyOf(place)];
  DeviceOp op;
  op.kind = DeviceOpKind::kAnnotation;
  op.stream = timer->stream_id;
  op.begin_ns = timer->queued_ns;
  if (anchor.timer) {
    const int64_t chained_ns =
        SaturatingAdd(anchor.begin_ns, timer->start.ElapsedNs(anchor.timer->start));
    op.begin_ns = std::max(op.begin_ns, std::min(chained_ns, feed_.NowNs() - duration_ns));
  }
  op.end_ns = SaturatingAdd(op.begin_ns, duration_ns);
  feed_.AddOps({{op, timer->name, feed_.Device(place.type, place.device)}}, timer->scope);
  timer->metric->AddSample(op.end_ns, static_cast<double>(duration_ns));
  anchor.begin_ns = op.begin_ns;
  Retire(std::exchange(anchor.timer, std::move(timer)), nullptr);
}

void Timers::Drain() {
  const int64_t deadline_ns = MonotonicNs() + kDrainNs;
  // Other threads may go on making timers, as at exit. Those are not waited for.
  const auto is_earlier = [now_ns = feed_.NowNs()](const Timer& timer) {
    return timer->queued_ns <= now_ns;
  };
  for (Collect(); MonotonicNs() < deadline_ns; Collect()) {
    if (const std::lock_guard lock(collect_mutex_);
        std::none_of(waiting_.begin(), waiting_.end(), is_earlier))
      return;
    Nap(200'000);
  }
}

void Timers::DrainAtExit() {
  Drain();
  const std::lock_guard lock(mutex_);
  is_exiting_ = true;
}

void Timers::Stop() {
  if (!is_stopped_) Drain();
  const std::scoped_lock lock(collect_mutex_, mutex_);
  if (!is_stopped_) feed_.CountDropped(in_use_);
  is_stopped_ = true;
  // Many programs reset their device last of all, after which its events must not be touched.
  static std::shared_ptr<Timers>* kept_for_good = nullptr;
  if (is_exiting_ && kept_for_good == nullptr)
    kept_for_good = new std::shared_ptr(shared_from_this());
  if (is_exiting_) return;
  spare_.clear();
  ended_.clear();
  waiting_.clear();
  anchors_.clear();
}

detail::RunningTimer* detail::BeginTimer(std::string_view name, const DeviceContext& context,
                                         int level) noexcept {
  InsideStint inside;
  if (level > switches.recorded_level.load(std::memory_order_relaxed)) return nullptr;
  Lane* const lane = inside.lane();
  const std::shared_ptr<Timers> timers = TimersOf(inside);
  if (!timers) return nullptr;
  return timers->Begin(name, context, lane == nullptr ? 0 : lane->InnermostName()).release();
}

void detail::EndTimer(RunningTimer* timer) noexcept {
  const InsideStint inside;
  const std::shared_ptr<Timers> timers = std::move(timer->owner);
  timers->End(Timers::Timer(timer));
}

}  // namespace stint
