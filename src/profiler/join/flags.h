#pragma once

#include <string>

namespace stint {

// What Stint uses of the host's gflags.
struct Gflags {
  template <typename T, typename Argument>
  struct OfType {
    void (*define)(const char* name, const char* help, T* value, T* initial);
    bool (*watch)(const T* value, bool (*validator)(const char* name, Argument value));
  };

  bool (*get)(const char* name, std::string* value);
  OfType<bool, bool> switches;
  OfType<std::string, const std::string&> texts;
};

// Gives it a flag for each option, with the environment's value as its default.
void DefineFlags(const Gflags& gflags);

}  // namespace stint
