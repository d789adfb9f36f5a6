#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

#include "import/chrome/raw_event.h"

namespace stint {

// Decodes pieces of a trace with simdjson.
class EventParser {
 public:
  // How far past the end of a piece it may read.
  static constexpr size_t kPaddingBytes = 128;

  explicit EventParser(RawEventSink& sink);
  ~EventParser();

  // `list` is meant to be an array of events, but may end anywhere, and a space must follow it.
  // Hands on its events as far as all is well, and returns the offset after the last, or 0.
  size_t ParseList(std::string_view list);

  // These take text that has passed a JsonChecker, and throw BadEvent.
  void ParseEvent(std::string_view text);
  void ParseMember(std::string_view key, std::string_view text);

 private:
  class Walker;

  RawEventSink& sink_;
  std::unique_ptr<Walker> walker_;
};

}  // namespace stint
