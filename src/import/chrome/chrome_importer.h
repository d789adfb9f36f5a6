#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <string>

#include "base/os/stream_io.h"
#include "import/chrome/counter_table.h"
#include "import/chrome/device_table.h"
#include "import/chrome/raw_event.h"
#include "import/chrome/thread_table.h"
#include "import/chrome/trace_facts.h"
#include "import/producers/categories.h"
#include "import/producers/torch_collectives.h"
#include "import/replay/imported_trace.h"
#include "import/replay/pairing.h"

namespace stint {

// Reads Chrome's JSON trace format, as any tool writes it. docs/importing.md has the rules.
class ChromeImporter final : private RawEventSink {
 public:
  // Without arguments it is faster and smaller, and gives the same statistics.
  explicit ChromeImporter(bool keeps_arguments) : keeps_arguments_(keeps_arguments) {}

  // Tells a trace from other text, by reading up to its first good event. Throws Failure.
  static bool FindsAnEvent(ByteInput& utf8);

  // Once for a trace, or for each of its parts. Throws Failure, which starts with `name`.
  void Read(ByteInput& utf8, const std::string& name);
  uint64_t first_part() const { return facts_.first_part(); }
  // Call it once, last.
  std::unique_ptr<ImportedTrace> Finish();

 private:
  void OnEvent(const RawEvent& event) override;
  void OnUnreadEvent(const std::function<std::string()>& fault) override {
    facts_.NoteUnreadEvent(fault);
  }
  void OnUnreadText(const std::string& fault) override { facts_.NoteUnreadText(fault); }
  bool WantsMember(std::string_view key) override { return facts_.WantsMember(key); }
  void OnMember(std::string_view key, const JsonToken& value, const JsonFields& fields) override {
    facts_.ReadMember(key, value, fields);
  }

  void AddEvent(const RawEvent& event, char phase);
  Category CategoryOfSpan(const RawEvent& event);
  void AddWhole(const RawEvent& event, int64_t begin_ns, std::optional<int64_t> end_ns);
  void AddComplete(const RawEvent& event);
  void AddDeviceRecord(const RawEvent& event, const Category& category, int64_t begin_ns,
                       int64_t end_ns);
  void AddEdge(const RawEvent& event, ImportedEvent::Kind kind, bool is_async);
  void AddInstant(const RawEvent& event);
  void AddFlow(const RawEvent& event, const JsonToken& id, FlowPoint::Phase phase);
  void AddMetadata(const RawEvent& event);
  ImportedEvent EventAt(ImportedEvent::Kind kind, int64_t time_ns) const;
  ImportedEvent MakeEvent(const RawEvent& event, const Category& category, ImportedEvent::Kind kind,
                          int64_t begin_ns, int64_t end_ns);
  bool PutPlacement(const RawEvent& event, int64_t end_ns);
  void PutArguments(const RawEvent& event);
  uint64_t KeyOf(const RawEvent& event, const JsonToken& id);
  std::deque<ImportedEvent>& EventsOf(const RawEvent& event) {
    return trace_->threads[threads_.ThreadOf(event)].events;
  }

  bool keeps_arguments_;
  std::unique_ptr<ImportedTrace> trace_ = std::make_unique<ImportedTrace>();
  ThreadTable threads_{*trace_};
  CounterTable counters_{*trace_, threads_};
  DeviceTable devices_{*trace_, threads_};
  CollectiveScopes collective_scopes_;
  TraceFacts facts_{*trace_};
  std::deque<AsyncEdge> async_edges_;
  uint64_t event_count_ = 0;  // Of those that were read.
  bool has_xla_ = false;
  bool stops_at_an_event_ = false;
};

}  // namespace stint
