#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/error.h"
#include "import/json/json_token.h"

namespace stint {

// An event of Chrome's format, not yet interpreted. It borrows its text.
struct RawEvent {
  struct Members {
    JsonToken phase, name, category, time, duration, pid, tid, id, role;
  };

  Members main;
  JsonFields rare;  // All other members but these:
  JsonFields args;
  JsonFields id2;
  JsonFields own;  // What Stint adds to its own exports.
};

// The event is good JSON, and makes no sense. The message is the cause.
class BadEvent : public Failure {
 public:
  using Failure::Failure;
};

// Takes what a trace's text holds.
class RawEventSink {
 public:
  // It may throw BadEvent.
  virtual void OnEvent(const RawEvent& event) = 0;
  // For what could not be read: one event, or text outside the events. A fault is a place and a
  // cause.
  virtual void OnUnreadEvent(const std::function<std::string()>& fault) = 0;
  virtual void OnUnreadText(const std::string& fault) = 0;

  // For the members beside traceEvents. A wanted one comes as a scalar, or as an object's fields.
  virtual bool WantsMember(std::string_view key) = 0;
  virtual void OnMember(std::string_view key, const JsonToken& value, const JsonFields& fields) = 0;

 protected:
  ~RawEventSink() = default;
};

}  // namespace stint
