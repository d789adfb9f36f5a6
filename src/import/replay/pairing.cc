#include "import/replay/pairing.h"

#include <algorithm>
#include <iterator>
#include <tuple>
#include <unordered_set>
#include <vector>

namespace stint {
namespace {

using EventsToPair = std::vector<ImportedEvent*>;

constexpr ptrdiff_t kMaxSearch = 256;

bool IsEarlierEdge(const ImportedEvent* a, const ImportedEvent* b) {
  return std::pair(a->begin_ns, uint32_t{a->order}) < std::pair(b->begin_ns, uint32_t{b->order});
}

// Returns whether they were in order already.
bool SortEdges(EventsToPair& edges) {
  if (std::is_sorted(edges.begin(), edges.end(), IsEarlierEdge)) return true;
  std::sort(edges.begin(), edges.end(), IsEarlierEdge);
  return false;
}

bool IsUnpaired(const ImportedEvent& event) {
  return event.kind == ImportedEvent::kBegin ||
         (event.kind == ImportedEvent::kEnd && event.outcome == Outcome::kLost);
}

// Some tools write ends whose names mean nothing, such as "end". They are known by a thread that
// has several ends, none with the name of a begin.
void ForgetMeaninglessNames(const EventsToPair& edges, const SiteTable& sites) {
  EventsToPair ends;
  std::unordered_set<uint32_t> begun;
  for (ImportedEvent* edge : edges) {
    if (edge->kind == ImportedEvent::kBegin) {
      begun.insert(sites.NameIndex(edge->site));
    } else if (edge->site == 0 || begun.count(sites.NameIndex(edge->site)) != 0) {
      return;
    } else {
      ends.push_back(edge);
    }
  }
  if (ends.size() < 2) return;
  for (ImportedEvent* end : ends) end->site = 0;
}

// An end closes the newest open begin of its name or, if it has no name, the newest of all. Any
// other end is a stray, which is marked as lost.
class Pairer {
 public:
  explicit Pairer(ImportedTrace& trace) : trace_(trace) {}

  // Returns whether each end closed the newest begin. Only if the file `was_sorted` does its order
  // say anything about edges of one time.
  bool Pair(EventsToPair& edges, ImportedEvent::Kind kind, bool was_sorted) {
    bool is_orderly = true;
    open_.clear();
    for (auto edge = edges.begin(); edge != edges.end(); ++edge) {
      if ((*edge)->kind == ImportedEvent::kEnd && FindOpen(**edge) == open_.rend()) {
        is_orderly &= !PullBeginForward(edge, edges.end());
      }
      ImportedEvent& event = **edge;
      if (event.kind == ImportedEvent::kBegin) {
        open_.push_back(&event);
        continue;
      }
      auto begin = FindOpen(event);
      if (begin == open_.rend()) {
        if (event.site != 0 || open_.empty()) {
          event.outcome = Outcome::kLost;
          continue;
        }
        begin = open_.rbegin();
      } else if (!was_sorted && FollowsItsLike(begin, event)) {
        ++begin;
      }
      is_orderly &= begin == open_.rbegin();
      Close(**begin, event, kind);
      open_.erase(std::next(begin).base());
    }
    return is_orderly;
  }

 private:
  uint32_t NameOf(const ImportedEvent& event) const {
    return event.site == 0 ? 0 : trace_.sites.NameIndex(event.site);
  }

  // In an unsorted file, a begin and an end of one name and time may be one call following another.
  // Says whether that is so here, rather than a call of no length inside the earlier one.
  bool FollowsItsLike(const EventsToPair::reverse_iterator& begin, const ImportedEvent& end) {
    const auto before = std::next(begin);
    return (*begin)->begin_ns == end.begin_ns && before != open_.rend() &&
           HaveOneName(**before, end) && (*before)->begin_ns != end.begin_ns;
  }

  bool HaveOneName(const ImportedEvent& a, const ImportedEvent& b) const {
    return a.site != 0 && NameOf(a) == NameOf(b);
  }

  EventsToPair::reverse_iterator FindOpen(const ImportedEvent& end) {
    const auto last = open_.rbegin() + std::min(open_.rend() - open_.rbegin(), kMaxSearch);
    const auto found = std::find_if(
        open_.rbegin(), last, [&](const ImportedEvent* each) { return HaveOneName(*each, end); });
    return found == last ? open_.rend() : found;
  }

  // In an unsorted file, a span of no length may have its end first.
  bool PullBeginForward(EventsToPair::iterator end, EventsToPair::iterator last) const {
    last = end + std::min(last - end, kMaxSearch);
    for (auto later = end; later != last && (*later)->begin_ns == (*end)->begin_ns; ++later) {
      if ((*later)->kind == ImportedEvent::kBegin && HaveOneName(**later, **end)) {
        std::rotate(end, later, later + 1);
        return true;
      }
    }
    return false;
  }

