#include "analysis/span_list.h"

#include <algorithm>
#include <deque>
#include <unordered_map>
#include <utility>

#include "base/arithmetic.h"

namespace stint {
namespace {

class SpanCollector final : public Sink {
 public:
  void OnThread(const Track& track) override {
    if (track.index >= open_.size()) open_.resize(track.index + 1);
    thread_names_[track.thread.id] = track.thread.name;
  }

  void OnSteps(const Track& track, Steps steps) override {
    std::vector<Entry*>& open = open_[track.index];
    for (const Step& step : steps) {
      if (step.begins()) {
        Entry& entry = entries_.emplace_back();
        entry.parent = open.empty() ? nullptr : open.back();
        entry.span.name = step.site->name;
        entry.span.type = step.site->type;
        entry.span.role = step.site->role;
        entry.span.thread_id = track.thread.id;
        entry.span.begin_ns = step.begin_ns();
        open.push_back(&entry);
      }
      if (step.ends()) {
        open.back()->span.cpu_ns = step.duration_ns;
        open.back()->span.self_ns = step.self_ns;
        open.pop_back();
      }
    }
  }

  void OnEnd(const Track& track, size_t position, int64_t end_ns, Outcome outcome) override {
    Close(Remove(track, position), track.open[position], end_ns, outcome);
  }

  void OnDetach(const Track& track, size_t position) override {
    Entry& entry = Remove(track, position);
    entry.span.detached = true;
    detached_[track.open[position].key] = &entry;
  }

  void OnDetachedEnd(const Scope& scope, const ThreadInfo& /*origin*/, int64_t end_ns,
                     Outcome outcome) override {
    Close(*detached_.extract(scope.key).mapped(), scope, end_ns, outcome);
  }

  std::vector<Span> Take() {
    std::vector<Entry*> kept;
    for (Entry& entry : entries_) {
      if (!entry.is_lost) kept.push_back(&entry);
    }
    // Stable, so a parent stays ahead of a child that began at the same moment.
    std::stable_sort(kept.begin(), kept.end(), [](const Entry* a, const Entry* b) {
      return a->span.begin_ns < b->span.begin_ns;
    });

    std::vector<Span> spans;
    spans.reserve(kept.size());
    for (Entry* entry : kept) {
      const Entry* parent = entry->parent;
      while (parent != nullptr && parent->is_lost) parent = parent->parent;
      Span& span = spans.emplace_back(std::move(entry->span));
      span.parent = parent == nullptr ? nullptr : parent->placed;
      span.thread = thread_names_[span.thread_id];
      entry->placed = &span;
    }
    return spans;
  }

 private:
  struct Entry {
    Span span;
    const Entry* parent = nullptr;
    const Span* placed = nullptr;
    bool is_lost = false;
  };

  Entry& Remove(const Track& track, size_t position) {
    std::vector<Entry*>& open = open_[track.index];
    Entry& entry = *open[position];
    open.erase(open.begin() + static_cast<ptrdiff_t>(position));
    return entry;
  }

  static void Close(Entry& entry, const Scope& scope, int64_t end_ns, Outcome outcome) {
    entry.is_lost = outcome == Outcome::kLost;
    entry.span.unfinished = outcome == Outcome::kUnfinished;
    entry.span.instant = scope.instant();
    entry.span.cpu_ns = Elapsed(scope.begin_ns, end_ns);
    entry.span.self_ns = scope.self_ns;
    if (scope.details != nullptr) {
      entry.span.args.insert(scope.details->args.begin(), scope.details->args.end());
    }
  }

  std::deque<Entry> entries_;
  std::vector<std::vector<Entry*>> open_;  // By Track::index.
  std::unordered_map<uint64_t, Entry*> detached_;
  std::unordered_map<uint64_t, std::string> thread_names_;
};

}  // namespace

std::vector<Span> ListSpans(const Source& source) {
  SpanCollector collector;
  source.Replay(collector);
  return collector.Take();
}

}  // namespace stint
