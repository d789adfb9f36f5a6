#include "analysis/ranks/workload.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <vector>

#include "analysis/ranks/waiting.h"
#include "base/arithmetic.h"
#include "trace/file/file_format.h"
#include "trace/model/communication.h"

namespace stint {
namespace {

constexpr size_t kMaxBusiestParts = 256;
constexpr size_t kMaxWorkloadBytes = size_t{24} << 20;

void AddTo(int64_t& sum_ns, int64_t ns) { sum_ns = SaturatingAdd(sum_ns, ns); }

// Adds up one rank's figures by name.
class RankAccount {
 public:
  struct Entry {
    int64_t total_ns = 0;
    int64_t work_ns = 0;
    bool waits = false;
    bool communicates = false;
    bool is_shown = false;
    bool leads = false;
    std::string_view launcher;
    int64_t launched_ns = 0;
  };

  Entry& operator[](std::string_view name) { return entries_[name]; }

  void AddWaiting(Entry& entry, int64_t ns, bool communicates) {
    entry.waits = true;
    entry.communicates |= communicates;
    AddTo(waiting_ns_, ns);
    if (communicates) AddTo(communicating_ns_, ns);
  }

  // `ns` is the part of the calls' `sum_ns` that is their own.
  void AddWork(Entry& entry, int64_t ns, const Histogram& durations, int64_t sum_ns, bool leads) {
    AddTo(entry.work_ns, ns);
    entry.leads |= leads;
    // By quartiles, which a warm-up or a stall does not move.
    constexpr double kDeviationsBetweenQuartiles = 1.35;
    const double deviation =
        static_cast<double>(durations.Percentile(3, 4) - durations.Percentile(1, 4)) /
        kDeviationsBetweenQuartiles * static_cast<double>(ns) /
        static_cast<double>(std::max<int64_t>(sum_ns, 1));
    const double variance = deviation * deviation * static_cast<double>(durations.count());
    all_.Add(ns, variance);
    if (leads) leading_.Add(ns, variance);
  }

  Workload Close(uint32_t rank, int64_t length_ns, bool is_whole) const {
    Workload load;
    for (const auto& [name, entry] : entries_) {
      load.rows.emplace_hint(load.rows.end(), name,
                             Workload::Row{{rank, entry.total_ns},
                                           {rank, entry.work_ns},
                                           entry.waits,
                                           entry.communicates,
                                           entry.is_shown,
                                           entry.leads});
    }
    if (!is_whole) return load;
    load.all = EffortOf(rank, all_, /*only_leading=*/false);
    load.leading = EffortOf(rank, leading_, /*only_leading=*/true);
    load.waiting = {rank, waiting_ns_};
    load.communicating = {rank, communicating_ns_};
    load.length = {rank, length_ns};
    return load;
  }

 private:
  struct Sum {
    void Add(int64_t ns, double its_variance) {
      AddTo(work_ns, ns);
      variance += its_variance;
    }

    int64_t work_ns = 0;
    double variance = 0;
  };

  Workload::Effort EffortOf(uint32_t rank, const Sum& sum, bool only_leading) const {
    Workload::Effort effort;
    effort.work = {rank, sum.work_ns};
    effort.jitter = {rank, static_cast<int64_t>(std::min(std::sqrt(sum.variance), 1e18))};
    std::vector<std::pair<int64_t, std::string_view>> heaviest;
    for (const auto& [name, entry] : entries_) {
      if (entry.work_ns > 0 && (entry.leads || !only_leading)) {
        heaviest.emplace_back(-entry.work_ns, name);
      }
    }
    std::sort(heaviest.begin(), heaviest.end());
    heaviest.resize(std::min(heaviest.size(), kMaxBusiestParts));
    for (const auto& [order, name] : heaviest) {
      const Entry& entry = entries_.at(name);
      effort.busiest[std::string(name)] = {entry.work_ns, std::string(entry.launcher)};
    }
    return effort;
  }

