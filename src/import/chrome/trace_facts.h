#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "import/chrome/raw_event.h"
#include "import/replay/imported_trace.h"

namespace stint {

// Gathers what a trace says of itself: whose it is, when it ran, and what it has lost.
class TraceFacts {
 public:
  explicit TraceFacts(ImportedTrace& trace) : trace_(trace) {}

  // Does nothing unless it is one of Stint's metadata events.
  void ReadMetadata(const RawEvent& event);
  bool WantsMember(std::string_view key);
  void ReadMember(std::string_view key, const JsonToken& value, const JsonFields& fields);
  void NoteSkipped(std::string_view what);
  void NoteUnreadEvent(const std::function<std::string()>& fault);
  void NoteUnreadText(const std::string& fault);
  // The faults of the first few events that could not be read.
  const std::vector<std::string>& faults() const { return faults_; }

  bool is_own() const { return is_own_; }
  // The number of the first file read, if it is one of several parts, or else 0.
  uint64_t first_part() const { return parts_.empty() ? 0 : *parts_.begin(); }
  // What the events' times count from, on the recording's clock.
  int64_t origin_ns() const { return origin_ns_; }

  // Takes the span of the events, on the recording's clock, if there are any.
  void Finish(std::optional<std::pair<int64_t, int64_t>> span);

 private:
  void ReadRecording(const RawEvent& event);
  void ReadEnd(const JsonFields& args);
  void ReadMetric(const JsonFields& args);

  ImportedTrace& trace_;
  bool is_own_ = false;
  int64_t origin_ns_ = 0;
  std::optional<int64_t> base_wall_ns_;
  std::optional<int64_t> end_ns_;
  std::set<uint64_t> parts_;
  bool has_last_part_ = false;
  std::map<std::string, uint64_t, std::less<>> skipped_;
  std::set<std::string> unread_members_;
  uint64_t unread_events_ = 0;
  std::vector<std::string> faults_;
  std::string text_fault_;
};

}  // namespace stint
