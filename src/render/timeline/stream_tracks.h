#pragma once

#include <cstdint>
#include <deque>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "trace/model/device_record.h"

namespace stint {

// What a timeline calls the track of an operation's stream and kind.
std::string StreamName(const OpRecord& op);

// Gives each device operation a track on which it overlaps nothing, as timeline viewers need. A
// stream has one track, and more only where its operations overlap.
class StreamTracks {
 public:
  struct Track {
    uint32_t device;  // Both count from 0, in order of first use.
    uint32_t number;
    bool is_new_device;
    std::string new_name;  // Set on its first use.
  };

  // Nothing, if there are too many tracks.
  std::optional<Track> Place(const OpRecord& op);

 private:
  struct Row {
    bool TryAdd(int64_t begin_ns, int64_t end_ns);

    uint32_t number = 0;
    int64_t forgotten_until_ns = std::numeric_limits<int64_t>::min();
    std::deque<std::pair<int64_t, int64_t>> taken;  // The latest, in order.
  };

  std::map<std::string, uint32_t, std::less<>> devices_;
  // By device, stream and the kind, or kKernel for all kinds of work.
  std::map<std::tuple<uint32_t, uint64_t, DeviceOpKind>, std::vector<Row>> streams_;
  uint32_t row_count_ = 0;
};

}  // namespace stint
