#include "render/html/html_timelines.h"

#include <array>
#include <vector>

namespace stint::html {
namespace {

struct SeriesEntry {
  Timeline::SeriesKind kind;
  std::string_view name;
  const TimeBuckets<ValueBucket>* times;
};

// A bucket is [number, least busy time, how much more it may be].
std::string BusyTable(const Timeline& timeline, int64_t begin_ns, Texts& texts) {
  return Table("name first_ns last_ns buckets", timeline.devices, [&](const auto& device) {
    const TimeBuckets<BusyBucket>& times = device.second.times();
    return Figures(texts.Cells(device.first), times.first_ns() - begin_ns,
                   times.last_ns() - begin_ns, List(times.buckets(), [&](const auto& entry) {
                     const auto& [index, busy] = entry;
                     return "[" +
                            Figures(index - (begin_ns >> timeline.shift), busy.least_ns,
                                    busy.most_ns - busy.least_ns) +
                            "]";
                   }));
  });
}

// A bucket is [number, last value], and then the least and the greatest if those differ.
std::string SeriesTable(const Timeline& timeline, int64_t begin_ns, Texts& texts) {
  static constexpr std::array<std::string_view, Timeline::kSeriesKindCount> kKinds = {
      "counter", "metric", "allocated", "reserved"};
  std::vector<SeriesEntry> all;
  for (size_t kind = 0; kind < kKinds.size(); ++kind) {
    for (const auto& [name, times] : timeline.series[kind]) {
      all.push_back({static_cast<Timeline::SeriesKind>(kind), name, &times});
    }
  }
  return Table("name kind buckets", all, [&](const SeriesEntry& series) {
    const auto value = [&series](long double held) {
      return series.kind == Timeline::kMetric ? Figure(static_cast<double>(held))
                                              : Figure(static_cast<int64_t>(held));
    };
    return Figures(texts.Cells(series.name, kKinds[series.kind]),
                   List(series.times->buckets(), [&](const auto& entry) {
                     const auto& [index, values] = entry;
                     std::string cells =
                         Figures(index - (begin_ns >> timeline.shift), value(values.last));
                     if (values.min != values.max)
                       cells += "," + Figures(value(values.min), value(values.max));
                     return "[" + cells + "]";
                   }));
  });
}

}  // namespace

std::string TimelineJson(const Timeline& timeline, Texts& texts) {
  const int64_t bucket_ns = int64_t{1} << timeline.shift;
  const int64_t begin_ns = (timeline.first_ns >> timeline.shift) * bucket_ns;
  const std::string devices = BusyTable(timeline, begin_ns, texts);
  return fmt::format(R"({{"recording":{},"rank":{},"begin_ns":{},"bucket_ns":{},"bucket_count":{},)"
                     R"("devices":{},"series":{}}})",
                     timeline.recording, timeline.rank ? Figure(timeline.rank->index) : "null",
                     Figure(begin_ns), Figure(bucket_ns),
                     (timeline.last_ns - begin_ns) / bucket_ns + 1, devices,
                     SeriesTable(timeline, begin_ns, texts));
}

}  // namespace stint::html
