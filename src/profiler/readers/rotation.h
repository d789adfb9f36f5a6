#pragma once

#include "profiler/readers/metric_tracks.h"
#include "profiler/session/recording_output.h"
#include "record/read/drainer.h"

namespace stint {

// If the output is in parts, ends each as it fills. All four must live as long as the drainer
// works.
template <typename Writer>
void RotateWhenFull(Drainer& drainer, Stream& stream, Writer& writer, RecordingOutput& output) {
  if (!output.is_in_parts()) return;
  drainer.PauseWhen([&] { return output.IsPartFull(writer.unwritten_bytes()); },
                    [&](Ending ending) {
                      ending.readings = TakeReadings();
                      writer.EndPart(stream, ending, output);
                      output.NextPart();
                      writer.BeginPart(stream);
                    });
}

}  // namespace stint
