#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "import/chrome/raw_event.h"
#include "import/chrome/thread_table.h"
#include "import/replay/imported_trace.h"

namespace stint {

// Turns counter events into points. A series of whole numbers is a counter, and any other a metric,
// so that no value is rounded.
class CounterTable {
 public:
  CounterTable(ImportedTrace& trace, ThreadTable& threads) : trace_(trace), threads_(threads) {}

  // False if it is empty, or has a series that is not a number. It takes the others.
  bool Add(const RawEvent& event, int64_t time_ns);
  // The trace's points must be in order by now.
  void Finish();

 private:
  // A name, a process, and whether it is the track of one of Stint's own metrics.
  using Key = std::tuple<std::string, ThreadTable::Label, bool>;

  struct Series {
    bool has_fractions = false;
    bool has_own_totals = false;
    uint32_t site = 0;
    int64_t last = 0;
    MetricData data = {};
  };

  void NameSeries();

  ImportedTrace& trace_;
  ThreadTable& threads_;
  std::map<Key, uint32_t> indexes_;
  std::vector<Series> series_;
};

}  // namespace stint
