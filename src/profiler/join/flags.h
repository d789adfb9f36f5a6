#pragma once

#include <string>

#include "stint/options.h"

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

// Gives the switches among the flags these values, which were set past gflags. A switch is applied
// only when its value changes, so gflags must know the value in force.
void ShowInSwitches(const Options& changes);

}  // namespace stint