  void Close(ImportedEvent& begin, ImportedEvent& end, ImportedEvent::Kind kind) {
    end.outcome = Outcome::kFinished;
    begin.kind = kind;
    begin.end_ns = end.begin_ns;
    begin.end_order = end.order;
    begin.details = trace_.details.Join(begin.details, end.details);
  }

  ImportedTrace& trace_;
  EventsToPair open_;
};

// As clang writes them: each pair together, once it has ended. Times alone could not tell two that
// begin together apart.
bool AreWrittenInPairs(const EventsToPair& edges) {
  for (size_t i = 0; i < edges.size(); i += 2) {
    if (i + 1 == edges.size() || edges[i]->kind != ImportedEvent::kBegin ||
        edges[i + 1]->kind != ImportedEvent::kEnd || edges[i + 1]->begin_ns < edges[i]->begin_ns ||
        (i != 0 && edges[i + 1]->begin_ns < edges[i - 1]->begin_ns)) {
      return false;
    }
  }
  return true;
}

// Marks each span that lies inside another of its name.
void MarkNested(EventsToPair& edges) {
  edges.erase(
      std::remove_if(edges.begin(), edges.end(),
                     [](const ImportedEvent* each) { return each->kind != ImportedEvent::kAsync; }),
      edges.end());
  std::sort(edges.begin(), edges.end(), [](const ImportedEvent* a, const ImportedEvent* b) {
    return std::tuple(uint32_t{a->site}, a->begin_ns, b->end_ns) <
           std::tuple(uint32_t{b->site}, b->begin_ns, a->end_ns);
  });
  const ImportedEvent* outer = nullptr;
  for (ImportedEvent* span : edges) {
    span->is_nested =
        outer != nullptr && outer->site == span->site && span->end_ns <= outer->end_ns;
    if (!span->is_nested) outer = span;
  }
}

void AddAsyncSpan(const AsyncEdge& edge, ImportedTrace& trace) {
  ImportedEvent span = edge.event;
  if (span.kind == ImportedEvent::kEnd) {
    if (IsUnpaired(span)) ++trace.tally.dropped;
    return;
  }
  if (IsUnpaired(span)) span.outcome = Outcome::kUnfinished;
  span.kind = edge.is_scope ? ImportedEvent::kScope : ImportedEvent::kAsync;
  if (edge.is_scope) span.is_nested = false;
  trace.threads[edge.thread].events.push_back(span);
}

}  // namespace

bool PairThreadEvents(ImportedThread& thread, ImportedTrace& trace) {
  EventsToPair edges;
  bool has_whole_spans = false;
  for (ImportedEvent& event : thread.events) {
    has_whole_spans |= event.kind == ImportedEvent::kScope;
    if (event.kind == ImportedEvent::kBegin || event.kind == ImportedEvent::kEnd)
      edges.push_back(&event);
  }
  if (edges.empty()) return false;
  const bool was_sorted = SortEdges(edges);
  ForgetMeaninglessNames(edges, trace.sites);
  const bool is_orderly = Pairer(trace).Pair(edges, ImportedEvent::kScope, was_sorted);
  for (const ImportedEvent* edge : edges) {
    if (edge->kind == ImportedEvent::kEnd && IsUnpaired(*edge)) ++trace.tally.dropped;
  }
  thread.events.erase(
      std::remove_if(thread.events.begin(), thread.events.end(),
                     [](const ImportedEvent& each) { return each.kind == ImportedEvent::kEnd; }),
      thread.events.end());
  return is_orderly && !has_whole_spans;
}

void PairAsyncEdges(std::deque<AsyncEdge> edges, const std::vector<int64_t>& process_of_thread,
                    ImportedTrace& trace) {
  const auto place = [&](const AsyncEdge& edge) {
    return std::pair(edge.key, process_of_thread[edge.thread]);
  };
  std::stable_sort(edges.begin(), edges.end(),
                   [&](const AsyncEdge& a, const AsyncEdge& b) { return place(a) < place(b); });
  Pairer pairer(trace);
  EventsToPair chain;
  EventsToPair leftovers;
  while (!edges.empty()) {
    auto edge = edges.begin();
    while (edge != edges.end() && edge->key == edges.front().key) {
      chain.clear();
      for (const auto first = place(*edge); edge != edges.end() && place(*edge) == first; ++edge) {
        chain.push_back(&edge->event);
      }
      const bool was_sorted = AreWrittenInPairs(chain) || SortEdges(chain);
      pairer.Pair(chain, ImportedEvent::kAsync, was_sorted);
      std::copy_if(chain.begin(), chain.end(), std::back_inserter(leftovers),
                   [](const ImportedEvent* each) { return IsUnpaired(*each); });
      MarkNested(chain);
    }
    pairer.Pair(leftovers, ImportedEvent::kAsync, SortEdges(leftovers));
    leftovers.clear();
    for (ptrdiff_t count = edge - edges.begin(); count != 0; --count, edges.pop_front()) {
      AddAsyncSpan(edges.front(), trace);
    }
  }
}

}  // namespace stint
