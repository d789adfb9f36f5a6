#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string_view>

#include "base/name_table.h"
#include "trace/chunk/chunk_layout.h"

namespace stint {

// The running and peak bytes of each place. They depend on the order of all threads' events, so
// they are kept as the events happen, without locks.
class MemoryLedger {
 public:
  // Fills in the event's totals. Returns its place, which is "(other)" past the limit.
  std::string_view Enter(std::string_view place, chunk::Memory& event);

 private:
  static constexpr size_t kMaxPlaces = 256;

  struct Balance {
    std::atomic<int64_t> current{0};
    std::atomic<int64_t> peak{0};
  };
  struct alignas(64) Place {
    Balance allocated;
    Balance reserved;
  };

  NameTable names_{kMaxPlaces * 64};
  std::array<Place, kMaxPlaces + 1> places_;
};

}  // namespace stint
