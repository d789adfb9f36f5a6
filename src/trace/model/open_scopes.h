#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "trace/model/event.h"

namespace stint {

// The scopes that one recording leaves open, for the next to end.
struct OpenScopes {
  struct Scope {
    std::string name;
    uint32_t kind;
    int64_t begin_ns;
    int64_t self_ns;
    uint64_t key;
    Arguments args;
    bool is_instant;
    bool is_unknown;  // Its begin was lost.
    bool is_detached;
  };

  struct Thread {
    ThreadInfo info;
    int64_t now_ns;
    std::vector<Scope> scopes;  // Oldest first.
  };

  std::vector<Thread> threads;             // The one with the oldest scope first.
  std::map<uint64_t, int64_t> early_ends;  // By key: those of scopes that have yet to detach.
  uint64_t count = 0;
};

}  // namespace stint
