#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "trace/chunk/chunk_records.h"

namespace stint::chunk {

// Finds which scopes were open at some time, from the records of one of a thread's chunks.
class OpenScopeFinder {
 public:
  explicit OpenScopeFinder(std::string_view records) : records_(records) {}

  // The outermost kMaxRestatedScopes, with 0 for a name that is not in the table. The times that
  // are asked for must not go back.
  std::vector<NameRef> NamesAt(uint64_t ticks);

 private:
  // False, and changes nothing, for a record from after that time.
  template <typename Record>
  bool Take(const Record& record, std::string_view text, uint64_t until_ticks);

  Records records_;
  uint64_t window_ = 0;
  std::vector<Restated> open_;
};

}  // namespace stint::chunk
