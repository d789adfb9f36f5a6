#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "trace/model/event.h"

namespace stint {

// What a detached scope was given by AddArgs(), on any threads and so in any order.
struct LateArguments {
  struct Argument {
    uint64_t serial;
    std::string key;
    ArgValue value;
  };

  std::vector<Argument> latest;  // Of each key.
  uint64_t seen = 0;
  uint64_t expected = 0;    // Known once its end has come.
  bool lacks_some = false;  // Statistics had no spare room for them.
};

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
    bool lacks_values;
    std::string file;
    uint32_t line;
  };

  struct Thread {
    ThreadInfo info;
    int64_t now_ns;
    std::vector<Scope> scopes;  // Oldest first.
  };

  std::vector<Thread> threads;             // The one with the oldest scope first.
  std::map<uint64_t, int64_t> early_ends;  // By key: those of scopes that have yet to detach.
  std::map<uint64_t, LateArguments> late_arguments;
  uint64_t count = 0;
};

}  // namespace stint
