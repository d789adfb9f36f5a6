// Uses all of <stint/record_event.h> and <stint/request.h>, and the macros and handles of
// <stint/metrics.h>, and includes nothing else.

#include <stint/metrics.h>
#include <stint/record_event.h>
#include <stint/request.h>

int main(int argc, char** argv) {
  stint::SetThreadName("marker thread");
  stint::EnableOpInfoRecorder();
  stint::EnableMemoryRecorder();
  STINT_SCOPE("marker scope", {{"argc", argc}});
  STINT_SCOPE(argv[0]);
  stint::RecordEvent event([] { return "marker lazy"; }, "attr", stint::TracerEventType::Operator,
                           1, stint::EventRole::kInnerOp);
  event.AddArgs({{"rate", 0.5}});
  stint::RecordOpInfoSupplement("marker op", {{"x", {1, 2}}}, {{"fused", true}});
  stint::RecordMemEvent(argv, "marker place", 8);
  stint::RecordInstantEvent("marker instant");
  stint::PushEvent("marker push");
  stint::PopEvent();
  STINT_COUNTER("marker counter", argc);
  STINT_COUNTER(argv[0], 1);
  STINT_FN_COUNTER("marker::");
  STINT_VALUE_METRIC("marker value", argc);
  STINT_TIMED("marker time");
  static const stint::Metric kBytes("marker bytes", stint::MetricFnBytes);
  static const stint::Metric kOwn("marker own", [argc](double) { return std::to_string(argc); });
  static const stint::Counter kCounter("marker handle");
  kBytes.AddSample(48.0 * argc);
  kCounter.AddValue(1);
  const stint::TimedSection section(kOwn);
  stint::Request request("marker request", {{"argc", argc}});
  const stint::WorkingOn work(request.id());
  const stint::WorkingOn batch({request.id(), stint::RequestId()});
  request.AddArgs({{"marker status", 200}});
  event.Detach();
  event.End();
  stint::DisableOpInfoRecorder();
  stint::DisableMemoryRecorder();
  return stint::RecordEvent::IsEnabled() ? 1 : 0;
}
