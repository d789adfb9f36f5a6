// How counters and metrics are written to a file, and read from one.

#include <cmath>

#include "base/distribution.h"
#include "trace/file/block_decoder.h"
#include "trace/file/file_writer.h"

namespace stint {
namespace {

// With its bytes reversed, a round number is a small varint.
void PutDouble(ByteWriter& out, double value) { out.Varint(__builtin_bswap64(BitsOf(value))); }
double GetDouble(ByteReader& in) { return FromBits(__builtin_bswap64(in.Varint())); }

double GetNumber(ByteReader& in) {
  const double value = GetDouble(in);
  if (std::isnan(value)) throw MalformedData("a metric's value is not a number");
  return value;
}

}  // namespace

void FileWriter::OnPoint(const Point& point) {
  FlushIfFull();
  ops_.Varint(point.is_metric ? file::kMetricPoint : file::kCounterPoint);
  ops_.String(point.name);
  point.is_metric ? PutDouble(ops_, FromBits(point.bits))
                  : ops_.Signed(static_cast<int64_t>(point.bits));
  PutDeviceTime(point.time_ns);
}

void FileWriter::OnCounter(std::string_view name, int64_t value) {
  FlushIfFull();
  ops_.Varint(file::kCounter);
  ops_.String(name);
  ops_.Signed(value);
}

void FileWriter::OnMetric(const MetricData& data) {
  FlushIfFull();
  ops_.Varint(file::kMetric);
  ops_.String(data.name);
  ops_.Varint(static_cast<uint64_t>(data.unit));
  ops_.Varint(data.count);
  ops_.Varint(data.nan_count);
  for (const double figure : {data.sum, data.min, data.max}) PutDouble(ops_, figure);
  for (const MetricData::Bucket& bucket : data.buckets) {
    ops_.Varint(bucket.count);
    PutDouble(ops_, bucket.value);
  }
  ops_.Varint(0);
}

void BlockDecoder::DecodePoint(bool is_metric, ByteReader& ops, ByteReader& times) {
  const std::string name = file::GetText(ops);
  const uint64_t bits = is_metric ? BitsOf(GetDouble(ops)) : static_cast<uint64_t>(ops.Signed());
  stream_.sink().OnPoint({name, GetDeviceTime(times), is_metric, bits});
}

void BlockDecoder::DecodeCounter(ByteReader& ops) {
  const std::string name = file::GetText(ops);
  stream_.sink().OnCounter(name, ops.Signed());
}

void BlockDecoder::DecodeMetric(ByteReader& ops) {
  MetricData data;
  data.name = file::GetText(ops);
  data.unit =
      static_cast<MetricUnit>(ops.VarintBelow(static_cast<uint64_t>(MetricUnit::kTime) + 1));
  data.count = ops.Varint();
  data.nan_count = ops.Varint();
  data.sum = GetDouble(ops);
  data.min = GetNumber(ops);
  data.max = GetNumber(ops);
  while (const uint64_t count = ops.Varint()) data.buckets.push_back({GetNumber(ops), count});
  stream_.sink().OnMetric(data);
}

}  // namespace stint
