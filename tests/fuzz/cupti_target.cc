// CUPTI's activity records, through the decoder into a real recording.
//
// The input is a use, a byte for the mode and a piece for each record: a byte of RecordManner, and
// the struct. A kernel's name follows its struct. CUPTI itself is stood in for.

#include <stint/profiler.h>
#include <stint/record_event.h>
#include <unistd.h>

#include <array>
#include <memory>

#include "cuda/cupti_decoder.h"
#include "fuzz/live.h"
#include "fuzz/target.h"
#include "fuzz/uses.h"
#include "profiler/profile_data.h"

namespace stint::fuzz {
namespace {

enum RecordManner : uint8_t {
  kEndsBuffer = 1,
  kBreaksBuffer = 2,  // With the first: an unfinished record follows.
  kDiscardsBuffer = 4,
  kSetsClockAhead = 8,
};

constexpr size_t kMaxRecords = 200;  // They fit the budget.

// A query has the same record as a wait, and is rightly left out unless a waiting call goes with
// it.
uint64_t possible_queries = 0;

// Each record has memory of its own, so that reading past its end is caught.
class RecordBuffer {
 public:
  // Returns whether it is of a kind that must be either kept or counted as lost.
  bool Add(std::string_view bytes) {
    std::string_view start = bytes;
    switch (TakeValue<uint32_t>(start)) {
      case CUPTI_ACTIVITY_KIND_RUNTIME:
      case CUPTI_ACTIVITY_KIND_DRIVER: {
        // Never the collector's, whose calls are left out.
        uint32_t& thread = Take<CUpti_ActivityAPI>(bytes).threadId;
        thread = thread == 0 ? static_cast<uint32_t>(gettid()) : thread | 1U << 30;
        return true;
      }
      case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
      case CUPTI_ACTIVITY_KIND_KERNEL: {
        auto& kernel = Take<CUpti_ActivityKernel9>(bytes);
        kernel.name = bytes.empty() ? nullptr : KeepName(bytes);
        return true;
      }
      case CUPTI_ACTIVITY_KIND_MEMCPY:
        Take<CUpti_ActivityMemcpy5>(bytes);
        return true;
      case CUPTI_ACTIVITY_KIND_MEMCPY2:
        Take<CUpti_ActivityMemcpyPtoP4>(bytes);
        return true;
      case CUPTI_ACTIVITY_KIND_MEMSET:
        Take<CUpti_ActivityMemset4>(bytes);
        return true;
      case CUPTI_ACTIVITY_KIND_SYNCHRONIZATION: {
        auto& sync = Take<CUpti_ActivitySynchronization>(bytes);
        KeepInRange(&sync.type);
        if (sync.type == CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_EVENT_SYNCHRONIZE ||
            sync.type == CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_STREAM_SYNCHRONIZE) {
          ++possible_queries;
        }
        return true;
      }
      case CUPTI_ACTIVITY_KIND_CONTEXT:
        Take<CUpti_ActivityContext>(bytes);
        return false;
      default:
        Take<CUpti_Activity>(bytes).kind = CUPTI_ACTIVITY_KIND_MARKER;
        return false;
    }
  }

  static CUptiResult Next(uint8_t* self, size_t /*size*/, CUpti_Activity** record) {
    auto& buffer = *reinterpret_cast<RecordBuffer*>(self);
    if (buffer.next_ == buffer.records_.size()) {
      return buffer.is_broken ? CUPTI_ERROR_INVALID_KIND : CUPTI_ERROR_MAX_LIMIT_REACHED;
    }
    *record = static_cast<CUpti_Activity*>(buffer.records_[buffer.next_++].get());
    return CUPTI_SUCCESS;
  }

  size_t size() const { return records_.size(); }

  bool is_broken = false;

 private:
  template <typename Record>
  Record& Take(std::string_view& bytes) {
    const auto record = std::make_shared<Record>();
    bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(record.get()), sizeof(Record)));
    records_.push_back(record);
    return *record;
  }

  // CUPTI's enumerations end at INT32_MAX.
  static void KeepInRange(void* value) { static_cast<uint8_t*>(value)[3] &= 0x7F; }

  // Later buffers use the same addresses, as modules that are loaded later do. Names are short,
  // since the demangler is not Stint's.
  const char* KeepName(std::string_view name) const {
    static std::array<std::array<char, 32>, kMaxRecords + 1> names;
    auto& place = names[records_.size()];
    place[name.copy(place.data(), place.size() - 1)] = '\0';
    return place.data();
  }

  std::vector<std::shared_ptr<void>> records_;
  size_t next_ = 0;
};

uint64_t cupti_clock_ns = 0;

cuda::CuptiApi StandInApi() {
  cuda::CuptiApi api;
  api.next_record = &RecordBuffer::Next;
  api.timestamp = [](uint64_t* time) {
    *time = cupti_clock_ns;
    return CUPTI_SUCCESS;
  };
  api.callback_name = [](CUpti_CallbackDomain /*domain*/, uint32_t id, const char** name) {
    static constexpr std::array<const char*, 5> kNames = {
        "cudaLaunchKernel_ptsz_v7000", "__cudaRegisterFunction_v3020", "cuInit", "_", nullptr};
    *name = kNames[id % kNames.size()];
    return id % 7 == 6 ? CUPTI_ERROR_INVALID_PARAMETER : CUPTI_SUCCESS;
  };
  return api;
}

