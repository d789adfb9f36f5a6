#include "trace/chunk/chunk_decoder.h"

#include <algorithm>
#include <map>
#include <utility>

#include "base/text/text.h"
#include "trace/file/argument_codec.h"

namespace stint {
namespace {

// For a name that was not in the table: a device record's, or that of an open scope whose chunk has
// been overwritten.
const Site kForgottenSite{kOtherName, TracerEventType::UserDefined, EventRole::kOrdinary, 1};
constexpr uint32_t kFirstSiteIndex = 2;

ArgValue ValueOf(const detail::ArgData& arg) { return ToArgValue(arg.type, arg.bits, arg.text); }

// Calls visit(LateArguments::Argument) for each RestatedArgument.
template <typename Visitor>
void ForEachRestated(std::string_view records, NameEntries names, Visitor visit) {
  chunk::ForEach<chunk::RestatedArgument>(records, [&](const auto& argument, auto text) {
    chunk::ForEachArgument(argument, text, names, [&](const detail::ArgData& arg) {
      visit(LateArguments::Argument{argument.position, ToValidUtf8(arg.key), ValueOf(arg)});
    });
  });
}

size_t NearestOperator(const Track& track) {
  for (size_t position = track.open.size(); position-- > 0;) {
    if (track.open[position].site->type == TracerEventType::Operator) return position;
  }
  return track.open.size() - 1;
}

}  // namespace

ChunkDecoder::ChunkDecoder(NameEntries names, ClockMap& clock, Stream& stream)
    : names_(names), clock_(clock), stream_(stream) {}

inline const LogSite& ChunkDecoder::SiteOf(NameRef ref) {
  const size_t slot = SlotOf(ref);
  const bool is_known = slot < sites_by_slot_.size() && sites_by_slot_[slot] != nullptr;
  return is_known ? *sites_by_slot_[slot] : AddSite(ref);
}

inline const Site& ChunkDecoder::SiteOrOther(NameRef ref) {
  return ref == 0 ? kForgottenSite : SiteOf(ref);
}

const LogSite& ChunkDecoder::AddSite(NameRef ref) {
  const size_t slot = SlotOf(ref);
  if (slot >= sites_by_slot_.size()) sites_by_slot_.resize(slot + 1);
  const NameTable::Name name = names_.Get(ref);
  LogSite& site = sites_.emplace_back(
      LogSite{Site::FromKind(Repaired(name.text), name.kind, kFirstSiteIndex + name.index)});
  site.file = Repaired(name.tag_text);
  site.is_keys = name.kind == detail::kKeysKind;
  if (site.is_keys) {
    ForEachKey(site.name, site.file,
               [&](const detail::ArgData& arg) { site.is_read |= stream_.KeepsArgument(arg.key); });
  } else if (!site.file.empty()) {
    site.line = static_cast<uint32_t>(name.tag % (1U << detail::SourceLine::kLineBits));
  }
  return *(sites_by_slot_[slot] = &site);
}

std::string_view ChunkDecoder::Repaired(std::string_view text) {
  return IsValidUtf8(text) ? text : repaired_names_.emplace_back(ToValidUtf8(text));
}

ChunkDecoder::LaneState& ChunkDecoder::StateOf(size_t lane) {
  while (lane >= lanes_.size()) lanes_.emplace_back().needs_prologue = !has_taken_over_;
  return lanes_[lane];
}

void ChunkDecoder::SetAdopter(LaneState& lane, NameRef name) {
  lane.adopter = name;
  lane.track->adopter = name == 0 ? nullptr : &SiteOf(name);
}

Handover ChunkDecoder::HandOver(const Ending& ending) const {
  Handover handover{{}, stream_.CopyOpenScopes(ending)};
  for (const LaneState& lane : lanes_) {
    const uint64_t thread = lane.track == nullptr ? 0 : lane.track->thread.id;
    handover.lanes.push_back({thread, lane.window, lane.adopter, {}});
  }
  return handover;
}

void ChunkDecoder::TakeOver(const Handover& handover) {
  has_taken_over_ = true;
  std::map<uint64_t, size_t> lane_of_thread;
  for (size_t index = 0; index < handover.lanes.size(); ++index) {
    const Handover::Lane& lane = handover.lanes[index];
    StateOf(index).window = lane.window;
    StateOf(index).earlier = lane.counts;
    lane_of_thread[lane.thread] = index;
  }
  for (const auto& [lane, gap] : gaps_) StateOf(lane).needs_prologue = true;

  stream_.ExpectEnds(handover.scopes);
  for (const OpenScopes::Thread& thread : handover.scopes.threads) {
    const auto index = lane_of_thread.find(thread.info.id);
    if (index == lane_of_thread.end()) {
      stream_.EndThread(stream_.Resume(thread), thread.now_ns);
    } else if (LaneState& lane = lanes_[index->second]; !lane.needs_prologue) {
      lane.track = &stream_.Resume(thread);
      SetAdopter(lane, handover.lanes[index->second].adopter);
    } else {
      // Its first chunk that is left will restate the others.
      for (const OpenScopes::Scope& scope : thread.scopes) {
        if (scope.is_detached) Restore(scope);
      }
    }
  }
}

// Its own thread's track may have got past its begin, so it gets one that stands for any thread.
void ChunkDecoder::Restore(OpenScopes::Scope scope) {
  OpenScopes::Thread thread{};
  thread.info.name = kOtherName;
  thread.now_ns = scope.begin_ns;
  thread.scopes.push_back(std::move(scope));
  stream_.EndThread(stream_.Resume(thread), thread.now_ns);
}

void ChunkDecoder::TakeRestated(const chunk::RestatedDetach& scope, std::string_view arguments) {
  const auto gap = gaps_.find(scope.lane);
  if (gap == gaps_.end() || scope.detached_at < gap->second.from ||
      scope.detached_at >= gap->second.to || stream_.IsDetached(scope.token)) {
    return;
  }
  Arguments args;
  ForEachRestated(arguments, names_, [&args](LateArguments::Argument argument) {
    args.emplace_back(std::move(argument.key), std::move(argument.value));
  });
  if (scope.token == culprit_) args.emplace_back(kCulpritKey, true);
  const Site& site = SiteOrOther(scope.name);
  Restore({std::string(site.name), site.kind(), ToNs(scope.begin_ticks), /*self_ns=*/0, scope.token,
           std::move(args), /*is_instant=*/false, /*is_unknown=*/false, /*is_detached=*/true,
           /*lacks_values=*/false, std::string(site.file), site.line});
  ++restored_;
}

void ChunkDecoder::TakeRestated(const chunk::RestatedLateArguments& scope,
                                std::string_view arguments) {
  if (gaps_.empty()) return;
  ForEachRestated(arguments, names_, [&](LateArguments::Argument argument) {
    stream_.RestateLateArgument(scope.token, std::move(argument));
  });
}

std::set<uint64_t> ChunkDecoder::TakeOpenDetached(std::string_view records) {
  chunk::ForEach<chunk::RestatedLateArguments>(
      records, [this](const auto& scope, auto arguments) { TakeRestated(scope, arguments); });
  std::set<uint64_t> tokens;
  chunk::ForEach<chunk::RestatedDetach>(records, [&](const auto& scope, auto arguments) {
    TakeRestated(scope, arguments);
    tokens.insert(scope.token);
  });
  return tokens;
}

void ChunkDecoder::GoOnFrom(const ChunkDecoder& earlier) {
  lanes_ = earlier.lanes_;
  StateOf(chunk::kDeviceLane).needs_prologue = false;
  for (LaneState& lane : lanes_) {
    if (lane.track == nullptr) continue;
    lane.left_out = lane.track->open.size();
    lane.track = &stream_.AddThread(lane.track->thread);
    SetAdopter(lane, lane.adopter);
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

template <typename Record>
void ChunkDecoder::AddArguments(Scope& scope, const Record& record, std::string_view text) {
  chunk::ForEachArgument(record, text, names_, [&](const detail::ArgData& arg) {
    if (stream_.KeepsArgument(arg.key))
      stream_.AddArgument(scope, ToValidUtf8(arg.key), ValueOf(arg));
  });
}

template <typename Record>
void ChunkDecoder::Take(LaneState& lane, chunk::Records& at, const Record& record,
                        std::string_view text) {
  using chunk::kIsOneOf;
  if constexpr (kIsOneOf<Record, chunk::EndAt, chunk::Detach, chunk::ThreadEnd>)
    TakeDeferred(lane.track);  // These make heirs.
  if constexpr (kIsOneOf<Record, chunk::Begin>) {
    stream_.Begin(*lane.track, SiteOf(record.name), ToNs(lane.window + record.ticks),
                  at.position());
    MarkIfCulprit(lane.track->open.back());
  } else if constexpr (kIsOneOf<Record, chunk::NamedBegin>) {
    TakeNamed(lane, record, text, at);
  } else if constexpr (kIsOneOf<Record, chunk::End>) {
    if (lane.track->open.empty()) return static_cast<void>(--lane.left_out);
    stream_.End(*lane.track, ToNs(lane.window + record.ticks));
  } else if constexpr (kIsOneOf<Record, chunk::EndAt>) {
    if (lane.Drops(record.position)) return;
    stream_.EndAt(*lane.track, record.position - lane.left_out, ToNs(record.ticks),
                  Outcome::kFinished);
  } else if constexpr (kIsOneOf<Record, chunk::Detach>) {
    if (lane.Drops(record.position)) return;
    const size_t own = record.position - lane.left_out;
    stream_.Detach(*lane.track, own, ToNs(record.ticks), lane.track->open[own].key);
  } else if constexpr (kIsOneOf<Record, chunk::DetachedEnd>) {
    stream_.EndDetached(record.token, ToNs(record.ticks), Outcome::kFinished);
  } else if constexpr (kIsOneOf<Record, chunk::InstantMark>) {
    if (!lane.track->open.empty()) stream_.MarkInstant(lane.track->open.back());
  } else if constexpr (kIsOneOf<Record, chunk::Argument>) {
    TakeArgument(lane, record, text, at);
  } else if constexpr (kIsOneOf<Record, chunk::Values>) {
    if (lane.track->open.empty()) return;
    TakeValues(*lane.track, lane.track->open.back(), record, text, at);
  } else if constexpr (kIsOneOf<Record, chunk::LateArgument>) {
    chunk::ForEachArgument(record, text, names_, [&](const detail::ArgData& arg) {
      stream_.AddLateArgument(record.token, {record.position, ToValidUtf8(arg.key), ValueOf(arg)});
    });
  } else if constexpr (kIsOneOf<Record, chunk::LateCount>) {
    stream_.ExpectLateArguments(record.token, record.count);
  } else if constexpr (kIsOneOf<Record, chunk::Memory>) {
    const std::string place = ToValidUtf8(text);
    stream_.sink().OnMemory(
        *lane.track, {ToNs(record.ticks), place, static_cast<TracerMemEventType>(record.type),
                      record.address, record.bytes, record.current_bytes, record.peak_bytes});
  } else if constexpr (kIsOneOf<Record, chunk::States>) {
    TakeStates(*lane.track, record, text);
  } else if constexpr (kIsOneOf<Record, chunk::Sample>) {
    TakeSample(lane, record, text);
  } else if constexpr (kIsOneOf<Record, chunk::Prologue>) {
    lane.is_restating = std::exchange(lane.needs_prologue, false);
    if (lane.is_restating) TakePrologue(lane, record, text, at);
  } else if constexpr (kIsOneOf<Record, chunk::RestatedArgument>) {
    if (lane.is_restating) TakeArgument(lane, record, text, at);
  } else if constexpr (kIsOneOf<Record, chunk::RestatedDetach, chunk::RestatedLateArguments>) {
    TakeRestated(record, text);
  } else if constexpr (kIsOneOf<Record, chunk::Window>) {
    lane.window = record.ticks;
  } else if constexpr (kIsOneOf<Record, chunk::Thread>) {
    if (lane.track != nullptr) return stream_.RenameThread(*lane.track, ToValidUtf8(text));
    lane.track =
        &stream_.AddThread({record.id, static_cast<uint32_t>(record.os_id), ToValidUtf8(text)});
  } else if constexpr (kIsOneOf<Record, chunk::ThreadEnd>) {
    lane.left_out = lane.adopter = 0;
    stream_.EndThread(*std::exchange(lane.track, nullptr), ToNs(record.ticks));
  } else if constexpr (kIsOneOf<Record, chunk::Adopter>) {
    SetAdopter(lane, record.name);
  } else if constexpr (kIsOneOf<Record, chunk::Call>) {
    NoteDeviceTime(record.call.begin_ns);
    stream_.sink().OnDeviceCall({record.call, &SiteOrOther(record.name)});
  } else if constexpr (kIsOneOf<Record, chunk::Op>) {
    NoteDeviceTime(record.op.begin_ns);
    stream_.sink().OnDeviceOp({record.op, &SiteOrOther(record.name), &SiteOrOther(record.device),
                               record.origin == 0 ? nullptr : &SiteOf(record.origin)});
  } else if constexpr (kIsOneOf<Record, chunk::GraphNode>) {
    stream_.sink().OnGraphNode({record.node, static_cast<uint32_t>(record.thread), record.time_ns});
  } else if constexpr (kIsOneOf<Record, chunk::Point>) {
    NoteDeviceTime(record.time_ns);
    stream_.sink().OnPoint(
        {SiteOf(record.name).name, record.time_ns, record.is_metric != 0, record.bits});
  } else if constexpr (kIsOneOf<Record, chunk::Unknown>) {
    ++missed_.unknown_records;
  }
}

void ChunkDecoder::Decode(size_t lane_index, uint64_t position, std::string_view bytes) {
  LaneState& lane = StateOf(lane_index);
  piece_ = bytes;
  deferred_.clear();
  // A run marks nothing, so the piece that has the culprit is taken one record at a time.
  const bool may_run = culprit_ - position >= bytes.size();
  for (chunk::Records records(bytes, position); !records.empty();) {
    const uint64_t start = records.position();
    if (may_run && records.AtBegin()) {
      OfferCalls(lane, records);
      if (!sink_takes_calls_) DecodeRun(lane, records);
    } else if (may_run && records.AtEnd() && lane.track->open.back().is_plain) {
      DecodeRun(lane, records);
    }
    if (records.position() != start) continue;
    records.VisitNext(
        [&](const auto& record, std::string_view text) { Take(lane, records, record, text); });
  }
  TakeDeferred(lane.track);
}

void ChunkDecoder::TakeValues(Track& track, Scope& scope, const chunk::Values& values,
                              std::string_view text, const chunk::Records& at) {
  if (SiteOf(values.keys()).is_read) AddArguments(scope, values, text);
  Defer(track, scope.key, at);
}

// Those that the sink reads are given again, which keeps all in the order that they came.
void ChunkDecoder::TakeDeferred(Track* track) {
  for (const Deferred& deferred : deferred_) {
    Scope* const scope = stream_.FindOpen(track, deferred.scope_key);
    if (scope == nullptr) continue;
    const auto offer = [&](const detail::ArgData& arg) {
      stream_.OfferArgument(*scope, ToValidUtf8(arg.key), ValueOf(arg));
    };
    chunk::Records(piece_.substr(static_cast<size_t>(deferred.record - piece_.data())))
        .VisitNext([&](const auto& record, std::string_view text) {
          chunk::ForEachArgument(record, text, names_, offer);
        });
  }
  deferred_.clear();
}

void ChunkDecoder::OfferCalls(const LaneState& lane, chunk::Records& rest) {
  Track& track = *lane.track;
  CallWalk walk(rest, lane.window, segment_, sites_by_slot_, track.now_ns);
  sink_takes_calls_ = stream_.sink().TakeCalls(track, walk);
  const char* const end = walk.rest().next();
  const auto records_at = [&](const char* record) {
    return chunk::Records(std::string_view(record, static_cast<size_t>(end - record)));
  };
  for (size_t depth = 1; depth <= walk.depth(); ++depth) {
    const CallWalk::Call& call = walk.call(depth);
    Stream::PassCalls(track, call.begin_ns, walk.call(depth - 1).children_ns);
    Scope& scope =
        Stream::KeepOpen(track, SiteOf(records_at(call.record).begin().name),
                         rest.position() + static_cast<uint64_t>(call.record - rest.next()));
    for (const char* record : {call.record + detail::kBeginBytes, call.later_values}) {
      if (record == nullptr || record == end) continue;
      const chunk::Records after = records_at(record);
      if (after.AtValues()) TakeValues(track, scope, after.values(), after.ValuesText(), after);
    }
  }
  Stream::PassCalls(track, walk.now_ns(), walk.call(walk.depth()).children_ns);
  rest.Skip(static_cast<size_t>(end - rest.next()));
}

// The loop stops at whatever would need a look-up or the stream's help. It leaves begins to a sink
// that takes calls by itself.
void ChunkDecoder::DecodeRun(const LaneState& lane, chunk::Records& rest) {
  Stream::Run run(stream_, *lane.track);
  const ClockMap::Segment segment = segment_;
  const uint64_t window = lane.window;
  const LogSite* const* const sites = sites_by_slot_.data();
  const size_t site_count = sink_takes_calls_ ? 0 : sites_by_slot_.size();
  chunk::Records records = rest;
  while (!records.empty() && run.has_room()) {
    records.Prefetch();
    if (records.AtEnd()) {
      const uint64_t ticks = window + records.end().ticks;
      if (STINT_UNLIKELY(!run.CanEnd() || !segment.Covers(ticks))) break;
      run.End(segment.ToNs(ticks));
      records.Skip(detail::kEndBytes);
      continue;
    }
    if (STINT_UNLIKELY(!records.AtBegin())) {
      const size_t keys = records.AtValues() ? SlotOf(records.values().keys()) : site_count;
      if (keys >= site_count || sites[keys] == nullptr || sites[keys]->is_read) break;
      if (lane.track->HasDetachedSince(run.top_key())) break;
      Defer(*lane.track, run.top_key(), records);
      records.SkipLong();
      continue;
    }
    const chunk::Begin begin = records.begin();
    const uint64_t ticks = window + begin.ticks;
    const size_t slot = SlotOf(begin.name);
    if (STINT_UNLIKELY(slot >= site_count || sites[slot] == nullptr)) break;
    if (STINT_UNLIKELY(!run.CanBegin() || !segment.Covers(ticks))) break;
    if (records.AtLeaf() && STINT_LIKELY(segment.Covers(window + records.LeafEnd().ticks))) {
      run.Leaf(*sites[slot], segment.ToNs(ticks), segment.ToNs(window + records.LeafEnd().ticks));
      records.Skip(chunk::kLeafBytes);
    } else {
      run.Begin(*sites[slot], segment.ToNs(ticks), records.position());
      records.Skip(detail::kBeginBytes);
    }
  }
  run.Flush();
  rest = records;
}

// If its end comes next, it takes that too, and so the stream need not copy the name.
void ChunkDecoder::TakeNamed(LaneState& lane, const chunk::NamedBegin& begin, std::string_view name,
                             chunk::Records& at) {
  std::string repaired;
  if (!IsValidUtf8(name)) name = repaired = ToValidUtf8(name);
  const Site site = Site::FromKind(name, static_cast<uint32_t>(begin.kind), Site::kTransient);
  const int64_t begin_ns = ToNs(begin.ticks);
  chunk::Records after = at;
  after.SkipLong();
  if (after.empty() || !after.AtEnd() || at.position() == culprit_) {
    stream_.Begin(*lane.track, site, begin_ns, at.position());
    return MarkIfCulprit(lane.track->open.back());
  }
  const int64_t end_ns = ToNs(lane.window + after.end().ticks);
  Stream::Run run(stream_, *lane.track);
  run.Leaf(site, begin_ns, end_ns);
  run.Flush();
  at.Skip(detail::kEndBytes);
}

// It is the first of its lane that we see, so whatever it counts has been overwritten.
void ChunkDecoder::TakePrologue(LaneState& lane, const chunk::Prologue& prologue,
                                std::string_view text, const chunk::Records& at) {
  const chunk::LaneCounts counts = chunk::CountsOf(prologue);
  const uint64_t scopes = counts.scopes - lane.earlier.scopes;
  const uint64_t details = counts.details - lane.earlier.details;
  if (&lane == &lanes_[chunk::kDeviceLane]) {
    missed_.overwritten_device_records += details;
    missed_.overwritten_details += counts.points - lane.earlier.points;
    is_device_after_overwritten_ = details != 0 || counts.points != lane.earlier.points;
    return;
  }
  missed_.dropped += scopes;
  missed_.overwritten += scopes;
  missed_.overwritten_details += details;
  if (prologue.last_detached_end_ticks != 0) {
    overwritten_detached_end_ns_ =
        std::max(overwritten_detached_end_ns_, ToNs(prologue.last_detached_end_ticks));
  }
  const std::vector<chunk::Restated> restated = chunk::RestatedScopes(text);
  for (const chunk::Restated& open : restated) {
    stream_.Begin(*lane.track, SiteOrOther(open.name), ToNs(open.begin_ticks), open.token);
    MarkIfCulprit(lane.track->open.back());
  }
  for (uint64_t position = restated.size(); position < prologue.depth; ++position) {
    stream_.BeginUnknown(*lane.track);
    ++missed_.overwritten;  // The stream will count it as dropped.
  }
  const std::optional<uint64_t> first_ticks = chunk::FirstTicks(at);
  if (!first_ticks || (prologue.scopes_before == 0 && details == 0)) return;
  whole_from_ns_ = std::max(whole_from_ns_, ToNs(*first_ticks));
  // Without the children that were overwritten, nobody can tell which of that time was their own.
  if (scopes != 0 && lane.track != nullptr) stream_.ForgetSelfTime(*lane.track, ToNs(*first_ticks));
}

void ChunkDecoder::TakeArgument(LaneState& lane, const chunk::Argument& argument,
                                std::string_view text, const chunk::Records& at) {
  if (!argument.has_known_type()) return static_cast<void>(++missed_.unknown_records);
  const std::string_view value = text.substr(argument.key_size);

  const bool is_op_info = argument.position >= chunk::Argument::kOperatorType;
  if (lane.track->open.empty() || argument.position < lane.left_out) return;
  Scope& scope =
      lane.track
          ->open[is_op_info ? NearestOperator(*lane.track) : argument.position - lane.left_out];
  if (argument.position == chunk::Argument::kOperatorType) {
    // An operator above the recorded level must not take over the one around it.
    const std::string* const own_type = scope.FindText(kOpTypeKey);
    lane.ignores_op_info = own_type != nullptr && *own_type != value && scope.site->name != value;
  }
  if (is_op_info && lane.ignores_op_info) return;
  AddArguments(scope, argument, text);
  Defer(*lane.track, scope.key, at);
}

void ChunkDecoder::TakeStates(Track& track, const chunk::States& states, std::string_view text) {
  const chunk::StateFigures figures = chunk::FiguresIn(text);
  StateReading reading;
  const int64_t from_ns = ToNs(states.from_ticks);
  reading.time_ns = ToNs(states.ticks);
  reading.length_ns = Elapsed(from_ns, reading.time_ns);
  reading.times = {0,
                   figures.runnable_ns,
                   figures.blocked_ns,
                   figures.unsplit_ns,
                   figures.page_faults,
                   figures.hides_page_faults != 0};
  reading.wait.kind = figures.wait <= static_cast<uint16_t>(kLastWaitKind)
                          ? static_cast<WaitKind>(figures.wait)
                          : WaitKind::kOther;
  if (figures.holder != 0 && reading.wait.kind == WaitKind::kLock)
    reading.wait.holder = &SiteOf(figures.holder);
  stream_.AddReading(track, reading);
}

void ChunkDecoder::TakeSample(const LaneState& lane, const chunk::Sample& sample,
                              std::string_view text) {
  if (sample.scopes <= lane.left_out) return;
  StackSample taken{ToNs(sample.ticks), {sample.ns, {}, {}}};
  if (lane.track->adopter != nullptr) taken.stack.scopes.push_back({lane.track->adopter, true});
  ByteReader in(text);
  for (uint32_t position = 0; position < sample.scopes; ++position) {
    const NameRef name = chunk::TakeFields<chunk::SampleScope>(in).name;
    if (position >= lane.left_out) taken.stack.scopes.push_back({&SiteOrOther(name), false});
  }
  while (!in.empty()) {
    const auto frame = chunk::TakeFields<chunk::SampleFrame>(in);
    taken.stack.frames.push_back({&SiteOf(frame.module), frame.address});
  }
  stream_.AddSample(*lane.track, taken);
}

void ChunkDecoder::AddMissed(Ending& ending, int64_t start_ns) const {
  Tally own = missed_;
  const uint64_t restored = std::min(restored_, own.dropped);
  own.dropped -= restored;
  own.overwritten -= restored;
  own.dropped_details = own.overwritten_details;
  own.dropped_device_records = own.overwritten_device_records;
  if (own.has_overwritten())
    own.overwritten_ns = Elapsed(start_ns, std::max(start_ns, whole_from_ns_));
  ending.tally.Add(own);
  ending.detached_ends_overwritten_until = overwritten_detached_end_ns_;
}

}  // namespace stint
