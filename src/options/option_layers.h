#pragma once

#include <optional>

#include "stint/options.h"

namespace stint {

// Who overrides whom: each layer wins over those before it.
struct OptionLayers {
  // The options of a recording that Start() would begin with `own`, or with none the one that the
  // flags ask for. Every field is set, and the clock is that of `own`.
  Options Resolve(const Options& own) const;
  Options Resolve() const;
  Options Current() const { return code ? Resolve(*code) : Resolve(); }
  // What all the layers say, without the defaults.
  Options Merged() const;

  // For an operator, whose changes are those of flags, but win over the program's earlier calls.
  void OverrideAsFlags(const Options& changes);

  Options environment;
  Options flags;
  Options overrides;               // From the Enable, Disable and Set calls.
  std::optional<Options> code;     // While a recording that Start() began runs.
  std::optional<Options> capture;  // While `stint ctl capture` runs.
  bool is_child = false;           // A forked child must not take its parent's files.
};

}  // namespace stint
