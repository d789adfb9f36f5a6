#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "analysis/narrowing/narrowing.h"
#include "trace/model/sink.h"

namespace stint {

class Labeller;

// On the events' clock.
struct TimeWindow {
  bool Has(int64_t time_ns) const { return from_ns <= time_ns && time_ns < to_ns; }
  bool HasWhole(int64_t begin_ns, int64_t end_ns) const { return Has(begin_ns) && end_ns <= to_ns; }

  int64_t from_ns = std::numeric_limits<int64_t>::min();
  int64_t to_ns = std::numeric_limits<int64_t>::max();
};

// The threads and times that a Narrowing picks in one recording. It borrows the narrowing.
class EventSelection {
 public:
  // A thread may get its name after its events, a step may come after other threads' work in it,
  // and a recording's end comes last. So these take a pass of their own over the recording. So
  // does --where, to learn which thread made each runtime call.
  static bool NeedsFirstPass(const Narrowing& narrowing) {
    return narrowing.steps || narrowing.last_ns || !narrowing.threads.empty() ||
           !narrowing.where.empty();
  }

  // It looks at the halves of the recording that `reader` will read.
  EventSelection(const Narrowing& narrowing, const Source& source, const Sink& reader);

  // Call it before the questions about times.
  void SetStart(int64_t start_ns);

  // For --where. Of the runtime calls, it then has only those in the scopes that were selected.
  void Follow(const Labeller& labeller) { labeller_ = &labeller; }

  // Whether device work with no known launch can be placed by its time alone.
  bool GoesByTimeAlone() const { return HasAllThreads() && labeller_ == nullptr; }
  bool HasAllThreads() const { return narrowing_.threads.empty(); }
  bool HasThread(const ThreadInfo& thread) const {
    return HasAllThreads() || threads_.count(thread.id) != 0;
  }
  // Each process that has the steps goes by its own. The others go by all of those.
  TimeWindow WindowOf(uint32_t pid) const;
  TimeWindow WindowOfAll() const { return Clipped(all_steps_); }
  // For device records, which know a thread by the system's id.
  bool HasMoment(uint32_t os_id, int64_t time_ns) const;

  // A sentence's end, such as "has no step 9: its steps are 1-4", or empty if nothing is missing.
  const std::string& lack() const { return lack_; }

 private:
  class FirstPass;

  // A thread that has had a system id.
  struct Holder {
    uint64_t thread;
    uint32_t pid;
    int64_t first_ns;
  };

  bool HasBareThread(uint32_t os_id) const;
  TimeWindow Clipped(TimeWindow window) const;

  const Narrowing& narrowing_;
  const Labeller* labeller_ = nullptr;
  TimeWindow asked_window_;
  TimeWindow all_steps_;
  std::map<uint32_t, TimeWindow> steps_by_process_;
  std::unordered_set<uint64_t> threads_;
  std::unordered_map<uint32_t, std::vector<Holder>> holders_;
  std::string lack_;
};

}  // namespace stint
