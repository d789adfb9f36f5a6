// What `stint ctl` does to the recording: all that flags can. Each throws Failure to refuse.
#pragma once

#include <functional>

#include "profiler/session/session.h"

namespace stint {

struct RecordingState {
  Options options;  // Every one is set.
  bool is_recording;
  bool is_programs_own;
  Triggers::Counts triggers;
};
RecordingState CurrentState();

// All of the changes, or none. It returns once any recording that they end has been written.
void Reconfigure(Options changes, bool starts);
Ended StopForOperator();
// The result ends it.
std::function<Ended()> BeginCapture(Options options);

}  // namespace stint
