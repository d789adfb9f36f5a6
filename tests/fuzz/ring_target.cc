// Ring files.
//
// One is mostly zeros, so the input is a use, a RingFrame and pieces that each have an offset and
// the bytes to put there.

#include <stint/profiler.h>
#include <stint/record_event.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <sstream>
#include <thread>

#include "fuzz/live.h"
#include "fuzz/samples.h"
#include "fuzz/target.h"
#include "fuzz/uses.h"
#include "trace/ring/ring_layout.h"
#include "trace/ring/ring_reader.h"

namespace stint::fuzz {
namespace {

constexpr uint32_t kMaxRingBytes = 1 << 20;

struct RingFrame {
  uint32_t size;
  uint32_t keeps_checksums;  // Otherwise they are put right, and the job's record is as follows.
  JobRank rank;
  ClockAlignment alignment;
};

void RunRing(std::string_view input) {
  // Kept, since fresh pages would take longer than the rest of a run.
  alignas(ring::Front) static std::array<char, kMaxRingBytes> image;
  const auto use = TakeValue<Use>(input);
  const auto frame = TakeValue<RingFrame>(input);
  const size_t size = 1 + frame.size % kMaxRingBytes;
  std::fill_n(image.begin(), std::max(size, sizeof(ring::Front)), '\0');
  while (!input.empty()) {
    std::string_view piece = TakePiece(input);
    const size_t offset = TakeValue<uint32_t>(piece) % size;
    piece.copy(&image[offset], size - offset);
  }
  if (frame.keeps_checksums % 2 == 0) {
    auto& front = *reinterpret_cast<ring::Front*>(image.data());
    front.header.checksum = front.header.Checksum();
    front.directory.checksum = front.directory.Checksum();
    front.totals.job.Store({frame.rank, frame.alignment});
  }
  Attempt([&] { PutToUse(*ReadRingFile({image.data(), size}, "input"), use); });
}

// It leaves out the chunks that were never used.
std::string PiecesOfRing(const std::string& image) {
  constexpr size_t kLongestGap = 48;
  const size_t size = image.find_last_not_of('\0') + kLongestGap;
  std::string pieces = BytesOf(RingFrame{static_cast<uint32_t>(size), 0, {1, 2}, {}});
  for (size_t start = 0; start != std::string::npos;) {
    const size_t end = image.find(std::string(kLongestGap, '\0'), start);
    AddPiece(pieces, BytesOf(static_cast<uint32_t>(start)) + image.substr(start, end - start));
    start = image.find_first_not_of('\0', end);
  }
  return pieces;
}

// As if the process had died at this moment.
std::string RingAfter(void (*program)()) {
  const std::string path = ScratchFolder() + "/seed.ring";
  StartSmall(Mode::kRing, path);
  SetThreadName("main");
  RecordEvent open("open");
  program();
  std::ostringstream image;
  image << std::ifstream(path, std::ios::binary).rdbuf();
  open.End();
  Stop();
  return image.str();
}

void RecordEveryKind() {
  RecordEvent first("step", {{"size", 3}, {"text", "abc"}}, TracerEventType::ProfileStep);
  RecordEvent second("job", TracerEventType::Pass, 1, EventRole::kSpecial);
  RecordEvent moved("moved");
  RecordEvent detached("detached");
  detached.Detach();
  detached.AddArgs({{"status", 200}});
  SetClock(120);
  RecordOpInfoSupplement("mm", {}, {{"rate", 0.5}});
  RecordMemEvent(nullptr, "cpu", 64);
  RecordInstantEvent("mark");
  DeviceTraceWriter& writer = LentWriter();
  writer.AddGraphNode(5);
  writer.AddCalls({{{static_cast<uint32_t>(gettid()), 120, 130, 1}, writer.Name("launch")}});
  writer.AddOps(
      {{{DeviceOpKind::kKernel, 7, 140, 300, 1, 5, 0, {}}, writer.Name("gemm"), writer.Device(0)}});
  SetClock(200);
  first.End();
  std::thread([&] {
    STINT_SCOPE("piece");
    SetClock(5'000'000'000);
    detached.End();
    moved.End();
  }).join();
}

void RecordTwoChunks() {
  for (int64_t call = 0; call < 700; ++call) {
    STINT_SCOPE("leaf");
    SetClock(call);
  }
}

std::string WithCycleCounter(std::string image) {
  const std::string clock = BytesOf(ring::Clock::kCycleCounter);
  const std::string anchors =
      BytesOf(uint64_t{3}) + BytesOf(std::array<Anchor, 3>{{{0, 0}, {150, 50}, {9000, 3000}}});
  image.replace(offsetof(ring::Header, clock), clock.size(), clock);
  for (size_t table = 0; table < 2; ++table) {
    image.replace(offsetof(ring::Front, anchor_tables) + table * sizeof(ring::AnchorTable),
                  anchors.size(), anchors);
  }
  return image;
}

std::vector<std::string> RingSeeds() {
  const std::string every_kind = RingAfter(&RecordEveryKind);
  std::vector<std::string> seeds =
      WithEveryUse({PiecesOfRing(every_kind), PiecesOfRing(WithCycleCounter(every_kind))});
  seeds.push_back(BytesOf(Use{}) + PiecesOfRing(RingAfter(&RecordTwoChunks)));
  seeds.push_back(BytesOf(Use{}) + PiecesOfRing(StoredSample("version-1.ring.gz")));
  return seeds;
}

}  // namespace

const Target kRingTarget = {"ring", &RunRing, &RingSeeds, &PlantWord};

}  // namespace stint::fuzz
