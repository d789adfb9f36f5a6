#pragma once

#include "base/os/stream_io.h"
#include "profiler/readers/metric_tracks.h"
#include "profiler/readers/pace.h"
#include "trace/model/stream.h"

namespace stint {

// Keeps a streamed output whole, so that if the process hangs and is killed it shows what was open.
class ProvisionalEnd {
 public:
  template <typename Writer>
  void Checkpoint(Stream& stream, Ending ending, const Writer& writer, ByteOutput& output) {
    stream.Checkpoint(ending.tally);
    pace_.RunIfDue([&] {
      ending.tally.cut_short = 1;
      ending.readings = TakeReadings();
      output.WriteProvisionalEnd(stream.Rehearse(writer, ending));
    });
  }

 private:
  Pace pace_;
};

}  // namespace stint
