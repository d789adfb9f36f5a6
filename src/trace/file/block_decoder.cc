#include "trace/file/block_decoder.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "stint/detail/values.h"
#include "trace/file/argument_codec.h"
#include "trace/model/record_fields.h"

namespace stint {
namespace {

constexpr size_t kMaxKnownSiteBytes = size_t{16} << 20;

using file::GetText;

Outcome GetOutcome(ByteReader& ops) {
  return static_cast<Outcome>(ops.VarintBelow(static_cast<uint64_t>(Outcome::kHandedOver) + 1));
}

[[noreturn]] void Fail(const char* why) { throw MalformedData(why); }

}  // namespace

inline Track& BlockDecoder::Current() const {
  if (current_ == nullptr) Fail("an event has no thread");
  return *current_;
}

inline void BlockDecoder::CheckDepth() const {
  if (open_elsewhere_ + Current().open.size() >= file::kMaxOpenScopes) Fail("too many open scopes");
}

void BlockDecoder::Decode(ByteReader ops, ByteReader times, uint32_t version) {
  in_ = {};
  in_.ops = ops;
  in_.times = times;
  transient_sites_.clear();
  is_unread_.clear();
  ops_ = {ops.next(), ops.remaining()};
  texts_.clear();
  first_transient_site_ = std::numeric_limits<size_t>::max();
  if (current_ != nullptr) open_elsewhere_ += current_->open.size();
  current_ = nullptr;
  version == 1 ? DecodeOps<file::kFirstBeginInVersion1>() : DecodeOps<file::kFirstBegin>();
}

template <uint64_t kFirstBegin>
void BlockDecoder::DecodeOps() {
  while (!in_.ops.empty()) {
    const char* const start = in_.ops.next();
    const uint64_t op = in_.ops.Varint();
    if (op == file::kEnd || op >= kFirstBegin) {
      in_.ops.SkipTo(start);
      if (DecodeRun<kFirstBegin>()) continue;
      in_.ops.Varint();
    }
    if (op >= kFirstBegin) {
      CheckDepth();
      stream_.Begin(*current_, in_.SiteAt(op - kFirstBegin), in_.EdgeTime(), 0);
      ++scopes_;
    } else if (op == file::kEnd) {
      if (Current().open.empty()) Fail("an end has no begin");
      stream_.End(*current_, in_.EdgeTime());
    } else if (kFirstBegin == file::kFirstBeginInVersion1) {
      DecodeRecord(op);
    } else {
      DecodeSizedRecord();
    }
  }
}

// The loop makes no call. It stops at whatever would need one, and says whether it read anything.
template <uint64_t kFirstBegin>
bool BlockDecoder::DecodeRun() {
  CheckDepth();
  Stream::Run run(stream_, *current_);
  const Site* const* const sites = in_.sites.data();
  const uint64_t site_count = std::min(in_.sites.size(), first_transient_site_);
  const char* next_op = in_.ops.next();
  const char* next_time = in_.times.next();
  int64_t clock_ns = in_.state.clock_ns;
  uint64_t begins = 0;
  for (size_t left = std::min(in_.ops.remaining(), in_.times.remaining()) / (2 * kMaxVarintBytes);
       left > 0 && run.has_room(); --left) {
    const char* after_op = next_op;
    const uint64_t op = TakeVarint(after_op);
    if (op == file::kEnd) {
      if (STINT_UNLIKELY(!run.CanEnd())) break;
      clock_ns = WrappingAdd(clock_ns, static_cast<int64_t>(TakeVarint(next_time)));
      run.End(clock_ns);
    } else if (kFirstBegin == file::kFirstBegin && op == file::kRecord) {
      if (TakeVarint(after_op) != file::kValues || left < detail::kMaxValues) break;
      const uint64_t times = TakeVarint(after_op);
      const uint64_t size = TakeVarint(after_op);
      const char* fields = after_op;
      const uint64_t keys = TakeVarint(fields);
      if (keys >= is_unread_.size() || is_unread_[keys] == 0 || times > detail::kMaxValues ||
          size / kMaxVarintBytes + times + 4 >= left) {
        break;
      }
      for (uint64_t each = 0; each < times; ++each) TakeVarint(next_time);
      after_op += size;
      while (STINT_UNLIKELY(fields < after_op)) {
        texts_.push_back(static_cast<uint32_t>(fields - ops_.data()));
        const uint64_t text_size = TakeVarint(fields);
        fields += std::min(text_size, size);
      }
      left -= size / kMaxVarintBytes + times + 3;
    } else {
      if (STINT_UNLIKELY(op - kFirstBegin >= site_count || !run.CanBegin())) break;
      clock_ns = WrappingAdd(clock_ns, static_cast<int64_t>(TakeVarint(next_time)));
      const Site& site = *sites[op - kFirstBegin];
      if (*after_op == SmallVarint(file::kEnd)) {
        const int64_t begin_ns = clock_ns;
        clock_ns = WrappingAdd(clock_ns, static_cast<int64_t>(TakeVarint(next_time)));
        run.Leaf(site, begin_ns, clock_ns);
        ++after_op;
      } else {
        run.Begin(site, clock_ns, 0);
      }
      ++begins;
    }
    next_op = after_op;
  }
  run.Flush();

  const bool has_read = next_op != in_.ops.next();
  in_.ops.SkipTo(next_op);
  in_.times.SkipTo(next_time);
  in_.state.clock_ns = clock_ns;
  scopes_ += begins;
  return has_read;
}

// It reads what it knows of the record, and then passes over any more fields and times.
inline void BlockDecoder::DecodeSizedRecord() {
  const uint64_t kind = in_.ops.Varint();
  const char* const first_time = in_.times.next();
  for (uint64_t count = in_.ops.Varint(); count != 0; --count) in_.times.Varint();
  const char* const times_end = in_.times.next();
  const std::string_view fields = in_.ops.String();
  in_.record_end = in_.ops.next();
  in_.ops.SkipTo(fields.data());
  in_.times.SkipTo(first_time);
  DecodeRecord(kind);
  if (in_.ops.next() > in_.record_end || in_.times.next() > times_end)
    Fail("a record is too short");
  in_.ops.SkipTo(in_.record_end);
  in_.times.SkipTo(times_end);
}

inline void BlockDecoder::DecodeRecord(uint64_t kind) {
  DecodeFields(kind);
  if (!std::exchange(in_.is_unknown, false)) return;
  if (in_.record_end == nullptr) Fail("a record is unknown");
  ++unknown_records_;
}

template <typename Kind>
void BlockDecoder::Deliver(Kind value, const Track* track) {
  VisitFields(in_, value);
  if constexpr (std::is_same_v<Kind, PathTotals>) scopes_ += value.stats.calls();
  if constexpr (std::is_same_v<Kind, StateReading>) {
    if (!in_.is_unknown) stream_.AddReading(*current_, value);
  } else if constexpr (std::is_same_v<Kind, StackSample>) {
    stream_.AddSample(*current_, value);
  } else if (!in_.is_unknown) {
    stream_.sink().OnRecord({value, track});
  }
  if (!in_.texts.empty()) in_.texts.clear();
}

void BlockDecoder::DecodeFields(uint64_t kind) {
  ByteReader& ops = in_.ops;
  switch (kind) {
    case file::kSite:
      return DefineSite();
    case file::kThreadInVersion1:
      return Introduce(0);
    case file::kThread:
      return Introduce(static_cast<uint32_t>(ops.Varint()));
    case file::kSwitch: {
      const auto track = tracks_.find(ops.Varint());
      if (track == tracks_.end()) Fail("a thread is not defined");
      in_.MoveClock();
      return Select(track->second);
    }
    case file::kRename:
      return stream_.RenameThread(Current(), GetText(ops));
    case file::kThreadEnd:
      tracks_.erase(Current().thread.id);
      LoseScopesFrom(0);
      return stream_.EndThread(*std::exchange(current_, nullptr), in_.state.clock_ns);
    case file::kAdopter: {
      const Site*& adopter = Current().adopter;
      in_.OptionalSite(adopter);
      if (adopter != nullptr && adopter->index == Site::kTransient) adopter = nullptr;
      return;
    }
    case file::kEndAt: {
      const size_t position = GetPosition();
      return stream_.EndAt(*current_, position, in_.MoveClock(), GetOutcome(ops));
    }
    case file::kDetach: {
      const size_t position = GetPosition();
      return stream_.Detach(*current_, position, in_.MoveClock(), in_.Key());
    }
    case file::kDetachedEnd: {
      const uint64_t key = in_.Key();
      int64_t end_ns = 0;
      in_.ThreadTime(end_ns);
      return stream_.EndDetached(key, end_ns, GetOutcome(ops));
    }
    case file::kInstantMark:
      return stream_.MarkInstant(Current().open[GetPosition()]);
    case file::kArgument: {
      const size_t position = GetPosition();
      auto [key, value] = GetArgument();
      if (!in_.is_unknown)
        stream_.AddArgument(current_->open[position], std::move(key), std::move(value));
      return;
    }
    case file::kLateArgument: {
      const uint64_t scope = ops.Varint();
      auto [key, value] = GetArgument();
      if (!in_.is_unknown) stream_.AddLateArgument(scope, {0, std::move(key), std::move(value)});
      return;
    }
    case file::kValuesWithAllTexts:
    case file::kValues:
      return DecodeValues(/*has_all_texts=*/kind != file::kValues);
    case file::kMemory:
      return Deliver(MemoryEvent{}, &Current());
    case file::kFlow:
      return Deliver(FlowPoint{}, &Current());
    case file::kPathTotals:
      return Deliver(PathTotals{}, &Current());
    case file::kStateReading:
      return Deliver(StateReading{}, &Current());
    case file::kStackSample:
      return Deliver(StackSample{}, &Current());
    case file::kWaitTotals:
      return Deliver(WaitTotals{});
    case file::kSampleTotals:
      return Deliver(SampleTotals{});
    case file::kProcess:
      return Deliver(ProcessInfo{});
    case file::kShapeTotals:
      return Deliver(ShapeTotals{});
    case file::kPlaceTotals:
      return Deliver(PlaceTotals{});
    case file::kDeviceCall:
      return Deliver(CallRecord{});
    case file::kDeviceOp:
      return Deliver(OpRecord{});
    case file::kGraphNode:
      return Deliver(GraphNodeRecord{});
    case file::kOpGroupTotals:
      return Deliver(OpGroupTotals{});
    case file::kQueueTotals:
      return Deliver(QueueTotals{});
    case file::kCollectiveTotals:
      return Deliver(CollectiveTotals{});
    case file::kStepTotals:
      return Deliver(StepStats{});
    case file::kDeviceTime:
      return Deliver(DeviceTime{});
    case file::kDeviceTotals:
      return Deliver(DeviceStats{});
    case file::kCounterPoint:
    case file::kMetricPoint:
      return Deliver(Point{{}, 0, /*is_metric=*/kind == file::kMetricPoint, 0});
    case file::kCounter:
      return Deliver(CounterValue{});
    case file::kMetric:
      return Deliver(MetricData{});
    default:
      in_.is_unknown = true;
  }
}

void BlockDecoder::DefineSite() {
  TransientSite& given = transient_sites_.emplace_back();
  const auto kind = static_cast<uint32_t>(in_.ops.Varint());
  given.site = Site::FromKind(given.name = GetText(in_.ops), kind, Site::kTransient);
  if (in_.HasMore()) {
    given.site.file = given.file = GetText(in_.ops);
    in_.Count(given.site.line);
  }
  const Site* site = known_sites_.FindOrAdd(given.site, kMaxKnownSiteBytes);
  if (site != nullptr) {
    transient_sites_.pop_back();
  } else {
    site = &given.site;
    first_transient_site_ = std::min(first_transient_site_, in_.sites.size());
  }
  in_.sites.push_back(site);
}

// After a lost block the open scopes differ from those restated. Keep what the two have in common.
void BlockDecoder::Introduce(uint32_t pid) {
  ThreadInfo thread;
  thread.pid = pid;
  in_.Count(thread.id);
  in_.Count(thread.os_id);
  in_.Text(thread.name);
  const uint64_t depth = in_.ops.VarintBelow(file::kMaxOpenScopes + 1);
  if (tracks_.count(thread.id) == 0) {
    if (tracks_.size() >= file::kMaxLiveThreads) Fail("too many threads");
    tracks_[thread.id] = &stream_.AddThread(thread);
  }
  Select(tracks_[thread.id]);
  stream_.RenameThread(*current_, std::move(thread.name));
  const bool is_after_gap = unsure_tracks_.erase(current_->thread.id) != 0;

  const Stack<Scope>& open = current_->open;
  const size_t restated = std::min<size_t>(depth, file::kMaxRestatedScopes);
  for (size_t position = 0; position < restated; ++position) {
    const Site* site = nullptr;
    in_.OptionalSite(site);
    const int64_t begin_ns = in_.MoveClock();
    if (position < open.size() && open[position].begin_ns == begin_ns &&
        (site == nullptr || open[position].site->name == site->name)) {
      continue;
    }
    LoseScopesFrom(position);
    Restore(site, begin_ns);
  }
  LoseScopesFrom(is_after_gap ? restated : depth);
  while (open.size() < depth) Restore(nullptr, 0);
  in_.MoveClock();
}

std::pair<std::string, ArgValue> BlockDecoder::GetArgument() {
  std::string key = GetText(in_.ops);
  detail::ArgType type{};
  in_.Choice(type, detail::ArgType::kString);
  if (in_.is_unknown) return {};
  if (type == detail::ArgType::kString) return {std::move(key), GetText(in_.ops)};
  return {std::move(key), ToArgValue(type, static_cast<uint64_t>(in_.ops.Signed()), {})};
}

std::string_view BlockDecoder::NextText(size_t& next_new) {
  const uint64_t back = in_.times.VarintBelow(next_new + 1);
  const size_t index = back == 0 ? next_new++ : next_new - back;
  if (index >= texts_.size()) Fail("a value's text is missing");
  ByteReader text(ops_.substr(texts_[index]));
  return text.Bytes(text.VarintBelow(detail::kMaxValuesBytes));
}

void BlockDecoder::DecodeValues(bool has_all_texts) {
  const uint64_t number = in_.ops.Varint();
  const Site& keys = in_.SiteAt(number);
  if (Current().open.empty() || keys.name.size() > detail::kMaxValues) Fail("values have no scope");
  size_t next_new = texts_.size();
  while (!has_all_texts && in_.ops.next() < in_.record_end) {
    texts_.push_back(static_cast<uint32_t>(in_.ops.next() - ops_.data()));
    in_.ops.String();
  }
  bool is_unread = true;
  ForEachKey(keys.name, keys.file, [&](detail::ArgData arg) {
    if (arg.type == detail::ArgType::kString) {
      arg.text = has_all_texts ? in_.ops.Bytes(in_.ops.VarintBelow(detail::kMaxValuesBytes))
                               : NextText(next_new);
    } else {
      arg.bits = arg.type == detail::ArgType::kDouble ? __builtin_bswap64(in_.times.Varint())
                                                      : static_cast<uint64_t>(in_.times.Signed());
    }
    if (!stream_.sink().ReadsArgument(arg.key)) return;
    is_unread = false;
    stream_.AddArgument(current_->open.back(), std::string(arg.key),
                        ToArgValue(arg.type, arg.bits, arg.text));
  });
  is_unread_.resize(in_.sites.size());
  is_unread_[number] = is_unread ? 1 : 0;
}

void BlockDecoder::Restore(const Site* site, int64_t begin_ns) {
  CheckDepth();
  if (site == nullptr) {
    stream_.BeginUnknown(*current_);
  } else {
    stream_.Begin(*current_, *site, begin_ns, 0);
    current_->open.back().begin_ns = begin_ns;  // It may be from before the thread's latest event.
  }
  ++scopes_;
}

void BlockDecoder::LoseScopesFrom(size_t position) {
  while (current_->open.size() > position) {
    stream_.EndAt(*current_, current_->open.size() - 1, current_->now_ns, Outcome::kLost);
  }
}

void BlockDecoder::NoteGap() {
  for (const auto& [id, track] : tracks_) unsure_tracks_.insert(id);
}

void BlockDecoder::Select(Track* track) {
  if (current_ != nullptr) open_elsewhere_ += current_->open.size();
  current_ = track;
  open_elsewhere_ -= track->open.size();
  track->adopter = nullptr;
}

size_t BlockDecoder::GetPosition() {
  const size_t depth = Current().open.size();
  return depth - 1 - in_.ops.VarintBelow(depth);
}

}  // namespace stint
