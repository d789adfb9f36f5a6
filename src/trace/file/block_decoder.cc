#include "trace/file/block_decoder.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "base/text/text.h"
#include "trace/file/argument_codec.h"
#include "trace/file/file_format.h"

namespace stint {
namespace {

constexpr size_t kMaxKnownSiteBytes = size_t{16} << 20;
constexpr uint64_t kMaxPathLinks = 4096;

using file::GetText;

Outcome GetOutcome(ByteReader& ops) {
  return static_cast<Outcome>(ops.VarintBelow(static_cast<uint64_t>(Outcome::kLost) + 1));
}

[[noreturn]] void Fail(const char* why) { throw MalformedData(why); }

}  // namespace

inline Track& BlockDecoder::Current() const {
  if (current_ == nullptr) Fail("an event has no thread");
  return *current_;
}

const Site& BlockDecoder::SiteAt(uint64_t number) const {
  if (number >= sites_.size()) Fail("a name is not defined");
  return *sites_[number];
}

inline void BlockDecoder::CheckDepth() const {
  if (open_elsewhere_ + Current().open.size() >= file::kMaxOpenScopes) Fail("too many open scopes");
}

void BlockDecoder::Decode(ByteReader ops, ByteReader times) {
  sites_.clear();
  transient_sites_.clear();
  first_transient_site_ = std::numeric_limits<size_t>::max();
  if (current_ != nullptr) open_elsewhere_ += current_->open.size();
  current_ = nullptr;
  clock_ns_ = 0;
  last_key_ = 0;
  device_clock_ns_ = 0;
  last_correlation_ = 0;

  while (!ops.empty()) {
    const uint64_t op = ByteReader(ops).Varint();
    if ((op == file::kEnd || op >= file::kFirstBegin) && DecodeRun(ops, times)) continue;
    DecodeOp(ops.Varint(), ops, times);
  }
}

// The loop makes no call. It stops at whatever would need one, and says whether it read anything.
bool BlockDecoder::DecodeRun(ByteReader& ops, ByteReader& times) {
  CheckDepth();
  Stream::Run run(stream_, *current_);
  const Site* const* const sites = sites_.data();
  const uint64_t site_count = std::min(sites_.size(), first_transient_site_);
  const char* next_op = ops.next();
  const char* next_time = times.next();
  int64_t clock_ns = clock_ns_;
  uint64_t begins = 0;
  for (size_t left = std::min(ops.remaining(), times.remaining()) / (2 * kMaxVarintBytes);
       left > 0 && run.has_room(); --left) {
    const char* after_op = next_op;
    const uint64_t op = TakeVarint(after_op);
    if (op == file::kEnd) {
      if (STINT_UNLIKELY(!run.CanEnd())) break;
      clock_ns = WrappingAdd(clock_ns, static_cast<int64_t>(TakeVarint(next_time)));
      run.End(clock_ns);
    } else {
      if (STINT_UNLIKELY(op - file::kFirstBegin >= site_count || !run.CanBegin())) break;
      clock_ns = WrappingAdd(clock_ns, static_cast<int64_t>(TakeVarint(next_time)));
      const Site& site = *sites[op - file::kFirstBegin];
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

  const bool has_read = next_op != ops.next();
  ops.SkipTo(next_op);
  times.SkipTo(next_time);
  clock_ns_ = clock_ns;
  scopes_ += begins;
  return has_read;
}

void BlockDecoder::DecodeOp(uint64_t op, ByteReader& ops, ByteReader& times) {
  if (op >= file::kFirstBegin) {
    CheckDepth();
    stream_.Begin(*current_, SiteAt(op - file::kFirstBegin), NextTime(times), 0);
    ++scopes_;
    return;
  }
  switch (op) {
    case file::kEnd:
      if (Current().open.empty()) Fail("an end has no begin");
      return stream_.End(*current_, NextTime(times));
    case file::kSite:
      return DefineSite(ops);
    case file::kThread:
      return Introduce(0, ops, times);
    case file::kThreadOfProcess:
      return Introduce(static_cast<uint32_t>(ops.Varint()), ops, times);
    case file::kProcess: {
      const auto pid = static_cast<uint32_t>(ops.Varint());
      return stream_.sink().OnProcess({pid, GetText(ops)});
    }
    case file::kSwitch: {
      const auto track = tracks_.find(ops.Varint());
      if (track == tracks_.end()) Fail("a thread is not defined");
      Select(track->second);
      GetOffset(times);
      return;
    }
    case file::kRename:
      return stream_.RenameThread(Current(), GetText(ops));
    case file::kThreadEnd:
      tracks_.erase(Current().thread.id);
      LoseScopesFrom(0);
      return stream_.EndThread(*std::exchange(current_, nullptr), clock_ns_);
    case file::kAdopter: {
      const uint64_t number = ops.Varint();
      const Site* const site = number == 0 ? nullptr : &SiteAt(number - 1);
      Current().adopter = site != nullptr && site->index != Site::kTransient ? site : nullptr;
      return;
    }
    case file::kEndAt: {
      const size_t position = GetPosition(ops);
      const Outcome outcome = GetOutcome(ops);
      return stream_.EndAt(*current_, position, GetOffset(times), outcome);
    }
    case file::kDetach: {
      const size_t position = GetPosition(ops);
      const uint64_t key = GetKey(ops);
      return stream_.Detach(*current_, position, GetOffset(times), key);
    }
    case file::kDetachedEnd: {
      const uint64_t key = GetKey(ops);
      const Outcome outcome = GetOutcome(ops);
      return stream_.EndDetached(key, WrappingAdd(clock_ns_, times.Signed()), outcome);
    }
    case file::kInstantMark: {
      const size_t position = GetPosition(ops);
      return stream_.MarkInstant(current_->open[position]);
    }
    case file::kArgument:
      return DecodeArgument(ops);
    case file::kMemory:
      return DecodeMemory(ops, times);
    case file::kFlow:
      return DecodeFlow(ops, times);
    case file::kPathTotals:
      return DecodePathTotals(ops);
    case file::kShapeTotals: {
      const std::string op_type = GetText(ops);
      const std::string shapes = GetText(ops);
      return stream_.sink().OnShapeTotals(op_type, shapes, file::GetCallStats(ops));
    }
    case file::kMemoryTotals: {
      const std::string place = GetText(ops);
      return stream_.sink().OnMemoryTotals(place, file::GetMemoryTotals(ops));
    }
    case file::kDeviceCall:
      return DecodeDeviceCall(ops, times);
    case file::kDeviceOp:
      return DecodeDeviceOp(ops, times);
    case file::kGraphNode:
      return DecodeGraphNode(ops, times);
    case file::kOpTotals:
      return DecodeOpTotals(ops);
    case file::kDeviceTotals:
      return stream_.sink().OnDeviceTotals(file::GetDeviceTotals(ops));
    case file::kCounterPoint:
    case file::kMetricPoint:
      return DecodePoint(op == file::kMetricPoint, ops, times);
    case file::kCounter:
      return DecodeCounter(ops);
    case file::kMetric:
      return DecodeMetric(ops);
    default:
      Fail("an op is unknown");
  }
}

void BlockDecoder::DefineSite(ByteReader& ops) {
  const uint32_t kind = Site::FromKind({}, static_cast<uint32_t>(ops.Varint()), 0).kind();
  std::string name = GetText(ops);
  const Site* site = known_sites_.Find(name, kind);
  if (site == nullptr && known_sites_.bytes() < kMaxKnownSiteBytes) {
    site = &known_sites_.Add(name, kind);
  }
  if (site == nullptr) {
    TransientSite& transient = transient_sites_.emplace_back();
    transient.name = std::move(name);
    transient.site = Site::FromKind(transient.name, kind, Site::kTransient);
    site = &transient.site;
    first_transient_site_ = std::min(first_transient_site_, sites_.size());
  }
  sites_.push_back(site);
}

// After a lost block the open scopes differ from those restated. Keep what the two have in common.
void BlockDecoder::Introduce(uint32_t pid, ByteReader& ops, ByteReader& times) {
  ThreadInfo thread;
  thread.pid = pid;
  thread.id = ops.Varint();
  thread.os_id = static_cast<uint32_t>(ops.Varint());
  thread.name = GetText(ops);
  const uint64_t depth = ops.VarintBelow(file::kMaxOpenScopes + 1);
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
    const uint64_t number = ops.Varint();
    const Site* const site = number == 0 ? nullptr : &SiteAt(number - 1);
    const int64_t begin_ns = GetOffset(times);
    if (position < open.size() && open[position].begin_ns == begin_ns &&
        (site == nullptr || open[position].site->name == site->name)) {
      continue;
    }
    LoseScopesFrom(position);
    Restore(site, begin_ns);
  }
  LoseScopesFrom(is_after_gap ? restated : depth);
  while (open.size() < depth) Restore(nullptr, 0);
  GetOffset(times);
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

void BlockDecoder::DecodeArgument(ByteReader& ops) {
  const size_t position = GetPosition(ops);
  std::string key = GetText(ops);
  const auto type = static_cast<detail::ArgType>(
      ops.VarintBelow(static_cast<uint64_t>(detail::ArgType::kString) + 1));
  ArgValue value = type == detail::ArgType::kString
                       ? ArgValue(GetText(ops))
                       : ToArgValue(type, static_cast<uint64_t>(ops.Signed()), {});
  stream_.AddArgument(current_->open[position], std::move(key), std::move(value));
}

void BlockDecoder::DecodeMemory(ByteReader& ops, ByteReader& times) {
  const std::string place = GetText(ops);
  MemoryEvent event{};
  event.place = place;
  event.type = static_cast<TracerMemEventType>(
      ops.VarintBelow(static_cast<uint64_t>(TracerMemEventType::ReservedFree) + 1));
  event.address = ops.Varint();
  event.bytes = ops.NonNegative();
  event.current_bytes = ops.Signed();
  event.peak_bytes = ops.NonNegative();
  event.time_ns = WrappingAdd(clock_ns_, times.Signed());
  stream_.sink().OnMemory(Current(), event);
}

void BlockDecoder::DecodeFlow(ByteReader& ops, ByteReader& times) {
  FlowPoint point{};
  point.site = &SiteAt(ops.Varint());
  point.id = ops.Varint();
  point.phase = static_cast<FlowPoint::Phase>(ops.VarintBelow(FlowPoint::kEnd + 1));
  point.time_ns = WrappingAdd(clock_ns_, times.Signed());
  stream_.sink().OnFlow(Current(), point);
}

void BlockDecoder::DecodePathTotals(ByteReader& ops) {
  CallPath path(ops.VarintBelow(kMaxPathLinks));
  if (path.empty()) Fail("a call path is empty");
  for (PathLink& link : path) {
    const uint64_t code = ops.Varint();
    link = {&SiteAt(code / 2), code % 2 == 1};
  }
  const CallStats stats = file::GetCallStats(ops);
  stream_.sink().OnPathTotals(Current(), path, stats);
  scopes_ += stats.calls();
}

size_t BlockDecoder::GetPosition(ByteReader& ops) const {
  const size_t depth = Current().open.size();
  return depth - 1 - ops.VarintBelow(depth);
}

int64_t BlockDecoder::NextTime(ByteReader& times) {
  return clock_ns_ = WrappingAdd(clock_ns_, static_cast<int64_t>(times.Varint()));
}

int64_t BlockDecoder::GetOffset(ByteReader& times) {
  return clock_ns_ = WrappingAdd(clock_ns_, times.Signed());
}

uint64_t BlockDecoder::GetKey(ByteReader& ops) {
  return last_key_ += static_cast<uint64_t>(ops.Signed());
}

}  // namespace stint
