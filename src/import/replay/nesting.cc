#include "import/replay/nesting.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "base/text/text.h"
#include "base/text/units.h"

namespace stint {
namespace {

struct Overlaps {
  uint64_t spans = 0;         // Those that began inside another and outlasted it.
  uint64_t lost_returns = 0;  // Python's calls into C that were made unfinished.
};

bool IsWholeScope(const ImportedEvent& event) {
  return event.kind == ImportedEvent::kScope && event.outcome == Outcome::kFinished;
}

// `next` is where to search the thread's events from. Calls come in order, so it only moves on.
bool EnclosesAScope(const ImportedCall& call, const std::deque<ImportedEvent>& events,
                    size_t& next) {
  constexpr size_t kMaxTried = 64;
  while (next != events.size() && events[next].begin_ns < call.begin_ns) ++next;
  const size_t last = std::min(events.size(), next + kMaxTried);
  for (size_t i = next; i != last && events[i].begin_ns < call.end_ns; ++i) {
    const ImportedEvent& event = events[i];
    // A scope with the call's own times is the one that made it.
    if (IsWholeScope(event) && event.begin_ns < event.end_ns && event.end_ns <= call.end_ns &&
        (event.begin_ns != call.begin_ns || event.end_ns != call.end_ns)) {
      return true;
    }
  }
  return false;
}

// A runtime call is a leaf of the tree, so one that encloses scopes must become a scope. If it
// launched anything, a call of no length at its start stands for that.
void TurnEnclosingCallsIntoScopes(ImportedTrace& trace, const std::vector<Nesting>& nestings) {
  std::vector<size_t> cursors(trace.threads.size());
  std::vector<ImportedCall*> enclosing;
  for (ImportedCall& call : trace.calls) {
    if (nestings[call.thread] == Nesting::kByTimes &&
        EnclosesAScope(call, trace.threads[call.thread].events, cursors[call.thread])) {
      enclosing.push_back(&call);
    }
  }
  if (enclosing.empty()) return;

  std::vector<uint64_t> launched;
  for (const ImportedOp& op : trace.ops) {
    if (op.correlation != 0) launched.push_back(op.correlation);
  }
  std::sort(launched.begin(), launched.end());
  const uint32_t launch = trace.SiteOf("(launch)", TracerEventType::CudaRuntime).index;
  std::vector<ptrdiff_t> added(trace.threads.size());
  for (ImportedCall* call : enclosing) {
    ImportedEvent& scope = trace.threads[call->thread].events.emplace_back();
    scope.begin_ns = call->begin_ns;
    scope.end_ns = std::exchange(call->end_ns, call->begin_ns);
    scope.site = std::exchange(call->site, launch);
    scope.order = 1;  // As PutInOrder() leaves it.
    ++added[call->thread];
  }
  const auto launches_nothing = [&](const ImportedCall& call) {
    return call.site == launch && !std::binary_search(launched.begin(), launched.end(), call.id);
  };
  trace.calls.erase(std::remove_if(trace.calls.begin(), trace.calls.end(), launches_nothing),
                    trace.calls.end());
  for (size_t thread = 0; thread < added.size(); ++thread) {
    std::deque<ImportedEvent>& events = trace.threads[thread].events;
    std::inplace_merge(events.begin(), events.end() - added[thread], events.end(),
                       [](const ImportedEvent& a, const ImportedEvent& b) {
                         return std::pair(a.begin_ns, b.end_ns) < std::pair(b.begin_ns, a.end_ns);
                       });
  }
}

// Gives each of a thread's spans a parent that holds nearly all of it.
class TreeMaker {
 public:
  TreeMaker(ImportedTrace& trace, std::deque<ImportedEvent>& events, Overlaps& overlaps)
      : trace_(trace), events_(events), overlaps_(overlaps) {}

  void Make() {
    for (const ImportedEvent& span : events_) {
      if (!IsWholeScope(span)) continue;
      if (IsPython(span)) python_end_ns_ = std::max(python_end_ns_, span.end_ns);
      if (IsPython(span) || IsStep(span)) last_python_begin_ns_ = span.begin_ns;
    }
    for (ImportedEvent& span : events_) {
      if (IsWholeScope(span)) Place(span);
    }
  }

