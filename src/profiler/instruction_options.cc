// The parts of <stint/instruction.h> that set options.

#include <stint/instruction.h>

#include "profiler/controller.h"

namespace stint {

void SetSelfCheckAccuracy(const std::string& where) {
  Controller::Get().settings().Override(&Options::self_check_accuracy, where);
}

void SetSelfCheckAccuracyNum(int count) {
  Controller::Get().settings().Override(&Options::self_check_accuracy_num, count);
}

void SetStopAtNan(bool enabled) {
  Controller::Get().settings().Override(&Options::stop_at_nan, enabled);
}
void SetSyncRun(bool enabled) {
  Controller::Get().settings().Override(&Options::sync_run, enabled);
}

}  // namespace stint
