// Perfetto's packets, and the sequences in which they share names and a clock.
#pragma once

#include <cstdint>
#include <map>
#include <protozero/pbf_writer.hpp>
#include <protozero/varint.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "base/arithmetic.h"
#include "base/byte_io.h"
#include "base/os/stream_io.h"
#include "render/perfetto/perfetto_fields.h"
#include "trace/model/device_record.h"

namespace stint::perfetto {

// One trace's packets, on their way to the output.
class Packets {
 public:
  explicit Packets(ByteOutput& output) : output_(output) {}

  // It comes first, and ties the trace's clock to the wall clock.
  void Start(const RecordingInfo& info);
  void Put(std::string_view packet);
  void FlushIfFull() {
    if (bytes_.size() >= kFlushBytes) Flush();
  }
  void Flush();

  // Perfetto drops whatever comes before 0, so such times were moved up to it.
  uint64_t moved_times() const { return moved_times_; }

 private:
  friend class Sequence;
  static constexpr size_t kFlushBytes = size_t{256} << 10;

  uint64_t TimestampOf(int64_t time_ns) {
    const int64_t shifted = SaturatingAdd(time_ns, shift_ns_);
    if (__builtin_expect(shifted >= 0, 1)) return static_cast<uint64_t>(shifted);
    ++moved_times_;
    return 0;
  }
  uint32_t KeyId(const std::string& key);  // 0 if there is no room for it.

  ByteOutput& output_;
  ByteWriter bytes_;
  int64_t shift_ns_ = 0;
  uint64_t moved_times_ = 0;
  uint32_t sequence_count_ = 0;
  size_t interned_bits_ = 0;  // Over all live sequences.
  std::map<std::string, uint32_t> key_ids_;
};

// The fields of an event, but for its time.
class EventFields {
 public:
  explicit EventFields(event::Type type) { writer().add_uint32(event::kType, type); }

  // Without one it is on its sequence's own.
  EventFields& On(uint64_t track) {
    writer().add_uint64(event::kTrackUuid, track);
    return *this;
  }
  void AddFlow(uint64_t id) { writer().add_fixed64(event::kFlowIds, id); }
  // For a label that is not worth interning.
  void AddLabel(std::string_view name, std::string_view category);

  protozero::pbf_writer writer() { return protozero::pbf_writer(bytes_); }
  std::string_view bytes() const { return bytes_; }

 private:
  std::string bytes_;
};

// It interns each name on first use, and writes a time as the step from its latest. Names go into
// the events themselves when the memory for interning is spent.
class Sequence {
 public:
  // `track` is where events go that name none, or 0.
  Sequence(Packets& packets, uint64_t track);
  ~Sequence();
  Sequence(const Sequence&) = delete;
  Sequence& operator=(const Sequence&) = delete;

  void AddLabel(EventFields& fields, const Site& site);
  void AddLabel(EventFields& fields, const Site& site, DeviceOpKind kind);
  void AddArguments(EventFields& fields, const Arguments& args);

  // Events may come in any order of time. Those of one time are read in the order written.
  void Put(int64_t time_ns, const EventFields& fields);
  // Any other kind of packet.
  void PutMessage(uint32_t field, const std::string& message);

  // The same as Put(), for a begin with a label and for a bare end. Nearly all events are these.
  void PutBegin(int64_t time_ns, const Site& site) {
    if (__builtin_expect(!Has(names_, site.index), 0)) return PutNewBegin(time_ns, site);
    PutShort(time_ns, [&site](char* out) {
      out = PutNumber(out, event::kType, event::kBegin);
      out = PutNumber(out, event::kCategoryId, CategoryIdOf(site.type));
      if (site.line != 0) out = PutNumber(out, event::kLocationId, NameIdOf(site));
      return PutNumber(out, event::kNameId, NameIdOf(site));
    });
  }
  void PutEnd(int64_t time_ns) {
    PutShort(time_ns, [](char* out) { return PutNumber(out, event::kType, event::kEnd); });
  }

 private:
  static constexpr size_t kMaxShortPacket = 64;  // So each of its lengths takes one byte.

  static uint64_t NameIdOf(const Site& site) { return uint64_t{site.index} + 1; }
  static uint32_t CategoryIdOf(TracerEventType type) { return static_cast<uint32_t>(type) + 1; }
  static bool Has(const std::vector<bool>& set, uint32_t id) { return id < set.size() && set[id]; }

  static char* PutNumber(char* out, uint32_t field, uint64_t value) {
    out += protozero::add_varint_to_buffer(out, field << 3);
    return out + protozero::add_varint_to_buffer(out, value);
  }
  // Returns where the content goes, after a byte for its length.
  static char* OpenMessage(char* out, uint32_t field) {
    *out = static_cast<char>(field << 3 | 2);
    return out + 2;
  }

  char* PutTimeAndId(char* out, int64_t time_ns) {
    const uint64_t timestamp = packets_.TimestampOf(time_ns);
    if (__builtin_expect(timestamp >= latest_, 1)) {
      out = PutNumber(out, packet::kTimestamp, timestamp - latest_);
      latest_ = timestamp;
    } else {
      out = PutNumber(out, packet::kTimestamp, timestamp);
      out = PutNumber(out, packet::kClockId, clock::kBootTime);
    }
    return PutNumber(out, packet::kSequenceId, id_);
  }

  template <typename PutFields>
  void PutShort(int64_t time_ns, PutFields put_fields) {
    char* const content = OpenMessage(packets_.bytes_.Reserve(kMaxShortPacket), trace::kPacket);
    char* const fields = OpenMessage(PutTimeAndId(content, time_ns), packet::kTrackEvent);
    char* const end = put_fields(fields);
    fields[-1] = static_cast<char>(end - fields);
    content[-1] = static_cast<char>(end - content);
    packets_.bytes_.Commit(end);
  }

  void PutNewBegin(int64_t time_ns, const Site& site);
  void AddName(EventFields& fields, const Site& site);
  void InternCategory(uint32_t id, std::string_view name);
  bool TryInsert(std::vector<bool>& set, uint32_t id);
  void Intern(interned::Table table, uint64_t id, std::string_view text, uint32_t line = 0);

  Packets& packets_;
  uint32_t id_;
  uint64_t latest_ = 0;
  uint64_t categories_ = 0;  // A bit for each id.
  std::vector<bool> names_;  // By Site::index. Its type and location are interned with it.
  std::vector<bool> keys_;
};

}  // namespace stint::perfetto
