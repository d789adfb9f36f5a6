#include "analysis/ranks/workload.h"

#include <algorithm>
#include <tuple>
#include <vector>

#include "analysis/ranks/steady_time.h"
#include "analysis/ranks/waiting.h"
#include "analysis/summary/numbered_steps.h"
#include "base/arithmetic.h"
#include "base/stable_sort.h"
#include "trace/file/file_format.h"

namespace stint {
namespace {

constexpr size_t kMaxWorkloadBytes = size_t{24} << 20;

constexpr std::array kRowMarks = {&Workload::Row::waits,        &Workload::Row::may_work,
                                  &Workload::Row::communicates, &Workload::Row::is_shown,
                                  &Workload::Row::leads,        &Workload::Row::is_one_step};

// Those that are not in rows, in the order of a message.
template <typename Load>
auto SpreadsOf(Load& load) {
  std::vector spreads = {&load.all.work, &load.leading.work, &load.waiting, &load.waiting_aside,
                         &load.length};
  const auto add = [&spreads](auto& steady) {
    spreads.insert(spreads.end(), {&steady.ns, &steady.jitter});
  };
  add(load.all.steady);
  add(load.leading.steady);
  for (auto& steady : load.communicating) add(steady);
  return spreads;
}

template <typename Load>
auto LatestRanksOf(Load& load) {
  std::vector lists = {&load.all.steady.latest, &load.leading.steady.latest};
  for (auto& steady : load.communicating) lists.push_back(&steady.latest);
  return lists;
}

void AddTo(int64_t& sum_ns, int64_t ns) { sum_ns = SaturatingAdd(sum_ns, ns); }

// Where no steps are marked, an optimizer's calls count them.
uint64_t CountSteps(const Summary& summary) {
  uint64_t steps = 0;
  uint64_t updates = 0;
  for (const Summary::Thread& thread : summary.threads()) {
    for (const auto& [path, index] : thread.cells) {
      const TracerEventType type = summary.sites()[summary.paths()[path].site].type;
      const uint64_t calls = summary.cell(index).stats.calls();
      if (type == TracerEventType::ProfileStep) steps += calls;
      if (type == TracerEventType::Optimization) updates = std::max(updates, calls);
    }
  }
  return steps != 0 ? steps : updates;
}

// One rank's figures for one name.
struct NameAccount {
  Workload::Row row;  // Without its spreads.
  int64_t total_ns = 0;
  PooledCalls leading_work;
  PooledCalls side_work;
  PooledCalls waiting;
  int64_t waiting_aside_ns = 0;
  CommunicationEvidence evidence = CommunicationEvidence::kNone;
  int64_t launched_ns = 0;  // By the row's launcher.
};
using RankAccount = std::map<std::string_view, NameAccount>;

Workload::Steady SteadyWaiting(uint32_t rank, const SteadyTime& time) {
  return {{rank, time.ns()}, {rank, time.jitter_ns()}, {rank, time.ns()}};
}

Workload::Steady SteadyWork(uint32_t rank, const SteadyTime& time) {
  return {{rank, time.ns()}, {rank, time.jitter_ns()}, {rank, -time.ns()}};
}

Workload CloseAccount(uint32_t rank, const RankAccount& account, const Summary& summary,
                      bool is_whole) {
  Workload load;
  const uint64_t steps = CountSteps(summary);
  int64_t waiting_ns = 0;
  int64_t aside_ns = 0;
  int64_t leading_ns = 0;
  int64_t all_ns = 0;
  SteadyTime leading;
  SteadyTime all;
  std::array<SteadyTime, std::tuple_size_v<decltype(load.communicating)>> communicating;
  for (const auto& [name, entry] : account) {
    const int64_t work_ns = SaturatingAdd(entry.leading_work.self_ns, entry.side_work.self_ns);
    Workload::Row& row = load.rows.emplace_hint(load.rows.end(), name, entry.row)->second;
    row.waits = entry.waiting.durations.count() != 0;
    row.may_work = row.waits && entry.evidence != CommunicationEvidence::kStated;
    row.communicates = entry.evidence != CommunicationEvidence::kNone;
    row.total = {rank, entry.total_ns};
    row.work = {rank, SaturatingAdd(work_ns, row.may_work ? entry.waiting.self_ns : 0)};
    AddTo(waiting_ns, entry.waiting.self_ns);
    AddTo(aside_ns, entry.waiting_aside_ns);
    AddTo(leading_ns, entry.leading_work.self_ns);
    AddTo(all_ns, work_ns);
    leading.Add(entry.leading_work, steps);
    all.Add(entry.leading_work, steps);
    all.Add(entry.side_work, steps);
    for (auto level = static_cast<size_t>(entry.evidence); level < communicating.size(); ++level) {
      communicating[level].Add(entry.waiting, steps);
    }
  }
  if (!is_whole) return load;
  load.all = {{rank, all_ns}, SteadyWork(rank, all)};
  load.leading = {{rank, leading_ns}, SteadyWork(rank, leading)};
  load.waiting = {rank, waiting_ns};
  load.waiting_aside = {rank, aside_ns};
  load.length = {rank, summary.duration_ns};
  for (size_t level = 0; level < communicating.size(); ++level) {
    load.communicating[level] = SteadyWaiting(rank, communicating[level]);
  }
  return load;
}

size_t BytesOfRow(const std::string& name, const Workload::Row& row) {
  constexpr size_t kEntryBytes = sizeof row + 128;
  return kEntryBytes + name.size() + row.launcher.size() + row.total.heap_bytes() +
         row.work.heap_bytes();
}

void LeaveOutLightestRows(Workload& load) {
  size_t bytes = 0;
  for (const auto& [name, row] : load.rows) bytes += BytesOfRow(name, row);
  if (bytes <= kMaxWorkloadBytes) return;
  std::vector<decltype(load.rows)::iterator> order;
  for (auto row = load.rows.begin(); row != load.rows.end(); ++row) order.push_back(row);
  StableSort(order, [](auto a, auto b) {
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
    communicates[i] = communicates[paths[i].caller] ||
                      summary.sites()[paths[i].site].type == TracerEventType::Communication;
  }

  RankAccount account;
  for (const Summary::Thread& thread : summary.threads()) {
    bool is_main = thread.info.os_id == summary.info.pid;
    bool waits = false;
    for (const auto& [path, index] : thread.cells) {
      is_main |= summary.sites()[paths[path].site].type == TracerEventType::ProfileStep;
      waits |= is_waiting_site[paths[path].site];
    }
    const bool leads = is_main || waits;
    std::map<uint32_t, int64_t> children_ns;  // By path.
    for (const auto& [path, index] : thread.cells) {
      AddTo(children_ns[paths[path].parent], summary.cell(index).stats.sum_ns);
    }
    for (const auto& [path, index] : thread.cells) {
      const CallStats& stats = summary.cell(index).stats;
      if (stats.calls() == 0) continue;
      const Site& site = summary.sites()[paths[path].site];
      const bool is_shown = summary.narrowed.asked.Shows(site);
      if (IsNumberedStep(site)) {
        NameAccount& step = account[site.name];
        step.row.is_one_step = true;
        step.row.is_shown = is_shown;
        AddTo(step.total_ns, stats.name_total_ns);
      }
      NameAccount& entry = account[NameInPaths(site)];
      entry.row.is_shown |=
          IsNumberedStep(site) ? summary.narrowed.asked.Shows(kAnyStep) : is_shown;
      entry.row.leads |= leads;
      AddTo(entry.total_ns, stats.name_total_ns);
      if (!communicates[path] && !is_waiting_site[site.index]) {
        (leads ? entry.leading_work : entry.side_work)
            .Add(stats.durations, stats.sum_ns, stats.self_ns);
        continue;
      }
      // A detached scope has no self time while it is in flight. PyTorch's collectives are such.
      const int64_t wait_ns = std::max(stats.self_ns, stats.sum_ns - children_ns[path]);
      entry.waiting.Add(stats.durations, stats.sum_ns, wait_ns);
      AddTo(entry.waiting_aside_ns, is_main ? wait_ns - stats.self_ns : wait_ns);
      entry.evidence = communicates[path] ? CommunicationEvidence::kStated
                                          : std::min(entry.evidence, EvidenceOfCommunication(site));
    }
  }
  return CloseAccount(rank, account, summary, is_whole);
}

Workload Workload::OfDevices(uint32_t rank, const Summary& summary, bool is_whole) {
  RankAccount account;
  for (const auto& [key, totals] : summary.ops()) {
    if (!IsWork(key.kind)) continue;
    const std::string_view name = summary.sites()[key.site].name;
    NameAccount& entry = account[name];
    entry.row.is_shown |= summary.narrowed.asked.Shows(name, key.kind);
    AddTo(entry.total_ns, totals.sum_ns);
    const bool waits = IsCommunication(summary.sites()[key.site]);
    (waits ? entry.waiting : entry.side_work).Add(totals.durations, totals.sum_ns, totals.sum_ns);
    // Libraries name their kernels for what they do, so there any evidence is as good as any other.
    if (waits) entry.evidence = CommunicationEvidence::kStated;
    if (key.scope == 0) continue;
    const std::string_view launcher = summary.sites()[key.scope].name;
    if (std::pair(totals.sum_ns, launcher) >
        std::pair(entry.launched_ns, std::string_view(entry.row.launcher))) {
      entry.launched_ns = totals.sum_ns;
      entry.row.launcher = launcher;
    }
  }
  return CloseAccount(rank, account, summary, is_whole);
}

void Workload::Merge(const Workload& other) {
  for (const auto& [name, theirs] : other.rows) {
    Row& row = rows[name];
    row.total.Merge(theirs.total);
    row.work.Merge(theirs.work);
    if (row.work.max().rank == theirs.work.max().rank) row.launcher = theirs.launcher;
    for (const auto mark : kRowMarks) row.*mark |= theirs.*mark;
  }
  rows_left_out += other.rows_left_out;
  LeaveOutLightestRows(*this);
  const std::vector<RankSpread*> own = SpreadsOf(*this);
  const std::vector<const RankSpread*> others = SpreadsOf(other);
  for (size_t i = 0; i < own.size(); ++i) own[i]->Merge(*others[i]);
  const std::vector<LowestRanks*> own_latest = LatestRanksOf(*this);
  const std::vector<const LowestRanks*> other_latest = LatestRanksOf(other);
  for (size_t i = 0; i < own_latest.size(); ++i) own_latest[i]->Merge(*other_latest[i]);
}

void Workload::Put(ByteWriter& out) const {
  out.Varint(rows.size());
  for (const auto& [name, row] : rows) {
    out.String(name);
    row.total.Put(out);
    row.work.Put(out);
    out.String(row.launcher);
    for (const auto mark : kRowMarks) out.Varint(row.*mark ? 1 : 0);
  }
  out.Varint(rows_left_out);
  for (const RankSpread* spread : SpreadsOf(*this)) spread->Put(out);
  for (const LowestRanks* ranks : LatestRanksOf(*this)) ranks->Put(out);
}

Workload Workload::Get(ByteReader& in) {
  Workload load;
  for (uint64_t left = in.Varint(); left > 0; --left) {
    Row& row = load.rows[file::GetText(in)];
    row.total = RankSpread::Get(in);
    row.work = RankSpread::Get(in);
    row.launcher = file::GetText(in);
    for (const auto mark : kRowMarks) row.*mark = in.Varint() != 0;
  }
  load.rows_left_out = in.Varint();
  for (RankSpread* spread : SpreadsOf(load)) *spread = RankSpread::Get(in);
  for (LowestRanks* ranks : LatestRanksOf(load)) *ranks = LowestRanks::Get(in);
  return load;
}

}  // namespace stint
