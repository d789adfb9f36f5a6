#pragma once

#include <cstdint>
#include <map>

#include "analysis/summary/summary.h"

namespace stint {

// Each recording numbers its threads afresh. This makes one thread again of those that have the
// same system id in different recordings of one process.
class ThreadJoiner {
 public:
  // The recording had the threads with ids up to `highest_id` that no earlier one had.
  void EndRecording(uint64_t process_key, uint64_t highest_id) {
    process_by_highest_id_.emplace(highest_id, process_key);
  }

  // A joined thread has its first id and its last name.
  void Join(Summary& summary) const;

 private:
  std::map<uint64_t, uint64_t> process_by_highest_id_;
};

}  // namespace stint
