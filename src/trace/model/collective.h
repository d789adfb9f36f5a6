// What a trace says of a collective, and what its name means.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace stint {

struct Collective {
  std::string name;         // As its library has it, such as "_allgather_base".
  std::string group;        // Tells its ranks from any other group's. Empty if it is not known.
  uint32_t group_size = 0;  // 0 if it is not known.
  // The whole buffer, as NCCL's benchmarks count it: an all-gather's output, and a reduce-scatter's
  // input. 0 if it is not known.
  int64_t bytes = 0;
};

enum class CollectivePattern : uint8_t {
  kAllReduce,
  kAllGather,
  kReduceScatter,
  kAllToAll,
  kOneWay,  // A broadcast, a send or the like, which some ranks can leave before others arrive.
  kOther,
};

// By the name of a collective, a scope or a kernel.
CollectivePattern PatternOf(std::string_view name);

// What crosses each rank's link when the collective moves `bytes`, or 0 if that is not known. Over
// the time, it is NCCL's "bus bandwidth", which can be compared with the hardware's.
int64_t BusBytes(const Collective& collective, int64_t bytes);

}  // namespace stint
