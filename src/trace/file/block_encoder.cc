#include "trace/file/block_encoder.h"

#include <string>

namespace stint {
namespace {

constexpr size_t kMaxKeptDefinitionBytes = size_t{64} << 10;

}  // namespace

void BlockEncoder::StartNextBlock(bool keeps_sites) {
  if (!keeps_sites || definitions_.size() > kMaxKeptDefinitionBytes) {
    for (const uint32_t index : defined_sites_) {
      if (index != Site::kTransient) numbers_[index] = 0;
    }
    site_codes_.Clear();
    defined_sites_.clear();
    definitions_.clear();
  }
  ops_.Clear();
  ops_.Append(definitions_);
  OpenRecord();
  times_.Clear();
  texts_.Forget();
  state_ = {};
}

uint64_t BlockEncoder::PutCalls(CallWalk& walk) {
  Packing packing{state_.clock_ns};
  for (;;) {
    CutOpsAt(record_start_);
    PackCalls(walk, site_codes_, texts_, ops_, times_, packing);
    OpenRecord();
    const LogSite* const missing = walk.SiteAt(packing.missing_slot);
    if (missing == nullptr) break;
    site_codes_.Add(packing.missing_slot, *missing, NumberOf(*missing));
  }
  state_.clock_ns = packing.clock_ns;
  return packing.begins;
}

uint64_t BlockEncoder::PutCalls(const PackedCalls& calls) {
  CutOpsAt(record_start_);
  ops_.Append(calls.ops);
  OpenRecord();
  times_.Varint(static_cast<uint64_t>(WrappingSubtract(calls.first_ns, state_.clock_ns)));
  times_.Append(calls.times);
  texts_.count += calls.texts;
  state_.clock_ns = calls.walk.now_ns();
  return calls.begins;
}

uint64_t BlockEncoder::PutEdges(Edges edges) {
  uint64_t begin_count = 0;
  const Edge* edge = PutEdges(edges.begin(), edges.end(), nullptr, begin_count);
  while (edge != edges.end()) {
    const uint32_t number = Define(*edge->site);
    edge = PutEdges(edge, edges.end(), &number, begin_count);
  }
  return begin_count;
}

// Stops at a begin whose site the block has yet to define, unless `first_number` is its number. It
// works on locals, since a store of a byte could change any member for all that the compiler knows.
const Edge* BlockEncoder::PutEdges(const Edge* edge, const Edge* end, const uint32_t* first_number,
                                   uint64_t& begin_count) {
  const size_t room = static_cast<size_t>(end - edge) * 2 * kMaxVarintBytes;
  CutOpsAt(record_start_);
  char* op = ops_.Reserve(room);
  char* time = times_.Reserve(room);
  const uint32_t* const numbers = numbers_.data();
  const size_t number_count = numbers_.size();
  int64_t clock_ns = state_.clock_ns;
  uint64_t begins = 0;
  const auto put = [&](uint64_t code, int64_t time_ns) __attribute__((always_inline)) {
    op = PutVarint(op, code);
    time = PutVarint(time, static_cast<uint64_t>(WrappingSubtract(time_ns, clock_ns)));
    clock_ns = time_ns;
  };
  const auto put_begin = [&](uint32_t number) __attribute__((always_inline)) {
    const int64_t time_ns = edge->time_ns;
    ++begins;
    if (edge->kind == Edge::kBegin) return put(file::kFirstBegin + number, time_ns);
    const int64_t duration_ns = edge->duration_ns;
    put(file::kFirstBegin + number, WrappingSubtract(time_ns, duration_ns));
    put(file::kEnd, time_ns);
  };
  if (first_number != nullptr) {
    put_begin(*first_number);
    ++edge;
  }
  for (; edge != end; ++edge) {
    if (edge->kind == Edge::kEnd) {
      put(file::kEnd, edge->time_ns);
      continue;
    }
    const uint32_t index = edge->site->index;
    if (STINT_UNLIKELY(index >= number_count || numbers[index] == 0)) break;
    put_begin(numbers[index] - 1);
  }
  ops_.Commit(op);
  OpenRecord();
  times_.Commit(time);
  state_.clock_ns = clock_ns;
  begin_count += begins;
  return edge;
}

void BlockEncoder::EndRecord(uint64_t kind) {
  const uint64_t time_count = std::exchange(time_count_, 0);
  const size_t size = fields().size();
  if (STINT_LIKELY((kind | time_count | size) < 0x80)) {
    char* const header = ops_.data() + record_start_;
    header[0] = SmallVarint(file::kRecord);
    header[1] = SmallVarint(kind);
    header[2] = SmallVarint(time_count);
    header[3] = SmallVarint(size);
  } else {
    const std::string moved(fields());
    CutOpsAt(record_start_);
    for (const uint64_t value : {uint64_t{file::kRecord}, kind, time_count}) ops_.Varint(value);
    ops_.String(moved);
  }
  OpenRecord();
}

// The site's record must come before the record in hand, whose fields are set aside meanwhile.
uint32_t BlockEncoder::Define(const Site& site) {
  const std::string waiting_fields(fields());
  const uint64_t waiting_times = std::exchange(time_count_, 0);
  CutOpsAt(record_start_ + kUsualHeaderBytes);
  Count(site.kind());
  Text(site.name);
  if (!site.file.empty()) {
    Text(site.file);
    Count(site.line);
  }
  const size_t start = record_start_;
  EndRecord(file::kSite);
  if (definitions_.size() <= kMaxKeptDefinitionBytes) definitions_ += ops().substr(start);
  ops_.Append(waiting_fields);
  time_count_ = waiting_times;

  defined_sites_.push_back(site.index);
  const auto count = static_cast<uint32_t>(defined_sites_.size());
  if (site.index != Site::kTransient) {
    if (site.index >= numbers_.size()) numbers_.resize(site.index + 1);
    numbers_[site.index] = count;
  }
  return count - 1;
}

void BlockEncoder::Correlation(uint64_t correlation) {
  Count(correlation != 0);
  if (correlation != 0) Signed(correlation - std::exchange(state_.correlation, correlation));
}

void BlockEncoder::Path(const CallPath& path) {
  Count(path.size());
  for (const PathLink& link : path) Count(NumberOf(*link.site) * 2 + (link.adopts ? 1 : 0));
}

// Most links inherit all their values, so only those that differ from the link before have any.
void BlockEncoder::PathLabels(const CallPath& path) {
  for (size_t link = 0; link < path.size(); ++link) {
    const Labels& labels = path[link].labels;
    if (link == 0 ? labels.empty() : labels == path[link - 1].labels) continue;
    Count(link + 1);
    Count(labels.size());
    for (const auto& [key, value] : labels) {
      Text(key);
      Text(value);
    }
  }
  Count(0);
}

void BlockEncoder::Locations(const std::vector<Location>& locations) {
  Count(locations.size());
  for (const Location& location : locations) {
    Text(location.file);
    Count(location.line);
  }
}

void BlockEncoder::Durations(const Histogram& histogram) {
  Count(histogram.min());
  Count(histogram.max());
  uint32_t previous = 0;
  histogram.ForEachBucket([&](uint32_t bucket, uint64_t count) {
    Count(count);
    Count(bucket - previous);
    previous = bucket;
  });
  Count(0);
}

void BlockEncoder::Buckets(const std::vector<MetricData::Bucket>& buckets) {
  for (const MetricData::Bucket& bucket : buckets) {
    Count(bucket.count);
    Double(bucket.value);
  }
  Count(0);
}

void BlockEncoder::DeviceSpan(int64_t begin_ns, int64_t end_ns) {
  DeviceTime(begin_ns);
  times_.Varint(static_cast<uint64_t>(Elapsed(begin_ns, end_ns)));
  ++time_count_;
}

}  // namespace stint
