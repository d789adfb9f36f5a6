#include "device/conformance.h"

#include <pthread.h>

#include <atomic>
#include <thread>

#include "support/errors.h"

namespace stint::test {

using std::chrono::milliseconds;

void Conformance::SetUp() {
  rig_ = GetParam()();
  if (!rig_) GTEST_SKIP() << "there is no such device here";
}

void Conformance::TearDown() {
  gate_.reset();
  rig_.reset();
}

void Conformance::RecordHeld(DeviceEvent& event) {
  gate_ = std::make_shared<std::promise<void>>();
  rig_->Enqueue(0, [open = gate_->get_future().share()] { open.wait(); });
  event.Record(rig_->Context(0));
}

void Conformance::Release(DeviceEvent& event) {
  gate_.reset();
  if (IsCpu()) event.SetFinished();
}

void Conformance::Await(int queue) {
  const auto done = std::make_shared<std::promise<void>>();
  rig_->Enqueue(queue, [done] { done->set_value(); });
  done->get_future().wait();
}

namespace {

TEST_P(Conformance, GoesThroughItsStatuses) {
  DeviceEvent event = NewEvent();
  for (int round = 0; round < 2; ++round) {
    EXPECT_EQ(event.status(), EventStatus::kInitialized);
    EXPECT_FALSE(event.Query());
    EXPECT_EQ(event.Finish(Timeout(0)), EventStatus::kInitialized);
    RecordHeld(event);
    EXPECT_EQ(event.status(), EventStatus::kScheduled);
    EXPECT_FALSE(event.Query());
    Release(event);
    EXPECT_EQ(event.Finish(), EventStatus::kSuccess);
    EXPECT_TRUE(event.Query());
    event.Reset();
  }
}

TEST_P(Conformance, WaitsTimeOut) {
  for (const bool blocking : {false, true}) {
    DeviceEvent event = NewEvent(GenerateDeviceEventFlag(false, blocking));
    RecordHeld(event);
    EXPECT_EQ(event.Finish(milliseconds(2)), EventStatus::kScheduled);
    EXPECT_EQ(event.Finish(milliseconds(-1)), EventStatus::kScheduled);
    EXPECT_EQ(event.Wait({}, milliseconds(2)), EventStatus::kScheduled);
    Release(event);
    EXPECT_EQ(event.Wait({}), EventStatus::kSuccess);
  }
}

TEST_P(Conformance, NoWaitIsACancellationPoint) {
  DeviceEvent event = NewEvent(kEventBlocking);
  RecordHeld(event);
  int waits = 0;
  std::thread([&] {
    pthread_cancel(pthread_self());  // It takes effect at the first cancellation point.
    waits += event.Finish(milliseconds(2)) == EventStatus::kScheduled ? 1 : 0;
    waits += event.Watch()(milliseconds(2)) == EventStatus::kScheduled ? 1 : 0;
    waits += event.Wait({}, milliseconds(2)) == EventStatus::kScheduled ? 1 : 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, nullptr);
  }).join();
  EXPECT_EQ(waits, 3);
  Release(event);
}

TEST_P(Conformance, AFailureWakesWaitersAndLasts) {
  DeviceEvent event = NewEvent();
  RecordHeld(event);
  std::future<EventStatus> waiter = std::async(std::launch::async, [&] { return event.Finish(); });
  event.SetFailed();
  EXPECT_EQ(waiter.get(), EventStatus::kFailed);
  gate_.reset();
  Await(0);
  EXPECT_EQ(event.status(), EventStatus::kFailed);
  EXPECT_FALSE(event.Query());
  EXPECT_THAT([&] { event.SetFailed(); }, Refuses(ErrorCode::kPreconditionNotMet, "failed"));
  event.Reset();
  EXPECT_EQ(event.status(), EventStatus::kInitialized);
}

TEST_P(Conformance, ALaterRecordingHidesNoCompletion) {
  DeviceEvent event = NewEvent();
  RecordHeld(event);
  const EventWaiter first = event.Watch();
  Release(event);
  RecordHeld(event);
  EXPECT_EQ(first(kForever), EventStatus::kSuccess);
  EXPECT_EQ(event.status(), EventStatus::kScheduled);

  const EventWaiter second = event.Watch();
  Release(event);
  event.Reset();
  EXPECT_EQ(second(kForever), EventStatus::kSuccess);
}

TEST_P(Conformance, ElapsedTimeNeedsTwoTimedSuccesses) {
  DeviceEvent start = NewEvent(GenerateDeviceEventFlag(true));
  DeviceEvent end = NewEvent(GenerateDeviceEventFlag(true));
  DeviceEvent untimed = NewEvent();
  for (DeviceEvent* event : {&untimed, &start, &end}) {
    EXPECT_THAT([&] { end.ElapsedNs(start); },
                Refuses(ErrorCode::kPreconditionNotMet, "succeeded"));
    RecordHeld(*event);
    Release(*event);
    event->Finish();
  }
  EXPECT_GE(end.ElapsedNs(start), 0);
  EXPECT_EQ(start.ElapsedNs(end), -end.ElapsedNs(start));
  EXPECT_THAT([&] { end.ElapsedNs(untimed); }, Refuses(ErrorCode::kPreconditionNotMet, "timing"));
}

TEST_P(Conformance, RefusesAnotherPlace) {
  DeviceEvent event = NewEvent();
  const std::string type = event.place().type;
  EXPECT_THAT(
      [&] {
        event.Record({{"other", 0}});
      },
      Refuses(ErrorCode::kPreconditionNotMet, "other:0"));
  EXPECT_THAT([&] { event.Wait({{"other", 0}}); }, Refuses(ErrorCode::kUnavailable, "\"other\""));
  EXPECT_THAT(
      [&] {
        DeviceEvent({type, -1});
      },
      Refuses(ErrorCode::kPreconditionNotMet, type + ":-1"));
  EXPECT_EQ(event.status(), EventStatus::kInitialized);
}

// A CPU waiter blocks, so it must wait on its queue's thread.
TEST_P(Conformance, AQueueWaitsForAnEventOfItsOwnTypeAndOfTheCpu) {
  DeviceEvent own = NewEvent();
  DeviceEvent host({kCpu, 0});
  RecordHeld(own);
  host.Record({});
  std::atomic<int> passed{0};
  for (const DeviceEvent* event : {&own, &host}) {
    if (IsCpu()) {
      rig_->Enqueue(1, [event] { event->Wait({}); });
    } else {
      EXPECT_EQ(event->Wait(rig_->Context(1)), EventStatus::kScheduled);
    }
    rig_->Enqueue(1, [&passed] { ++passed; });
  }
  std::this_thread::sleep_for(milliseconds(10));
  EXPECT_EQ(passed, 0);
  Release(own);
  while (passed == 0) std::this_thread::yield();
  std::this_thread::sleep_for(milliseconds(10));
  EXPECT_EQ(passed, 1);
  host.SetFinished();
  Await(1);
  EXPECT_EQ(passed, 2);
}

TEST_P(Conformance, AnAbandonedCpuEventHoldsUpNoQueue) {
  DeviceEvent never({kCpu, 0});
  never.Record({});
  EXPECT_EQ(never.Wait(rig_->Context(1), milliseconds(1)), EventStatus::kScheduled);
  if (!IsCpu()) DeviceEvent({kCpu, 0}).Wait(rig_->Context(1));
  Await(1);
}

}  // namespace
}  // namespace stint::test
