// Finds what slow calls' arguments have in common, beyond what chance would give them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/why/sampled_call.h"

namespace stint {

// Such as tenant=t7, or bytes>=4096.
struct Condition {
  enum Relation : uint8_t { kEquals, kAtLeast, kAtMost };

  bool HoldsFor(const SampledCall& call) const;
  std::string Text(const NameList& names) const;

  NameId scope;  // As in CallArgument.
  NameId key;
  Relation relation;
  ArgValue value;
  double slow_fraction = 0;  // Of the calls for which it holds, how many are slow in this way.
};

// The condition that best tells `slow` from `others`, if it is too good for a coincidence. That
// allows for every key and value that was tried, and for `searches` such searches in all.
// `skips_repeated` leaves out the arguments of scopes that the slow calls ran several times.
std::optional<Condition> FindCondition(const std::vector<const SampledCall*>& slow,
                                       const std::vector<SampledCall>& others, double searches,
                                       bool skips_repeated);

}  // namespace stint
