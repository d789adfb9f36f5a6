#include "trace/model/collective.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "base/text/text.h"
#include "base/text/units.h"

namespace stint {

CollectivePattern PatternOf(std::string_view name) {
  std::string letters = SpacedWords(name.substr(0, name.find_first_of("<(", 1)));
  letters.erase(std::remove(letters.begin(), letters.end(), ' '), letters.end());
  if (HasAnyPart(letters, {"allreduce", "crossdevicereduce"})) return CollectivePattern::kAllReduce;
  if (HasAnyPart(letters, {"allgather"})) return CollectivePattern::kAllGather;
  if (HasAnyPart(letters, {"reducescatter"})) return CollectivePattern::kReduceScatter;
  if (HasAnyPart(letters, {"alltoall"})) return CollectivePattern::kAllToAll;
  // NCCL's kernel of this name also runs all-to-alls.
  if (HasAnyPart(letters, {"sendrecv"})) return CollectivePattern::kOther;
  return HasAnyPart(letters, {"broadcast", "bcast", "send", "recv", "gather", "scatter", "reduce"})
             ? CollectivePattern::kOneWay
             : CollectivePattern::kOther;
}

int64_t BusBytes(const Collective& collective, int64_t bytes) {
  const CollectivePattern pattern = PatternOf(collective.name);
  const int64_t ranks = collective.group_size;
  if (pattern == CollectivePattern::kOther || ranks == 0) return 0;
  if (pattern == CollectivePattern::kOneWay) return bytes;
  const int64_t of_others = ScaledRatio(ranks - 1, ranks, bytes);
  return pattern == CollectivePattern::kAllReduce ? SaturatingAdd(of_others, of_others) : of_others;
}

}  // namespace stint