// Returns how many records there must be an account of.
uint64_t DecodeRecords(std::string_view pieces) {
  static const cuda::CuptiApi kApi = StandInApi();
  cupti_clock_ns = static_cast<uint64_t>(LentWriter().clock()());
  cuda::CuptiDecoder decoder(kApi, LentWriter());
  possible_queries = 0;
  uint64_t total = 0;
  uint64_t in_buffer = 0;
  RecordBuffer buffer;
  for (size_t count = 1; count <= kMaxRecords && !pieces.empty(); ++count) {
    std::string_view piece = TakePiece(pieces);
    const uint8_t manner = TakeByte(piece);
    in_buffer += buffer.Add(piece) ? 1 : 0;
    if ((manner & kEndsBuffer) == 0 && count < kMaxRecords && !pieces.empty()) continue;

    if ((manner & kSetsClockAhead) != 0) cupti_clock_ns += 1000;
    buffer.is_broken = (manner & kBreaksBuffer) != 0;
    const bool discards = (manner & kDiscardsBuffer) != 0;
    auto* const bytes = reinterpret_cast<uint8_t*>(&buffer);
    discards ? decoder.Discard(bytes, buffer.size())
             : decoder.Decode(bytes, buffer.size(), /*is_old=*/false);
    total += (discards ? buffer.size() : in_buffer) + (buffer.is_broken ? 1 : 0);
    in_buffer = 0;
    buffer = {};
  }
  return total;
}

struct RecordCounter final : Sink {
  void OnRecord(const stint::Record& record) override {
    if (record.As<CallRecord>() != nullptr || record.As<OpRecord>() != nullptr) ++count;
  }
  void OnFinish(const Tally& tally) override {
    count += tally.invalid_device_records + tally.tracer_dropped + tally.dropped_device_records;
  }

  uint64_t count = 0;
};

void RunCupti(std::string_view input) {
  const auto use = TakeValue<Use>(input);
  const Mode mode = TakeByte(input) % 2 == 0 ? Mode::kTrace : Mode::kSummary;
  StartSmall(mode);
  for (const int64_t end_ns : {300, 900}) {
    STINT_SCOPE("step", TracerEventType::ProfileStep);
    STINT_SCOPE("forward");
    LentWriter().AddGraphNode(static_cast<uint64_t>(end_ns));
    SetClock(end_ns);
  }
  const uint64_t records = DecodeRecords(input);
  const Profile profile = Stop();
  if (mode == Mode::kTrace) {
    RecordCounter counter;
    detail::Internals::DataOf(profile)->source().Replay(counter);
    Require(counter.count <= records && counter.count + possible_queries >= records,
            "every record is kept, or counted as lost");
  }
  PutToUse(detail::Internals::DataOf(profile)->source(), use);
}

template <typename Record>
Record SampleRecord(CUpti_ActivityKind kind, uint64_t start_ns, uint32_t correlation) {
  Record record{};
  record.kind = kind;
  record.start = start_ns;
  record.end = start_ns + 50;
  record.correlationId = correlation;
  return record;
}

std::vector<std::string> CuptiSeeds() {
  std::string pieces;
  const auto add = [&pieces](const auto& record, const std::string& name = "") {
    AddPiece(pieces, '\0' + BytesOf(record) + name);
  };
  CUpti_ActivityContext context{};
  context.kind = CUPTI_ACTIVITY_KIND_CONTEXT;
  add(context);
  add(SampleRecord<CUpti_ActivityAPI>(CUPTI_ACTIVITY_KIND_RUNTIME, 10, 1));
  add(SampleRecord<CUpti_ActivityAPI>(CUPTI_ACTIVITY_KIND_DRIVER, 400, 2));
  add(SampleRecord<CUpti_ActivityKernel9>(CUPTI_ACTIVITY_KIND_KERNEL, 70, 1), "_Z4gemmPf");
  add(SampleRecord<CUpti_ActivityKernel9>(CUPTI_ACTIVITY_KIND_KERNEL, 100, 1), "ncclAllReduce");
  add(SampleRecord<CUpti_ActivityMemcpy5>(CUPTI_ACTIVITY_KIND_MEMCPY, 500, 2));
  add(SampleRecord<CUpti_ActivityMemcpyPtoP4>(CUPTI_ACTIVITY_KIND_MEMCPY2, 520, 2));
  add(SampleRecord<CUpti_ActivityMemset4>(CUPTI_ACTIVITY_KIND_MEMSET, 600, 3));
  add(SampleRecord<CUpti_ActivitySynchronization>(CUPTI_ACTIVITY_KIND_SYNCHRONIZATION, 700, 2));
  return WithEveryUse({'\0' + pieces, '\1' + pieces});
}

}  // namespace

const Target kCuptiTarget = {"cupti", &RunCupti, &CuptiSeeds, &PlantWord};

}  // namespace stint::fuzz
