#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/byte_io.h"
#include "import/json/json_token.h"
#include "trace/model/site_table.h"
#include "trace/model/stream.h"

namespace stint {

// Holds what only some imported events have, in a few bytes each, until they are replayed.
class DetailStore {
 public:
  using Handle = uint32_t;
  static constexpr Handle kNone = 0;

  // A record is any fields that the caller writes, then any arguments, then Keep().
  ByteWriter& fields() { return record_; }
  void AddArgument(std::string_view key, const JsonToken& value);
  // kNone for an empty record. Throws Failure when the store is full.
  Handle Keep();
  Handle Join(Handle first, Handle second);

  ByteReader Read(Handle handle) const;
  // Gives the scope the rest of a record.
  void CopyArguments(ByteReader record, Stream& stream, Scope& scope) const;

  uint64_t dropped_arguments() const { return dropped_arguments_; }

 private:
  void PutText(std::string_view text);
  std::string_view GetText(ByteReader& record) const;

  ByteWriter record_;
  std::vector<std::string> pages_;
  SiteTable texts_;
  std::string compact_;
  uint64_t dropped_arguments_ = 0;
};

// `text`, cut and marked if a .stint file could not hold it. It may borrow `buffer`.
std::string_view WithinTextLimit(std::string_view text, std::string& buffer);

}  // namespace stint
