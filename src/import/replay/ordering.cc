#include "import/replay/ordering.h"

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>
#include <tuple>

#include "base/stable_sort.h"

namespace stint {
namespace {

template <typename Records, typename Less>
void SortUnlessSorted(Records& records, Less less) {
  if (!std::is_sorted(records.begin(), records.end(), less)) {
    std::sort(records.begin(), records.end(), less);
  }
}

// Of two spans with the same times, the outer is taken to be the one whose name lasts longer on
// average. This gives each site its place in that order.
std::vector<uint32_t> RankSites(const ImportedTrace& trace) {
  struct Durations {
    uint64_t sum_ns = 0;
    uint64_t count = 0;
  };
  std::vector<Durations> durations(trace.sites.size() + 1);
  for (const ImportedThread& thread : trace.threads) {
    for (const ImportedEvent& event : thread.events) {
      if (event.kind != ImportedEvent::kScope) continue;
      durations[event.site].sum_ns += static_cast<uint64_t>(Elapsed(event.begin_ns, event.end_ns));
      ++durations[event.site].count;
    }
  }
  const auto key = [&](uint32_t index) {
    const auto [sum_ns, count] = durations[index];
    return std::tuple(~(sum_ns / std::max<uint64_t>(count, 1)), trace.sites[index].name,
                      trace.sites[index].kind());
  };
  std::vector<uint32_t> sites(trace.sites.size());
  std::iota(sites.begin(), sites.end(), 1);
  std::sort(sites.begin(), sites.end(), [&key](uint32_t a, uint32_t b) { return key(a) < key(b); });
  std::vector<uint32_t> ranks(durations.size());
  for (uint32_t rank = 0; rank < sites.size(); ++rank) ranks[sites[rank]] = rank;
  return ranks;
}

// Where the file is cut, an end may be in what is missing.
void EndOpenSpans(ImportedThread& thread, const Tally& tally) {
  for (ImportedEvent& event : thread.events) {
    const bool lacks_end = event.kind == ImportedEvent::kBegin ||
                           (event.outcome == Outcome::kUnfinished && !event.has_own_order);
    if (!lacks_end) continue;
    if (event.kind == ImportedEvent::kBegin) event.kind = ImportedEvent::kScope;
    event.outcome = tally.cut_short != 0 ? Outcome::kLost : Outcome::kUnfinished;
    event.end_ns = std::max(tally.end_ns, event.begin_ns);
    event.end_order = ImportedEvent::kOrderMask;
  }
}

void SortThread(ImportedThread& thread, Nesting nesting, const std::vector<uint32_t>& ranks) {
  for (ImportedEvent& event : thread.events) {
    const bool has_no_order =
        nesting == Nesting::kByOwnOrder
            ? !event.has_own_order
            : nesting == Nesting::kByTimes && event.kind != ImportedEvent::kScope;
    if (has_no_order) event.order = event.end_order = 0;
  }
  const bool is_by_times = nesting == Nesting::kByTimes;
  SortUnlessSorted(thread.events, [&](const ImportedEvent& a, const ImportedEvent& b) {
    if (a.begin_ns != b.begin_ns) return a.begin_ns < b.begin_ns;
    if (!is_by_times && a.order != b.order) return a.order < b.order;
    return std::tuple(b.end_ns, ImportedEvent::Kind{a.kind}, uint32_t{a.order}, ranks[a.site]) <
           std::tuple(a.end_ns, ImportedEvent::Kind{b.kind}, uint32_t{b.order}, ranks[b.site]);
  });
  if (!is_by_times) return;
  // What ends at a time does so before anything begins then.
  for (ImportedEvent& event : thread.events) {
    event.order = 1;
    event.end_order = 0;
  }
}

void WorkOutMemory(std::deque<MemoryEvent>& events) {
  std::vector<MemoryEvent*> lacking;
  for (MemoryEvent& event : events) {
    if (event.peak_bytes == kUnknownBytes) lacking.push_back(&event);
  }
  StableSort(lacking,
             [](const MemoryEvent* a, const MemoryEvent* b) { return a->time_ns < b->time_ns; });
  std::map<std::string_view, std::pair<int64_t, int64_t>> totals;
  for (MemoryEvent* event : lacking) {
    auto& [current, peak] = totals[event->place];
    current = event->current_bytes != kUnknownBytes
                  ? event->current_bytes
                  : SaturatingAdd(current, IsFree(event->type) ? -event->bytes : event->bytes);
    event->current_bytes = current;
    event->peak_bytes = peak = std::max(peak, current);
  }
}

}  // namespace

void DropUntimedOps(ImportedTrace& trace) {
  const auto first = std::remove_if(trace.ops.begin(), trace.ops.end(), [](const ImportedOp& op) {
    return op.begin_ns == 0 && op.end_ns == 0;
  });
  trace.tally.invalid_device_records += static_cast<uint64_t>(trace.ops.end() - first);
  trace.ops.erase(first, trace.ops.end());
}

std::optional<std::pair<int64_t, int64_t>> ShiftTimes(ImportedTrace& trace, int64_t shift_ns) {
  int64_t first_ns = std::numeric_limits<int64_t>::max();
  int64_t last_ns = std::numeric_limits<int64_t>::min();
  const auto shift = [&](int64_t& time_ns) {
    time_ns = SaturatingAdd(time_ns, shift_ns);
    first_ns = std::min(first_ns, time_ns);
    last_ns = std::max(last_ns, time_ns);
  };
  const auto shift_spans = [&shift](auto& spans) {
    for (auto& span : spans) {
      shift(span.begin_ns);
      shift(span.end_ns);
    }
  };
  for (ImportedThread& thread : trace.threads) shift_spans(thread.events);
  shift_spans(trace.calls);
  shift_spans(trace.ops);
  for (ImportedPoint& point : trace.points) shift(point.begin_ns);
  for (MemoryEvent& event : trace.memory) shift(event.time_ns);
  return first_ns <= last_ns ? std::optional(std::pair(first_ns, last_ns)) : std::nullopt;
}

void PutInOrder(ImportedTrace& trace, const std::vector<Nesting>& nestings) {
  const std::vector<uint32_t> ranks = RankSites(trace);
  for (size_t index = 0; index < trace.threads.size(); ++index) {
    EndOpenSpans(trace.threads[index], trace.tally);
    SortThread(trace.threads[index], nestings[index], ranks);
  }
  const auto is_earlier = [&ranks](const auto& a, const auto& b) {
    if (a.begin_ns != b.begin_ns) return a.begin_ns < b.begin_ns;
    return std::pair(b.end_ns, ranks[a.site]) < std::pair(a.end_ns, ranks[b.site]);
  };
  SortUnlessSorted(trace.calls, is_earlier);
  SortUnlessSorted(trace.ops, is_earlier);
  std::stable_sort(trace.points.begin(), trace.points.end(),
                   [](const auto& a, const auto& b) { return a.begin_ns < b.begin_ns; });
  WorkOutMemory(trace.memory);
}

}  // namespace stint
