#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/lookup_cache.h"
#include "import/chrome/raw_event.h"
#include "import/replay/imported_trace.h"

namespace stint {

// Gives identities to a trace's processes and threads, whose ids may be numbers or any text.
class ThreadTable {
 public:
  // A number stands for itself, even if it was written as a string.
  using Label = int64_t;
  using Key = std::pair<Label, Label>;  // A process and a thread.

  explicit ThreadTable(ImportedTrace& trace) : trace_(trace) {}

  Label LabelOf(const JsonToken& id);
  std::string TextOf(Label label) const;
  // An index in the trace's threads.
  uint32_t ThreadOf(const Key& key);
  uint32_t ThreadOf(const RawEvent& event) { return ThreadOf(KeyOf(event)); }

  std::vector<Label> ProcessOfEachThread() const;

  void NameProcess(const RawEvent& event);
  void NameThread(const RawEvent& event);
  void NameProcess(Label pid, std::string_view name) { process_names_[pid] = name; }
  void NameThread(const Key& key, std::string_view name) { thread_names_[key].name = name; }
  // The names given so far to the event's process and thread, which may be empty.
  std::pair<std::string_view, std::string_view> NamesOf(const RawEvent& event);

  // Fills in the trace's threads and processes. A trace of Stint's own keeps its ids. Any other
  // takes its pid and program from the process with the most events.
  void Finish(bool is_own);

 private:
  struct Naming {
    std::string name;
    std::optional<uint64_t> os_id;
  };

  Key KeyOf(const RawEvent& event) { return {LabelOf(event.main.pid), LabelOf(event.main.tid)}; }
  std::string ProcessName(Label pid) const;
  std::map<Label, uint32_t> NumberProcesses(const std::vector<Key>& keys, bool is_own);

  ImportedTrace& trace_;
  SiteTable texts_;
  std::map<Key, uint32_t> threads_;
  LookupCache<uint32_t> recent_;
  std::map<Key, Naming> thread_names_;
  std::map<Label, std::string> process_names_;
};

}  // namespace stint