  std::map<std::string_view, Entry> entries_;
  Sum all_;
  Sum leading_;
  int64_t waiting_ns_ = 0;
  int64_t communicating_ns_ = 0;
};

size_t BytesOfRow(const std::string& name, const Workload::Row& row) {
  constexpr size_t kEntryBytes = sizeof row + 128;
  return kEntryBytes + name.size() + row.total.heap_bytes() + row.work.heap_bytes();
}

void LeaveOutLightestRows(Workload& load) {
  size_t bytes = 0;
  for (const auto& [name, row] : load.rows) bytes += BytesOfRow(name, row);
  if (bytes <= kMaxWorkloadBytes) return;
  std::vector<decltype(load.rows)::iterator> order;
  for (auto row = load.rows.begin(); row != load.rows.end(); ++row) order.push_back(row);
  std::stable_sort(order.begin(), order.end(), [](auto a, auto b) {
    return a->second.total.max().value < b->second.total.max().value;
  });
  for (auto row = order.begin(); bytes > kMaxWorkloadBytes / 4 * 3; ++row) {
    bytes -= BytesOfRow((*row)->first, (*row)->second);
    load.rows.erase(*row);
    ++load.rows_left_out;
  }
}

}  // namespace

Workload Workload::OfHost(uint32_t rank, const Summary& summary, bool is_whole) {
  const std::vector<Summary::Path>& paths = summary.paths();
  std::vector<bool> is_waiting_site(summary.sites().size() + 1);
  for (uint32_t site = 1; site < is_waiting_site.size(); ++site) {
    is_waiting_site[site] = IsWaitingScope(summary.sites()[site]);
  }
  // All inside a scope of type Communication counts as waiting. A name that suggests waiting is
  // weaker evidence, and covers only that scope's self time.
  std::vector<bool> communicates(paths.size());
  for (size_t i = 1; i < paths.size(); ++i) {
    communicates[i] =
        communicates[paths[i].parent] ||
        (!paths[i].adopts && summary.sites()[paths[i].site].type == TracerEventType::Communication);
  }

  RankAccount account;
  for (const Summary::Thread& thread : summary.threads()) {
    const bool leads = thread.info.os_id == summary.info.pid ||
                       std::any_of(thread.cells.begin(), thread.cells.end(), [&](const auto& cell) {
                         const uint32_t site = paths[cell.first].site;
                         return is_waiting_site[site] ||
                                summary.sites()[site].type == TracerEventType::ProfileStep;
                       });
    for (const auto& [path, index] : thread.cells) {
      const CallStats& stats = summary.cell(index).stats;
      if (stats.calls() == 0) continue;
      const Site& site = summary.sites()[paths[path].site];
      RankAccount::Entry& entry = account[site.name];
      entry.is_shown |= summary.narrowed.asked.Shows(site);
      AddTo(entry.total_ns, stats.name_total_ns);
      if (communicates[path] || is_waiting_site[site.index]) {
        account.AddWaiting(entry, stats.self_ns, communicates[path] || IsCommunication(site));
      } else {
        account.AddWork(entry, stats.self_ns, stats.durations, stats.sum_ns, leads);
      }
    }
  }
  return account.Close(rank, summary.duration_ns, is_whole);
}

Workload Workload::OfDevices(uint32_t rank, const Summary& summary, bool is_whole) {
  RankAccount account;
  for (const auto& [key, totals] : summary.ops()) {
    if (!IsWork(key.kind)) continue;
    const std::string_view name = summary.sites()[key.site].name;
    RankAccount::Entry& entry = account[name];
    entry.is_shown |= summary.narrowed.asked.Shows(name, key.kind);
    AddTo(entry.total_ns, totals.sum_ns);
    if (IsCommunication(summary.sites()[key.site])) {
      account.AddWaiting(entry, totals.sum_ns, /*communicates=*/true);
      continue;
    }
    account.AddWork(entry, totals.sum_ns, totals.durations, totals.sum_ns, /*leads=*/false);
    if (key.scope == 0) continue;
    const std::string_view launcher = summary.sites()[key.scope].name;
    if (std::tie(totals.sum_ns, launcher) > std::tie(entry.launched_ns, entry.launcher)) {
      entry.launched_ns = totals.sum_ns;
      entry.launcher = launcher;
    }
  }
  return account.Close(rank, summary.duration_ns, is_whole);
}

void Workload::Merge(const Workload& other) {
  for (const auto& [name, theirs] : other.rows) {
    Row& row = rows[name];
    row.total.Merge(theirs.total);
    row.work.Merge(theirs.work);
    row.waits |= theirs.waits;
    row.communicates |= theirs.communicates;
    row.is_shown |= theirs.is_shown;
    row.leads |= theirs.leads;
  }
  rows_left_out += other.rows_left_out;
  LeaveOutLightestRows(*this);
  all.Merge(other.all);
  leading.Merge(other.leading);
  waiting.Merge(other.waiting);
  communicating.Merge(other.communicating);
  length.Merge(other.length);
}

void Workload::Put(ByteWriter& out) const {
  out.Varint(rows.size());
  for (const auto& [name, row] : rows) {
    out.String(name);
    row.total.Put(out);
    row.work.Put(out);
    for (const bool mark : {row.waits, row.communicates, row.is_shown, row.leads})
      out.Varint(mark ? 1 : 0);
  }
  out.Varint(rows_left_out);
  all.Put(out);
  leading.Put(out);
  waiting.Put(out);
  communicating.Put(out);
  length.Put(out);
}

Workload Workload::Get(ByteReader& in) {
  Workload load;
  for (uint64_t left = in.Varint(); left > 0; --left) {
    Row& row = load.rows[file::GetText(in)];
    row.total = RankSpread::Get(in);
    row.work = RankSpread::Get(in);
    for (bool* mark : {&row.waits, &row.communicates, &row.is_shown, &row.leads})
      *mark = in.Varint() != 0;
  }
  load.rows_left_out = in.Varint();
  load.all = Effort::Get(in);
  load.leading = Effort::Get(in);
  load.waiting = RankSpread::Get(in);
  load.communicating = RankSpread::Get(in);
  load.length = RankSpread::Get(in);
  return load;
}

void Workload::Effort::Merge(const Effort& other) {
  work.Merge(other.work);
  jitter.Merge(other.jitter);
  if (other.work.count() != 0 && work.max().rank == other.work.max().rank) busiest = other.busiest;
}

void Workload::Effort::Put(ByteWriter& out) const {
  work.Put(out);
  jitter.Put(out);
  out.Varint(busiest.size());
  for (const auto& [name, part] : busiest) {
    out.String(name);
    out.Signed(part.work_ns);
    out.String(part.launcher);
  }
}

Workload::Effort Workload::Effort::Get(ByteReader& in) {
  Effort effort;
  effort.work = RankSpread::Get(in);
  effort.jitter = RankSpread::Get(in);
  for (uint64_t left = in.Varint(); left > 0; --left) {
    Part& part = effort.busiest[file::GetText(in)];
    part.work_ns = in.Signed();
    if (part.work_ns < 0) throw MalformedData("a rank's work is negative");
    part.launcher = file::GetText(in);
  }
  return effort;
}

}  // namespace stint
