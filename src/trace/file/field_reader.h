#pragma once

#include <cmath>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "base/byte_io.h"
#include "base/distribution.h"
#include "options/option_table.h"
#include "trace/file/file_format.h"

namespace stint {

// Reads the fields of one block's records: a visitor for record_fields.h, and the mirror of
// BlockEncoder. It throws MalformedData.
struct FieldReader {
  static constexpr bool kChanges = true;

  // Whether the record in hand goes on. One from an older Stint may lack the newer fields.
  bool HasMore() const { return record_end != nullptr && ops.next() < record_end; }

  template <typename T>
  void Count(T& value) {
    value = static_cast<T>(std::is_signed_v<T> ? ops.VarintBelow(uint64_t{1} << 63) : ops.Varint());
  }
  template <typename T>
  void Signed(T& value) {
    value = static_cast<T>(ops.Signed());
  }
  template <typename Enum>
  void Choice(Enum& value, Enum last) {
    const uint64_t number = ops.Varint();
    is_unknown |= number > static_cast<uint64_t>(last);
    value = is_unknown ? last : static_cast<Enum>(number);
  }
  template <typename List>
  void Size(List& list, size_t most) {
    list.resize(ops.VarintBelow(most + 1));
  }
  void Id(uint64_t& id) { Count(id); }
  void OsThread(uint32_t& id) { Count(id); }
  void StreamNumber(uint64_t& stream) { stream = ops.Varint() - 1; }
  void Text(std::string& text) { text = file::GetText(ops); }
  void Text(std::string_view& text) { text = texts.emplace_back(file::GetText(ops)); }
  template <typename T>
  void Name(T& name) {
    Text(name);
  }
  void DoubleBits(uint64_t& bits) { bits = __builtin_bswap64(ops.Varint()); }
  void Double(double& value) { value = FromBits(__builtin_bswap64(ops.Varint())); }
  void OrderedDouble(double& value) {
    Double(value);
    if (std::isnan(value)) throw MalformedData("a metric's value is not a number");
  }

  const Site& SiteAt(uint64_t number) const {
    if (number >= sites.size()) throw MalformedData("a name is not defined");
    return *sites[number];
  }
  void SiteRef(const Site*& site) { site = &SiteAt(ops.Varint()); }
  void Device(const Site*& device) { SiteRef(device); }
  void OptionalSite(const Site*& site) {
    const uint64_t number = ops.Varint();
    site = number == 0 ? nullptr : &SiteAt(number - 1);
  }
  uint64_t Key() { return state.key += static_cast<uint64_t>(ops.Signed()); }
  void Correlation(uint64_t& id) {
    id = ops.VarintBelow(2) == 0 ? 0 : state.correlation += static_cast<uint64_t>(ops.Signed());
  }

  void Path(CallPath& path) {
    constexpr uint64_t kMaxLinks = 4096;
    path.resize(ops.VarintBelow(kMaxLinks));
    if (path.empty()) throw MalformedData("a call path is empty");
    for (PathLink& link : path) {
      const uint64_t code = ops.Varint();
      link = {&SiteAt(code / 2), code % 2 == 1};
    }
  }
  void PathLabels(CallPath& path) {
    Labels labels;
    uint64_t next = ops.Varint();
    for (size_t link = 0; link < path.size(); ++link) {
      if (next == link + 1) {
        labels.clear();
        for (uint64_t count = ops.VarintBelow(kMaxKeys + 1); count != 0; --count) {
          std::string& value = labels[file::GetText(ops)];
          Text(value);
        }
        next = ops.Varint();
      }
      path[link].labels = labels;
    }
    if (next != 0) throw MalformedData("values belong to no link of their path");
  }
  void Locations(std::vector<Location>& locations) {
    constexpr uint64_t kMaxLocations = 256;
    locations.resize(ops.VarintBelow(kMaxLocations));
    for (Location& location : locations) {
      Text(location.file);
      Count(location.line);
    }
  }
  void Durations(Histogram& histogram) {
    histogram.Include(ops.NonNegative());
    histogram.Include(ops.NonNegative());
    uint32_t bucket = 0;
    while (const uint64_t count = ops.Varint()) {
      bucket += static_cast<uint32_t>(ops.VarintBelow(Histogram::kBucketCount - bucket));
      histogram.AddToBucket(bucket, count);
    }
  }
  void Buckets(std::vector<MetricData::Bucket>& buckets) {
    while (const uint64_t count = ops.Varint()) {
      OrderedDouble(buckets.emplace_back(MetricData::Bucket{0, count}).value);
    }
  }

  int64_t EdgeTime() {
    return state.clock_ns = WrappingAdd(state.clock_ns, static_cast<int64_t>(times.Varint()));
  }
  int64_t MoveClock() { return state.clock_ns = WrappingAdd(state.clock_ns, times.Signed()); }
  void ThreadTime(int64_t& time_ns) { time_ns = WrappingAdd(state.clock_ns, times.Signed()); }
  void DeviceTime(int64_t& time_ns) {
    time_ns = state.device_ns = WrappingAdd(state.device_ns, times.Signed());
  }
  void DeviceSpan(int64_t& begin_ns, int64_t& end_ns) {
    DeviceTime(begin_ns);
    end_ns = SaturatingAdd(begin_ns, times.NonNegative());
  }

  ByteReader ops{std::string_view()};
  ByteReader times{std::string_view()};
  file::BlockState state;
  std::vector<const Site*> sites;

  // Of the record in hand.
  const char* record_end = nullptr;  // Null in version 1, whose records have no size.
  bool is_unknown = false;           // Its kind, or one of its choices, is from a newer Stint.
  std::deque<std::string> texts;     // What its views point into.
};

}  // namespace stint
