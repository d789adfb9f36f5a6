#include "trace/chunk/chunk_decoder.h"

#include <algorithm>
#include <utility>

#include "base/text/text.h"
#include "trace/file/argument_codec.h"

namespace stint {
namespace {

// For a name that was not in the table: a device record's, or that of an open scope whose chunk has
// been overwritten.
const Site kForgottenSite{kOtherName, TracerEventType::UserDefined, EventRole::kOrdinary, 1};
constexpr uint32_t kFirstSiteIndex = 2;

uint32_t WordAt(const char* bytes) {
  return static_cast<uint32_t>(detail::LoadWord<uint32_t>(bytes));
}

// No entry of the name table is shorter than two units.
size_t SlotOf(NameRef ref) { return ref / 2; }

// Further calls of one empty scope, as a tight loop makes them. Returns the bytes it has read.
STINT_INLINE size_t DecodeRepeats(uint32_t begin_word, const Site& site, uint64_t window,
                                  const ClockMap::Segment& segment, std::string_view records,
                                  size_t offset, Stream::Run& run) {
  constexpr size_t kLeafBytes = detail::kBeginBytes + detail::kEndBytes;
  const char* const first = records.data() + offset;
  const char* next = first;
  const char* const last = records.data() + records.size() - kLeafBytes;
  for (; next <= last && WordAt(next) == begin_word && run.has_room(); next += kLeafBytes) {
    __builtin_prefetch(next + 512);
    const uint32_t end_word = WordAt(next + detail::kBeginBytes);
    const uint64_t begin_ticks = window + WordAt(next + 4);
    if (STINT_UNLIKELY(end_word >= detail::kBeginTag || !segment.Covers(begin_ticks) ||
                       !segment.Covers(window + end_word))) {
      break;
    }
    run.Leaf(site, segment.ToNs(begin_ticks), segment.ToNs(window + end_word));
  }
  return static_cast<size_t>(next - first);
}

size_t NearestOperator(const Track& track) {
  for (size_t position = track.open.size(); position-- > 0;) {
    if (track.open[position].site->type == TracerEventType::Operator) return position;
  }
  return track.open.size() - 1;
}

}  // namespace

std::string_view TakeDeviceTurn(std::string_view& records, uint64_t& host_position) {
  size_t size = 0;
  while (size < records.size()) {
    const uint32_t word = WordAt(&records[size]);
    if (chunk::KindOf(word) == chunk::Kind::kHostPosition) {
      if (size != 0) break;
      host_position = std::max(host_position, detail::LoadWord<uint64_t>(&records[4]));
    }
    size += chunk::RecordBytes(chunk::SizeOf(word));
  }
  return std::exchange(records, records.substr(size)).substr(0, size);
}

ChunkDecoder::ChunkDecoder(NameEntries names, ClockMap& clock, Stream& stream)
    : names_(names), clock_(clock), stream_(stream) {}

inline const Site& ChunkDecoder::SiteOf(NameRef ref) {
  const size_t slot = SlotOf(ref);
  const bool is_known = slot < sites_by_slot_.size() && sites_by_slot_[slot] != nullptr;
  return is_known ? *sites_by_slot_[slot] : AddSite(ref);
}

inline const Site& ChunkDecoder::SiteOrOther(NameRef ref) {
  return ref == 0 ? kForgottenSite : SiteOf(ref);
}

const Site& ChunkDecoder::AddSite(NameRef ref) {
  const size_t slot = SlotOf(ref);
  if (slot >= sites_by_slot_.size()) sites_by_slot_.resize(slot + 1);
  NameTable::Name name = names_.Get(ref);
  if (!IsValidUtf8(name.text)) name.text = repaired_names_.emplace_back(ToValidUtf8(name.text));
  sites_.push_back(Site::FromKind(name.text, name.kind, kFirstSiteIndex + name.index));
  return *(sites_by_slot_[slot] = &sites_.back());
}

void ChunkDecoder::Decode(size_t lane_index, uint64_t position, std::string_view records) {
  if (lane_index >= lanes_.size()) lanes_.resize(lane_index + 1);
  LaneState& lane = lanes_[lane_index];
  if (const uint64_t offset = culprit_ - position; offset < records.size()) {
    const uint32_t word = WordAt(&records[offset]);
    const size_t after = offset + (word >= chunk::kLongTag ? chunk::RecordBytes(chunk::SizeOf(word))
                                                           : detail::kBeginBytes);
    DecodeRecords(lane, position, records.substr(0, after));
    MarkIfCulprit(lane.track->open.back());
    return DecodeRecords(lane, position + after, records.substr(after));
  }
  DecodeRecords(lane, position, records);
}

void ChunkDecoder::GoOnFrom(const ChunkDecoder& earlier) {
  overwritten_device_records_ = 0;
  lanes_ = earlier.lanes_;
  for (LaneState& lane : lanes_) {
    if (lane.track == nullptr) continue;
    const Track& before = *lane.track;
    lane.left_out = before.open.size();
    lane.track = &stream_.AddThread(before.thread);
    lane.track->adopter = before.adopter;
  }
}

void ChunkDecoder::MarkIfCulprit(Scope& scope) {
  if (culprit_ != 0 && scope.key == culprit_)
    stream_.AddArgument(scope, std::string(kCulpritKey), true);
}

void ChunkDecoder::LoseOpenScopes(size_t lane) {
  Track* const track = lane < lanes_.size() ? lanes_[lane].track : nullptr;
  while (track != nullptr && !track->open.empty()) {
    stream_.EndAt(*track, track->open.size() - 1, track->now_ns, Outcome::kLost);
  }
}

void ChunkDecoder::DecodeRecords(LaneState& lane, uint64_t position, std::string_view records) {
  for (size_t offset = 0; offset < records.size();) {
    const uint32_t word = WordAt(&records[offset]);
    if (word >= chunk::kLongTag) {
      const size_t size = chunk::SizeOf(word);
      DecodeLong(lane, chunk::KindOf(word), position + offset,
                 ByteReader(records.substr(offset + 4, size)));
      offset += chunk::RecordBytes(size);
    } else if (word < detail::kBeginTag && !lane.track->open.back().is_plain) {
      if (lane.track->open.empty()) {
        --lane.left_out;
      } else {
        stream_.End(*lane.track, ToNs(lane.window + word));
      }
      offset += detail::kEndBytes;
    } else {
      // Gets the first record's name and piece of the clock, so that the run takes at least that.
      const bool begins = word >= detail::kBeginTag;
      if (begins) SiteOf(word - detail::kBeginTag);
      ToNs(lane.window + (begins ? WordAt(&records[offset + 4]) : word));
      offset += DecodeRun(lane, position + offset, records.substr(offset));
    }
  }
}

// The loop makes no call. It stops at whatever would need one, and returns the bytes it has read.
size_t ChunkDecoder::DecodeRun(const LaneState& lane, uint64_t position, std::string_view records) {
  Stream::Run run(stream_, *lane.track);
  const ClockMap::Segment segment = segment_;
  const uint64_t window = lane.window;
  const Site* const* const sites = sites_by_slot_.data();
  const size_t site_count = sites_by_slot_.size();
  size_t offset = 0;
  while (offset < records.size() && run.has_room()) {
    __builtin_prefetch(records.data() + offset + 512);  // Another core has just written it.
    const uint32_t word = WordAt(&records[offset]);
    if (word < detail::kBeginTag) {
      if (STINT_UNLIKELY(!run.CanEnd() || !segment.Covers(window + word))) break;
      run.End(segment.ToNs(window + word));
      offset += detail::kEndBytes;
    } else {
      if (STINT_UNLIKELY(word >= chunk::kLongTag)) break;
      const uint64_t ticks = window + WordAt(&records[offset + 4]);
      const size_t slot = SlotOf(word - detail::kBeginTag);
      if (STINT_UNLIKELY(slot >= site_count || sites[slot] == nullptr)) break;
      if (STINT_UNLIKELY(!run.CanBegin() || !segment.Covers(ticks))) break;
      const size_t after = offset + detail::kBeginBytes;
      const uint32_t next = after < records.size() ? WordAt(&records[after]) : detail::kBeginTag;
      if (next < detail::kBeginTag && STINT_LIKELY(segment.Covers(window + next))) {
        run.Leaf(*sites[slot], segment.ToNs(ticks), segment.ToNs(window + next));
        offset = after + detail::kEndBytes;
        offset += DecodeRepeats(word, *sites[slot], window, segment, records, offset, run);
      } else {
        run.Begin(*sites[slot], segment.ToNs(ticks), position + offset);
        offset = after;
      }
    }
  }
  run.Flush();
  return offset;
}

void ChunkDecoder::DecodeLong(LaneState& lane, chunk::Kind kind, uint64_t position,
                              ByteReader record) {
  switch (kind) {
    case chunk::Kind::kPrologue:
      DecodePrologue(lane, record);
      break;
    case chunk::Kind::kWindow:
      lane.window = record.Fixed<chunk::Window>().ticks;
      break;
    case chunk::Kind::kThread:
      DecodeThread(lane, record);
      break;
    case chunk::Kind::kThreadEnd:
      lane.left_out = 0;
      stream_.EndThread(*std::exchange(lane.track, nullptr),
                        ToNs(record.Fixed<chunk::ThreadEnd>().ticks));
      break;
    case chunk::Kind::kAdopter: {
      const NameRef name = record.Fixed<chunk::Adopter>().name;
      lane.track->adopter = name == 0 ? nullptr : &SiteOf(name);
      break;
    }
    case chunk::Kind::kNamedBegin: {
      const auto begin = record.Fixed<chunk::NamedBegin>();
      const std::string name = ToValidUtf8(record.Rest());
      const Site site = Site::FromKind(name, static_cast<uint32_t>(begin.kind), Site::kTransient);
      stream_.Begin(*lane.track, site, ToNs(begin.ticks), position);
      break;
    }
    case chunk::Kind::kEndAt: {
      const auto end = record.Fixed<chunk::EndAt>();
      if (lane.Drops(end.position)) break;
      stream_.EndAt(*lane.track, end.position - lane.left_out, ToNs(end.ticks), Outcome::kFinished);
      break;
    }
    case chunk::Kind::kDetach: {
      const auto detach = record.Fixed<chunk::Detach>();
      if (lane.Drops(detach.position)) break;
      const size_t own = detach.position - lane.left_out;
      stream_.Detach(*lane.track, own, ToNs(detach.ticks), lane.track->open[own].key);
      break;
    }
    case chunk::Kind::kDetachedEnd: {
      const auto end = record.Fixed<chunk::DetachedEnd>();
      stream_.EndDetached(end.token, ToNs(end.ticks), Outcome::kFinished);
      break;
    }
    case chunk::Kind::kInstantMark:
      if (!lane.track->open.empty()) stream_.MarkInstant(lane.track->open.back());
      break;
    case chunk::Kind::kArgument:
      DecodeArgument(lane, record);
      break;
    case chunk::Kind::kMemory:
      DecodeMemory(*lane.track, record);
      break;
    default:
      break;
  }
}

void ChunkDecoder::DecodePrologue(LaneState& lane, ByteReader record) {
  if (std::exchange(lane.has_started, true)) return;
  const auto prologue = record.Fixed<chunk::Prologue>();
  const bool was_after_overwritten = std::exchange(is_after_overwritten_, false);
  overwritten_scopes_ += prologue.scopes_before - prologue.depth;
  overwritten_details_ += prologue.details_before;
  if (prologue.last_detached_end_ticks != 0) {
    overwritten_detached_end_ns_ =
        std::max(overwritten_detached_end_ns_, ToNs(prologue.last_detached_end_ticks));
  }
  for (uint64_t position = 0; position < prologue.depth; ++position) {
    if (record.empty()) {
      stream_.BeginUnknown(*lane.track);
      ++overwritten_begins_;
      continue;
    }
    const auto open = record.Fixed<detail::OpenScope>();
    stream_.Begin(*lane.track, SiteOrOther(open.name), ToNs(open.begin_ticks), open.token);
    MarkIfCulprit(lane.track->open.back());
  }
  is_after_overwritten_ =
      was_after_overwritten || prologue.scopes_before != 0 || prologue.details_before != 0;
}

void ChunkDecoder::DecodeThread(LaneState& lane, ByteReader record) {
  const auto thread = record.Fixed<chunk::Thread>();
  std::string name = ToValidUtf8(record.Rest());
  if (lane.track != nullptr) {
    stream_.RenameThread(*lane.track, std::move(name));
  } else {
    lane.track =
        &stream_.AddThread({thread.id, static_cast<uint32_t>(thread.os_id), std::move(name)});
  }
}

void ChunkDecoder::DecodeArgument(LaneState& lane, ByteReader record) {
  const auto argument = record.Fixed<chunk::Argument>();
  const auto type = static_cast<detail::ArgType>(argument.type);
  const std::string_view key = record.Bytes(argument.key_size);
  const uint64_t bits = type == detail::ArgType::kString ? 0 : record.Fixed<uint64_t>();
  const std::string_view text = record.Rest();

  const bool is_op_info = argument.position >= chunk::Argument::kOperatorType;
  if (lane.track->open.empty() || argument.position < lane.left_out) return;
  Scope& scope =
      lane.track
          ->open[is_op_info ? NearestOperator(*lane.track) : argument.position - lane.left_out];
  if (argument.position == chunk::Argument::kOperatorType) {
    // An operator above the recorded level must not take over the one around it.
    const std::string* const own_type = scope.FindText(kOpTypeKey);
    lane.ignores_op_info = own_type != nullptr && *own_type != text && scope.site->name != text;
  }
  if ((is_op_info && lane.ignores_op_info) || !stream_.KeepsArgument(key)) return;
  stream_.AddArgument(scope, ToValidUtf8(key), ToArgValue(type, bits, text));
}

void ChunkDecoder::DecodeMemory(Track& track, ByteReader record) {
  const auto memory = record.Fixed<chunk::Memory>();
  const std::string place = ToValidUtf8(record.Rest());
  stream_.sink().OnMemory(track,
                          {ToNs(memory.ticks), place, static_cast<TracerMemEventType>(memory.type),
                           memory.address, memory.bytes, memory.current_bytes, memory.peak_bytes});
}

void ChunkDecoder::DecodeDevice(std::string_view records) {
  Sink& sink = stream_.sink();
  while (!records.empty()) {
    const uint32_t word = WordAt(records.data());
    ByteReader record(records.substr(4));
    const chunk::Kind kind = chunk::KindOf(word);
    if (kind == chunk::Kind::kDeviceOp) {
      const auto op = record.Fixed<chunk::Op>();
      NoteTime(is_device_after_overwritten_, op.op.begin_ns);
      sink.OnDeviceOp({op.op, &SiteOrOther(op.name), &SiteOrOther(op.device),
                       op.origin == 0 ? nullptr : &SiteOf(op.origin)});
    } else if (kind == chunk::Kind::kDeviceCall) {
      const auto call = record.Fixed<chunk::Call>();
      NoteTime(is_device_after_overwritten_, call.call.begin_ns);
      sink.OnDeviceCall({call.call, &SiteOrOther(call.name)});
    } else if (kind == chunk::Kind::kGraphNode) {
      const auto node = record.Fixed<chunk::GraphNode>();
      sink.OnGraphNode({node.node, static_cast<uint32_t>(node.thread), node.time_ns});
    } else if (kind == chunk::Kind::kPoint) {
      const auto point = record.Fixed<chunk::Point>();
      NoteTime(is_device_after_overwritten_, point.time_ns);
      sink.OnPoint({SiteOf(point.name).name, point.time_ns, point.is_metric != 0, point.bits});
    } else if (kind == chunk::Kind::kPrologue && !overwritten_device_records_) {
      const auto prologue = record.Fixed<chunk::Prologue>();
      overwritten_device_records_ = prologue.details_before;
      overwritten_details_ += prologue.points_before;
      is_device_after_overwritten_ = prologue.details_before != 0 || prologue.points_before != 0;
    }
    records.remove_prefix(chunk::RecordBytes(chunk::SizeOf(word)));
  }
}

void ChunkDecoder::AddOverwritten(Ending& ending, int64_t start_ns) const {
  Tally own;
  own.dropped = overwritten_scopes_;
  own.overwritten = overwritten_scopes_ + overwritten_begins_;
  own.dropped_details = own.overwritten_details = overwritten_details_;
  own.dropped_device_records = own.overwritten_device_records =
      overwritten_device_records_.value_or(0);
  if (own.has_overwritten())
    own.overwritten_ns = Elapsed(start_ns, std::max(start_ns, whole_from_ns_));
  ending.tally.Add(own);
  ending.detached_ends_overwritten_until = overwritten_detached_end_ns_;
}

}  // namespace stint