 private:
  bool IsPython(const ImportedEvent& span) const {
    return trace_.sites[span.site].type == TracerEventType::PythonOp;
  }
  bool IsStep(const ImportedEvent& span) const {
    return trace_.sites[span.site].type == TracerEventType::ProfileStep;
  }

  bool Holds(const ImportedEvent& outer, const ImportedEvent& span) const {
    if (span.end_ns <= outer.end_ns) return true;
    // Steps, and calls of one name, follow one another.
    if (IsStep(span) || span.site == outer.site) return false;
    // A `with` block begins inside its __enter__, and is no part of that however slow it is.
    const bool is_operator = trace_.sites[span.site].type == TracerEventType::Operator;
    if (IsPython(outer) && !IsPython(span) && !is_operator) return false;
    // A little overhang is taken for rounding. A step allows much more, or it would lose its work
    // to a function that ends it.
    const int64_t allowed_ns = Elapsed(span.begin_ns, span.end_ns) / (IsStep(outer) ? 2 : 10);
    return Elapsed(outer.end_ns, span.end_ns) <= allowed_ns;
  }

  // Where Python tells PyTorch of no return from C, the call ends with a later one, or with the
  // profile.
  bool NeverReturned(const ImportedEvent& span) const {
    if (!IsPython(span) || !StartsWith(trace_.sites[span.site].name, "<built-in ")) return false;
    if (span.end_ns == python_end_ns_ && span.begin_ns < last_python_begin_ns_) return true;
    constexpr int64_t kRoundingNs = 1000;
    return !open_.empty() && IsPython(*open_.back()) &&
           Elapsed(open_.back()->end_ns, span.end_ns) > kRoundingNs;
  }

  void ForgetEnded(int64_t time_ns) {
    while (!open_.empty() && open_.back()->end_ns <= time_ns) open_.pop_back();
  }

  void Place(ImportedEvent& span) {
    ForgetEnded(span.begin_ns);
    if (NeverReturned(span)) {
      ++overlaps_.lost_returns;
      span.kind = ImportedEvent::kAsync;
      span.outcome = Outcome::kUnfinished;
      span.end_ns = std::max(span.end_ns, trace_.tally.end_ns);
      return;
    }
    if (!open_.empty() && open_.back()->end_ns < span.end_ns) ++overlaps_.spans;
    while (!open_.empty() && !Holds(*open_.back(), span)) {
      Detach(*open_.back(), span.begin_ns);
      open_.pop_back();
      ForgetEnded(span.begin_ns);
    }
    open_.push_back(&span);
  }

  // It keeps its duration, but from then on is nobody's parent and has no self time.
  void Detach(ImportedEvent& span, int64_t time_ns) {
    if (span.has_placement) return;
    const Placement placement{WrappingSubtract(span.end_ns, time_ns), 0, /*is_detached=*/1};
    span.has_placement = true;
    trace_.details.fields().Append({reinterpret_cast<const char*>(&placement), sizeof placement});
    trace_.details.fields().Append(trace_.details.Read(span.details).Rest());
    span.details = trace_.details.Keep();
  }

  ImportedTrace& trace_;
  std::deque<ImportedEvent>& events_;
  Overlaps& overlaps_;
  std::vector<ImportedEvent*> open_;
  int64_t python_end_ns_ = std::numeric_limits<int64_t>::min();
  int64_t last_python_begin_ns_ = std::numeric_limits<int64_t>::min();  // Or of a step.
};

}  // namespace

void MakeTrees(ImportedTrace& trace, const std::vector<Nesting>& nestings) {
  TurnEnclosingCallsIntoScopes(trace, nestings);
  Overlaps overlaps;
  for (size_t thread = 0; thread < trace.threads.size(); ++thread) {
    if (nestings[thread] != Nesting::kByTimes) continue;
    TreeMaker(trace, trace.threads[thread].events, overlaps).Make();
  }
  if (overlaps.spans != 0) {
    trace.AddNote(fmt::format(
        "Found {} partly overlapping an earlier one. Each keeps its duration, and in the tree is "
        "under the span that holds nearly all of it.",
        FormatQuantity(overlaps.spans, "span")));
  }
  if (overlaps.lost_returns != 0) {
    trace.AddNote(fmt::format("Counted {} from Python into C as unfinished, for want of a return.",
                              FormatQuantity(overlaps.lost_returns, "call")));
  }
}

}  // namespace stint
