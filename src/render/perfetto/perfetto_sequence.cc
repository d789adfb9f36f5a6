#include "render/perfetto/perfetto_sequence.h"

#include <array>

namespace stint::perfetto {
namespace {

constexpr size_t kMaxInternedBits = size_t{64} << 20;
constexpr size_t kMaxInternedKeys = 4096;
constexpr size_t kMaxInternedKeyBytes = 256;

void AddClock(protozero::pbf_writer& clocks, clock::Id id, uint64_t timestamp) {
  protozero::pbf_writer reading(clocks, snapshot::kClocks);
  reading.add_uint32(clock::kId, id);
  reading.add_uint64(clock::kTimestamp, timestamp);
  if (id == clock::kOfSequence) reading.add_bool(clock::kIsIncremental, true);
}

struct AnnotationValue {
  void operator()(bool value) { writer.add_bool(annotation::kBool, value); }
  void operator()(int64_t value) { writer.add_int64(annotation::kInt, value); }
  void operator()(uint64_t value) { writer.add_uint64(annotation::kUint, value); }
  void operator()(double value) { writer.add_double(annotation::kDouble, value); }
  void operator()(const std::string& value) { writer.add_string(annotation::kString, value); }

  protozero::pbf_writer& writer;
};

void AppendLength(ByteWriter& bytes, uint32_t field, size_t length) {
  char* out = bytes.Reserve(2 * protozero::max_varint_length);
  out += protozero::add_varint_to_buffer(out, field << 3 | 2);
  bytes.Commit(out + protozero::add_varint_to_buffer(out, length));
}

}  // namespace

void Packets::Start(const RecordingInfo& info) {
  shift_ns_ = Elapsed(info.start_ns, 0);
  std::string bytes;
  protozero::pbf_writer content(bytes);
  {
    protozero::pbf_writer clocks(content, packet::kClockSnapshot);
    AddClock(clocks, clock::kBootTime, TimestampOf(info.start_ns));
    if (info.start_wall_ns > 0) {
      AddClock(clocks, clock::kRealTime, static_cast<uint64_t>(info.start_wall_ns));
    }
    clocks.add_uint32(snapshot::kPrimaryClock, clock::kBootTime);
  }
  content.add_uint32(packet::kSequenceId, ++sequence_count_);
  Put(bytes);
}

void Packets::Put(std::string_view packet) {
  AppendLength(bytes_, trace::kPacket, packet.size());
  bytes_.Append(packet);
  FlushIfFull();
}

void Packets::Flush() {
  if (bytes_.size() != 0) output_.Write(bytes_.view());
  bytes_.Clear();
}

uint32_t Packets::KeyId(const std::string& key) {
  if (const auto known = key_ids_.find(key); known != key_ids_.end()) return known->second;
  if (key_ids_.size() == kMaxInternedKeys || key.size() > kMaxInternedKeyBytes) return 0;
  return key_ids_.emplace(key, key_ids_.size() + 1).first->second;
}

void EventFields::AddLabel(std::string_view name, std::string_view category) {
  writer().add_string(event::kCategory, category.data(), category.size());
  writer().add_string(event::kName, name.data(), name.size());
}

Sequence::Sequence(Packets& packets, uint64_t track)
    : packets_(packets), id_(++packets.sequence_count_) {
  std::string bytes;
  protozero::pbf_writer content(bytes);
  content.add_uint32(packet::kSequenceId, id_);
  content.add_uint32(packet::kSequenceFlags, packet::kStateCleared);
  {
    protozero::pbf_writer clocks(content, packet::kClockSnapshot);
    AddClock(clocks, clock::kBootTime, 0);
    AddClock(clocks, clock::kOfSequence, 0);
  }
  {
    protozero::pbf_writer of_packets(content, packet::kDefaults);
    of_packets.add_uint32(defaults::kClockId, clock::kOfSequence);
    protozero::pbf_writer of_events(of_packets, defaults::kTrackEvent);
    if (track != 0) of_events.add_uint64(defaults::kTrackUuid, track);
  }
  packets_.Put(bytes);
}

Sequence::~Sequence() { packets_.interned_bits_ -= names_.size() + keys_.size(); }

void Sequence::AddLabel(EventFields& fields, const Site& site) {
  fields.writer().add_uint32(event::kCategoryId, CategoryIdOf(site.type));
  AddName(fields, site);
}

void Sequence::AddLabel(EventFields& fields, const Site& site, DeviceOpKind kind) {
  static_assert(kTypeCount + kDeviceOpKindCount < 64);
  const auto id = static_cast<uint32_t>(kTypeCount + 1 + static_cast<size_t>(kind));
  InternCategory(id, KindName(kind));
  fields.writer().add_uint32(event::kCategoryId, id);
  AddName(fields, site);
}

void Sequence::AddName(EventFields& fields, const Site& site) {
  if (!Has(names_, site.index)) {
    InternCategory(CategoryIdOf(site.type), TypeName(site.type));
    if (site.index == Site::kTransient || !TryInsert(names_, site.index)) {
      return fields.writer().add_string(event::kName, site.name.data(), site.name.size());
    }
    Intern(interned::kNames, NameIdOf(site), site.name);
    if (site.line != 0) Intern(interned::kLocations, NameIdOf(site), site.file, site.line);
  }
  if (site.line != 0) fields.writer().add_uint64(event::kLocationId, NameIdOf(site));
  fields.writer().add_uint64(event::kNameId, NameIdOf(site));
}

void Sequence::AddArguments(EventFields& fields, const Arguments& args) {
  protozero::pbf_writer content = fields.writer();
  for (const auto& [key, value] : args) {
    const uint32_t id = packets_.KeyId(key);
    if (id != 0 && !Has(keys_, id) && TryInsert(keys_, id)) {
      Intern(interned::kAnnotationNames, id, key);
    }
    protozero::pbf_writer entry(content, event::kAnnotations);
    if (Has(keys_, id)) {
      entry.add_uint32(annotation::kNameId, id);
    } else {
      entry.add_string(annotation::kName, key);
    }
    std::visit(AnnotationValue{entry}, value);
  }
}

void Sequence::Put(int64_t time_ns, const EventFields& fields) {
  std::array<char, kMaxShortPacket> head{};
  char* end = PutTimeAndId(head.data(), time_ns);
  end = OpenMessage(end, packet::kTrackEvent) - 1;
  end += protozero::add_varint_to_buffer(end, fields.bytes().size());
  const auto head_size = static_cast<size_t>(end - head.data());
  AppendLength(packets_.bytes_, trace::kPacket, head_size + fields.bytes().size());
  packets_.bytes_.Append({head.data(), head_size});
  packets_.bytes_.Append(fields.bytes());
  packets_.FlushIfFull();
}

void Sequence::PutMessage(uint32_t field, const std::string& message) {
  std::string bytes;
  protozero::pbf_writer content(bytes);
  content.add_uint32(packet::kSequenceId, id_);
  content.add_message(field, message);
  packets_.Put(bytes);
}

void Sequence::PutNewBegin(int64_t time_ns, const Site& site) {
  EventFields fields(event::kBegin);
  AddLabel(fields, site);
  Put(time_ns, fields);
}

void Sequence::InternCategory(uint32_t id, std::string_view name) {
  if ((categories_ >> id & 1) != 0) return;
  categories_ |= uint64_t{1} << id;
  Intern(interned::kCategories, id, name);
}

bool Sequence::TryInsert(std::vector<bool>& set, uint32_t id) {
  if (id >= set.size()) {
    const size_t added = id + size_t{1} - set.size();
    if (packets_.interned_bits_ + added > kMaxInternedBits) return false;
    packets_.interned_bits_ += added;
    set.resize(set.size() + added);
  }
  set[id] = true;
  return true;
}

void Sequence::Intern(interned::Table table, uint64_t id, std::string_view text, uint32_t line) {
  std::string data;
  {
    protozero::pbf_writer tables(data);
    protozero::pbf_writer entry(tables, table);
    entry.add_uint64(interned::kId, id);
    entry.add_string(interned::kText, text.data(), text.size());
    if (line != 0) entry.add_uint32(interned::kLine, line);
  }
  PutMessage(packet::kInternedData, data);
}

}  // namespace stint::perfetto
