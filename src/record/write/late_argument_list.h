#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "record/pool/detached_table.h"
#include "record/write/lane_writer.h"

namespace stint {

// The latest values that a scope has got since it was detached, as many as fit an entry of the
// DetachedTable. A ring may overwrite their own records long before the scope ends.
class LateArgumentList {
 public:
  // The table's key for the list of this scope. Tokens are multiples of 4.
  static uint64_t KeyOf(uint64_t token) { return token + 2; }

  // It takes the scope's list out of the table, if it has one there.
  LateArgumentList(DetachedTable& table, uint64_t token, bool is_listed);

  // One that does not fit is left out, and so is its key's earlier value.
  void Set(uint32_t serial, const ArgumentTexts& argument);
  // False if there is nothing to keep.
  bool PutInTable();

 private:
  static constexpr size_t kHeadBytes = chunk::BytesOf<chunk::RestatedLateArguments>();

  DetachedTable& table_;
  const uint64_t token_;
  DetachedTable::Buffer record_;
  size_t size_ = kHeadBytes;
};

}  // namespace stint
