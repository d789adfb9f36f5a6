#include "analysis/ranks/clock_exchange.h"

#include <algorithm>
#include <exception>
#include <limits>

#include "base/arithmetic.h"
#include "base/byte_io.h"

namespace stint {
namespace {

// A trade: each level of the tree adds an error, and a parent serves its children one after
// another.
constexpr uint64_t kClockChildren = 8;
constexpr std::string_view kAskTime = "?";
constexpr std::string_view kHeardEnough = ".";

// The parent read its clock at some moment of the round trip, so the shortest trip is the most
// exact.
ClockAlignment AskParentTheTime(Peers& peers, const std::function<int64_t()>& now_ns) {
  // While trips are slow, as on a busy host, it keeps trying for a quiet moment.
  constexpr int kUsualTrips = 100;
  constexpr int kMostTrips = 2000;
  constexpr int64_t kGoodTripNs = 20'000;
  constexpr int64_t kPatienceNs = 2'000'000'000;

  const auto parent = static_cast<uint32_t>((peers.rank() - 1) / kClockChildren);
  ClockAlignment best;
  int64_t shortest_ns = std::numeric_limits<int64_t>::max();
  int64_t spent_ns = 0;
  for (int trips = 0;
       trips < (shortest_ns <= kGoodTripNs ? kUsualTrips : kMostTrips) && spent_ns < kPatienceNs;
       ++trips) {
    const int64_t sent_ns = now_ns();
    peers.Send(parent, kAskTime);
    const std::string reply = peers.Receive(parent);
    const int64_t trip_ns = Elapsed(sent_ns, now_ns());
    if (trips != 0) spent_ns = SaturatingAdd(spent_ns, trip_ns);  // The first waits for its turn.
    if (trip_ns >= shortest_ns) continue;
    shortest_ns = trip_ns;
    ByteReader in(reply);
    best.job_key = in.Varint();
    best.error_ns = SaturatingAdd(in.Signed(), trip_ns - trip_ns / 2);
    best.first = best.last = {WrappingAdd(sent_ns, trip_ns / 2), in.Signed()};
    if (best.job_key == 0) break;
  }
  peers.Send(parent, kHeardEnough);
  if (best.job_key == 0) throw Failure("a rank between this one and rank 0 has failed");
  return best;
}

void TellChildTheTime(Peers& peers, uint32_t child, const std::function<int64_t()>& now_ns,
                      const ClockAlignment& own) {
  const int64_t offset_ns = WrappingSubtract(own.last.reference_ns, own.last.own_ns);
  ByteWriter reply;
  while (peers.Receive(child) == kAskTime) {
    reply.Clear();
    reply.Varint(own.job_key);
    reply.Signed(own.error_ns);
    reply.Signed(WrappingAdd(now_ns(), offset_ns));
    peers.Send(child, reply.view());
  }
}

}  // namespace

ClockAlignment ExchangeClocks(Peers& peers, const std::function<int64_t()>& now_ns,
                              uint64_t own_key, const ClockAlignment& earlier) {
  ClockAlignment own;
  std::exception_ptr failure;
  if (peers.rank() == 0) {
    const int64_t time_ns = now_ns();
    own = {own_key, {time_ns, time_ns}, {time_ns, time_ns}, 0};
  } else {
    try {
      own = AskParentTheTime(peers, now_ns);
    } catch (const std::exception&) {
      failure = std::current_exception();  // Its children must hear of it first.
    }
  }
  const uint64_t first_child = peers.rank() * kClockChildren + 1;
  const uint64_t end = std::min<uint64_t>(first_child + kClockChildren, peers.size());
  for (uint64_t child = first_child; child < end; ++child) {
    try {
      TellChildTheTime(peers, static_cast<uint32_t>(child), now_ns, own);
    } catch (const std::exception&) {
      continue;  // The child reports it, if it can.
    }
  }
  if (failure) std::rethrow_exception(failure);
  if (earlier.job_key == own.job_key) {
    own.first = earlier.first;
    own.error_ns = std::max(own.error_ns, earlier.error_ns);
  }
  return own;
}

}  // namespace stint
