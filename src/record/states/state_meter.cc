#include "record/states/state_meter.h"

#include <algorithm>
#include <array>
#include <exception>
#include <string>
#include <utility>
#include <vector>

#include "base/arithmetic.h"
#include "record/states/run_queue.h"
#include "record/write/lane_writer.h"
#include "trace/chunk/open_scope_finder.h"

namespace stint {
namespace {

// A noted wait is one word: the low bits of its reading's time, then the holder, then the kind.
constexpr int kWaitKindBits = 4;
constexpr int kWaitTimeShift = kWaitKindBits + 30;

chunk::StateFigures FiguresBetween(const ThreadCounters& earlier, const ThreadCounters& now) {
  constexpr int64_t kNoiseNs = 20'000;  // The two clocks are not read at the same moment.
  chunk::StateFigures figures{};
  const int64_t off_ns =
      Elapsed(Elapsed(*earlier.cpu_ns, *now.cpu_ns), now.wall_ns - earlier.wall_ns);
  const bool has_usage = now.usage && earlier.usage;
  figures.hides_page_faults = has_usage ? 0 : 1;
  if (has_usage) figures.page_faults = Elapsed(earlier.usage->page_faults, now.usage->page_faults);
  if (has_usage && now.usage->waits == earlier.usage->waits) {
    // It never chose to wait. That takes in what the run queue's time leaves out: a hypervisor's
    // steal, and on some kernels a cgroup's throttling.
    figures.runnable_ns = off_ns < kNoiseNs ? 0 : off_ns;
  } else if (!has_usage && off_ns < kNoiseNs) {
    return figures;
  } else if (now.run_queue_ns && earlier.run_queue_ns) {
    figures.runnable_ns = std::min(Elapsed(*earlier.run_queue_ns, *now.run_queue_ns), off_ns);
    figures.blocked_ns = off_ns - figures.runnable_ns;
  } else {
    figures.unsplit_ns = off_ns;
  }
  return figures;
}

template <typename Record>
void AppendFields(const Record& record, std::string& text) {
  text.resize(text.size() + chunk::kFieldBytes<Record>);
  chunk::PutFields(record, &text[text.size() - chunk::kFieldBytes<Record>]);
}

uint64_t TicksOfSample(int64_t time_ns, Anchor start, Anchor now) {
  if (start.ticks == 0) return static_cast<uint64_t>(time_ns);
  const double ticks_in_ns =
      static_cast<double>(now.ticks - start.ticks) / static_cast<double>(now.ns - start.ns);
  return now.ticks -
         static_cast<uint64_t>(static_cast<double>(Elapsed(time_ns, now.ns)) * ticks_in_ns);
}

}  // namespace

void StateMeter::BeginThread(uint32_t os_id) {
  const StateSettings& settings = workspace_.states;
  if (settings.period_ticks == 0) return;
  // Twice, since the first takes long enough to skew what it reads.
  if (settings.source != nullptr) counters_ = settings.source({});
  StartPeriod(workspace_.clock.Now());
  if (settings.source != nullptr) counters_ = settings.source(counters_);
  os_id_.store(os_id, std::memory_order_relaxed);
}

void StateMeter::EndThread(bool can_write) {
  if (can_write && workspace_.states.sample_period_ns != 0) WriteSamples();
  os_id_.store(0, std::memory_order_relaxed);
  CloseOwnRunQueueFile();
}

void StateMeter::BeforeBegin() {
  if (workspace_.states.period_ticks == 0) return;
  if (workspace_.states.sample_period_ns != 0) WriteSamples();
  ReadIfDue(workspace_.clock.Now());
}

uint64_t StateMeter::BeforeEnd(uint64_t ticks) {
  if (workspace_.states.period_ticks == 0) return ticks;
  ticks = ReadIfDue(ticks);
  if (workspace_.states.sample_period_ns != 0) WriteSamples();
  return ticks;
}

// A reading is where the kernel often notices that the thread's turn is over. The code before the
// edge used that turn up, so the edge moves to after the wait. Returns its time.
uint64_t StateMeter::ReadIfDue(uint64_t ticks) {
  const uint64_t period_ticks = workspace_.states.period_ticks;
  if (ticks - reading_ticks() < period_ticks) return ticks;
  Read(ticks);
  const uint64_t later_ticks = workspace_.clock.Now();
  if (later_ticks - ticks < period_ticks / 4) return ticks;
  Read(later_ticks);
  return later_ticks;
}

void StateMeter::Read(uint64_t ticks) {
  if (const CounterSource source = workspace_.states.source)
    WriteReading(ticks, std::exchange(counters_, source(counters_)));
  StartPeriod(ticks);
}

void StateMeter::StartPeriod(uint64_t ticks) {
  reading_ticks_.store(ticks, std::memory_order_relaxed);
  writer_.EndWindowsBefore(ticks + workspace_.states.period_ticks);
}

// A reading that finds no room leaves a gap, and the calls around that are not measured.
void StateMeter::WriteReading(uint64_t ticks, const ThreadCounters& earlier) {
  ring::Totals& totals = workspace_.front.totals;
  if (!counters_.cpu_ns || !earlier.cpu_ns) return totals.Count(&Tally::hidden_cpu_time, 1);
  chunk::StateFigures figures = FiguresBetween(earlier, counters_);
  // Outside all scopes it matters only if a worker was woken for a request and then had no core.
  constexpr int64_t kLateWakeNs = 100'000;
  const bool is_in_scope = writer_.stack().depth() != 0;
  if (!is_in_scope && figures.runnable_ns < kLateWakeNs) return;
  if (figures.hides_page_faults != 0) totals.Count(&Tally::hidden_page_faults, 1);
  if (figures.unsplit_ns != 0) totals.Count(&Tally::hidden_run_queue, 1);
  if (is_in_scope && figures.blocked_ns != 0) AddWait(figures);

  std::array<char, chunk::kFieldBytes<chunk::StateFigures>> bytes;
  chunk::PutFields(figures, bytes.data());
  const bool has_only_run = std::all_of(bytes.begin(), bytes.end(), [](char c) { return c == 0; });
  const std::string_view text(bytes.data(), has_only_run ? 0 : bytes.size());
  writer_.Write(chunk::States{reading_ticks(), ticks}, {text, text.size()});
}

void StateMeter::NoteWait(uint64_t since_ticks, WaitKind kind, NameRef holder) {
  noted_wait_.store(
      since_ticks << kWaitTimeShift | uint64_t{holder} << kWaitKindBits |
          static_cast<uint64_t>(kind),
      std::memory_order_release);  // The holder's name, which the watcher has seen, to our readers.
}

void StateMeter::AddWait(chunk::StateFigures& figures) const {
  constexpr int64_t kLongWaitNs = 500'000;
  std::atomic<int64_t>& shortest_ns = workspace_.states.shortest_wait_ns;
  if (figures.blocked_ns >= kLongWaitNs &&
      figures.blocked_ns < shortest_ns.load(std::memory_order_relaxed))
    shortest_ns.store(figures.blocked_ns, std::memory_order_relaxed);

  const uint64_t rest = noted_wait_.load(std::memory_order_acquire) ^ reading_ticks()
                                                                          << kWaitTimeShift;
  if (rest >> kWaitTimeShift != 0) return;  // It is of an earlier reading.
  figures.wait = static_cast<uint16_t>(rest % (1U << kWaitKindBits));
  figures.holder = static_cast<NameRef>(rest >> kWaitKindBits);
}

// Every change of chunk comes here first, so the scopes around each sample are still in this one.
void StateMeter::WriteSamples() noexcept {
  ring::Totals& totals = workspace_.front.totals;
  try {
    const SampleBuffer::Taken taken = samples_.Take();
    if (taken.dropped != 0) totals.Count(&Tally::dropped_samples, taken.dropped);
    if (taken.stacks.empty()) return;

    const Anchor now = TakeAnchor();
    chunk::OpenScopeFinder finder(writer_.CurrentRecords());
    std::vector<std::pair<chunk::Sample, std::string>> records;
    for (const SampleBuffer::Stack& stack : taken.stacks) {
      const uint64_t ticks = TicksOfSample(stack.time_ns, workspace_.states.start, now);
      std::string text;
      for (const NameRef name : finder.NamesAt(ticks)) AppendFields(chunk::SampleScope{name}, text);
      if (text.empty()) continue;
      const auto scopes =
          static_cast<uint32_t>(text.size() / chunk::kFieldBytes<chunk::SampleScope>);
      // Past an address in no module, the chain of frame pointers has gone astray.
      for (const uint64_t address : stack.addresses) {
        const CodeModule* const module = FindModule(*taken.modules, address);
        const NameRef name = module == nullptr ? 0 : workspace_.names.Intern(module->name, 0);
        if (name == 0) break;
        AppendFields(chunk::SampleFrame{address - module->bias, name}, text);
      }
      records.emplace_back(
          chunk::Sample{ticks, stack.count * workspace_.states.sample_period_ns, scopes},
          std::move(text));
    }
    for (const auto& [record, text] : records) {
      if (writer_.Write(record, {text, text.size()})) continue;
      totals.Count(&Tally::dropped_samples,
                   static_cast<uint64_t>(record.ns / workspace_.states.sample_period_ns));
    }
  } catch (const std::exception&) {
    totals.Count(&Tally::dropped_samples, 1);
  }
}

}  // namespace stint
