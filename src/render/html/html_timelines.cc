#include "render/html/html_timelines.h"

#include <array>
#include <vector>

namespace stint::html {
namespace {

// A bucket is [number, least busy time, how much more it may be].
void PutBusyTimes(const Timeline& timeline, int64_t begin_ns, PageWriter& page) {
  std::vector<std::pair<std::string_view, const TimeBuckets<BusyBucket>*>> all;
  all.reserve(timeline.devices.size());
  for (const auto& [name, track] : timeline.devices) all.emplace_back(name, &track.times());
  Table table(all.size());
  table.Add("name", [&](size_t row) { return all[row].first; });
  table.Add("first_ns", [&](size_t row) { return all[row].second->first_ns() - begin_ns; });
  table.Add("last_ns", [&](size_t row) { return all[row].second->last_ns() - begin_ns; });
  const auto put_buckets = [&](size_t row) {
    for (const auto& [index, busy] : all[row].second->buckets()) {
      page.json().BeginArray();
      page.Put(index - (begin_ns >> timeline.shift), busy.least_ns, busy.most_ns - busy.least_ns);
      page.json().EndArray();
    }
  };
  page.PutTable("devices", table, {"buckets", put_buckets});
}

// A bucket is [number, last value], and then the least and the greatest if those differ.
void PutSeries(const Timeline& timeline, int64_t begin_ns, PageWriter& page) {
  static constexpr std::array<std::string_view, Timeline::kSeriesKindCount> kKinds = {
      "counter", "metric", "allocated", "reserved"};
  struct Series {
    size_t kind;
    std::string_view name;
    const TimeBuckets<ValueBucket>* times;
  };
  std::vector<Series> all;
  for (size_t kind = 0; kind < kKinds.size(); ++kind) {
    for (const auto& [name, times] : timeline.series[kind]) all.push_back({kind, name, &times});
  }
  Table table(all.size());
  table.Add("name", [&](size_t row) { return all[row].name; });
  table.Add("kind", [&](size_t row) { return kKinds[all[row].kind]; });
  const auto put_buckets = [&](size_t row) {
    const auto value = [&](long double held) {
      return all[row].kind == Timeline::kMetric ? Cell(static_cast<double>(held))
                                                : Cell(static_cast<int64_t>(held));
    };
    for (const auto& [index, values] : all[row].times->buckets()) {
      page.json().BeginArray();
      page.Put(index - (begin_ns >> timeline.shift), value(values.last));
      if (values.min != values.max) page.Put(value(values.min), value(values.max));
      page.json().EndArray();
    }
  };
  page.PutTable("series", table, {"buckets", put_buckets});
}

}  // namespace

void PutTimeline(const Timeline& timeline, PageWriter& page) {
  const int64_t bucket_ns = int64_t{1} << timeline.shift;
  const int64_t begin_ns = (timeline.first_ns >> timeline.shift) * bucket_ns;
  page.json().BeginObject();
  page.Member("recording", timeline.recording);
  page.Member("rank", timeline.rank ? ToCell(timeline.rank->index) : Cell(nullptr));
  page.Member("begin_ns", begin_ns);
  page.Member("bucket_ns", bucket_ns);
  page.Member("bucket_count", (timeline.last_ns - begin_ns) / bucket_ns + 1);
  PutBusyTimes(timeline, begin_ns, page);
  PutSeries(timeline, begin_ns, page);
  page.json().EndObject();
}

}  // namespace stint::html
