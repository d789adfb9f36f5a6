#include "model/reference.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <set>
#include <utility>

namespace stint::test {
namespace {

using Figures = std::map<std::string, Bounds>;
using CallList = std::vector<const PlacedCall*>;
using Intervals = std::vector<std::pair<int64_t, int64_t>>;

// The part of a call that no call which ended before it on its thread has counted. A detached one
// counts for no other.
int64_t CountOnce(const PlacedCall& call, Intervals& counted) {
  int64_t total_ns = call.duration_ns;
  int64_t reach_ns = call.begin.ns;
  for (const auto& [begin_ns, end_ns] : counted) {
    total_ns -= std::max<int64_t>(0, end_ns - std::max(begin_ns, reach_ns));
    reach_ns = std::max(reach_ns, end_ns);
  }
  if (!call.detach) {
    const std::pair own(call.begin.ns, call.end->ns);
    counted.insert(std::upper_bound(counted.begin(), counted.end(), own), own);
  }
  return total_ns;
}

struct ThreadReplay {
  void PassTo(int64_t ns) {
    if (!open.empty()) open.back()->self_ns += ns - now_ns;
    now_ns = ns;
  }

  void Begin(PlacedCall& call) {
    PassTo(call.begin.ns);
    call.parent = open.empty() ? nullptr : open.back();
    open.push_back(&call);
  }

  void Leave(PlacedCall& call) {
    PassTo(call.LeavesThread()->ns);
    open.erase(std::find(open.begin(), open.end(), &call));
    if (!call.end) return;
    call.name_total_ns = CountOnce(call, by_name[call.name]);
    call.type_total_ns = CountOnce(call, by_type[call.type]);
  }

  int64_t now_ns = 0;
  std::vector<PlacedCall*> open;
  std::map<std::string, Intervals> by_name;
  std::map<TracerEventType, Intervals> by_type;
};

template <typename Number>
Bounds Exactly(Number value) {
  return {static_cast<double>(value), static_cast<double>(value)};
}

int64_t SumOf(const CallList& calls, int64_t PlacedCall::*figure) {
  int64_t sum = 0;
  for (const PlacedCall* call : calls) sum += call->*figure;
  return sum;
}

int64_t GpuTimeOf(const CallList& calls) {
  std::set<const Kernel*> kernels;
  for (const PlacedCall* call : calls) kernels.insert(call->kernels.begin(), call->kernels.end());
  int64_t sum = 0;
  for (const Kernel* kernel : kernels) sum += kernel->end_ns - kernel->begin_ns;
  return sum;
}

void AddDistribution(Figures& figures, const std::string& row, const std::string& unit,
                     std::vector<int64_t> values, bool has_p999 = false) {
  if (values.empty()) values = {0};
  std::sort(values.begin(), values.end());
  figures[row + "sum" + unit] = Exactly(std::accumulate(values.begin(), values.end(), int64_t{0}));
  const Bounds min = figures[row + "min" + unit] = Exactly(values.front());
  const Bounds max = figures[row + "max" + unit] = Exactly(values.back());
  for (const size_t digits : {50, 90, 99, 999}) {
    if (digits == 999 && !has_p999) continue;
    const auto exact =
        static_cast<double>(values[digits * values.size() / (digits == 999 ? 1000 : 100)]);
    figures[row + "p" + std::to_string(digits) + unit] = {std::max(min.low, exact * 0.99),
                                                          std::min(max.high, exact * 1.01)};
  }
}

void AddTable(Figures& figures, const std::string& table,
              const std::map<std::string, CallList>& rows, int64_t PlacedCall::*total,
              int64_t recorded_ns, const std::map<std::string, int64_t>& held_ns) {
  for (const auto& [name, calls] : rows) {
    const std::string row = table + "|" + name + "|";
    std::vector<int64_t> durations;
    for (const PlacedCall* call : calls) durations.push_back(call->duration_ns);
    AddDistribution(figures, row, "_ns", durations, /*has_p999=*/true);
    const auto count = static_cast<int64_t>(calls.size());
    figures[row + "calls"] = Exactly(count);
    figures[row + "total_ns"] = Exactly(SumOf(calls, total));
    figures[row + "self_ns"] = Exactly(SumOf(calls, &PlacedCall::self_ns));
    figures[row + "gpu_ns"] = Exactly(GpuTimeOf(calls));
    figures[row + "mean_ns"] =
        Exactly(count == 0 ? 0 : SumOf(calls, &PlacedCall::duration_ns) / count);
    const auto held = held_ns.find(row);
    const int64_t part_ns =
        std::min(SumOf(calls, total), held == held_ns.end() ? recorded_ns : held->second);
    const double share =
        recorded_ns == 0 ? 0 : static_cast<double>(part_ns) / static_cast<double>(recorded_ns);
    figures[row + "share"] = {share - 1e-6, share + 1e-6};
  }
}

std::string PathKeyOf(const Call& call) {
  return call.name + ":" + NameOf(call.type) + ":" + NameOf(call.role) + ">";
}

// A call's self time is held by its own rows, and by those of the calls around it on its thread.
std::set<std::string> RowsThatHold(const PlacedCall& inner, const std::string& prefix) {
  std::set<std::string> rows;
  for (const PlacedCall* call = &inner; call != nullptr; call = call->parent) {
    std::string tree = prefix + "tree|";
    for (const Call* step : call->Path(/*merges_threads=*/prefix.empty())) tree += PathKeyOf(*step);
    rows.insert({tree + "|", prefix + "scopes|" + call->name + "|",
                 prefix + "types|" + NameOf(call->type) + "|"});
  }
  return rows;
}

// `prefix` is empty for all threads together.
void AddTables(Figures& figures, const std::string& prefix, const CallList& calls,
               int64_t kept_ns) {
  std::map<std::string, int64_t> covered_by_thread;
  std::map<std::string, CallList> by_name;
  std::map<std::string, CallList> by_type;
  std::map<std::string, CallList> by_path;
  std::map<std::string, CallList> by_shapes;
  std::map<std::string, int64_t> held_ns;
  for (const PlacedCall* call : calls) {
    for (const std::string& row : RowsThatHold(*call, prefix)) held_ns[row] += call->self_ns;
    covered_by_thread[call->thread] += call->self_ns;
    by_name[call->name].push_back(call);
    by_type[NameOf(call->type)].push_back(call);
    if (!call->shapes.empty() && prefix.empty()) by_shapes[call->shapes].push_back(call);
    std::string path;
    for (const Call* step : call->Path(/*merges_threads=*/prefix.empty())) {
      by_path.try_emplace(path += PathKeyOf(*step));
    }
    by_path[path].push_back(call);
  }
  int64_t recorded_ns = 0;
  for (const auto& [thread, covered_ns] : covered_by_thread) {
    if (covered_ns != 0) recorded_ns += std::max(kept_ns, covered_ns);
  }
  if (recorded_ns == 0) recorded_ns = kept_ns;
  AddTable(figures, prefix + "scopes", by_name, &PlacedCall::name_total_ns, recorded_ns, held_ns);
  AddTable(figures, prefix + "types", by_type, &PlacedCall::type_total_ns, recorded_ns, held_ns);
  AddTable(figures, prefix + "tree", by_path, &PlacedCall::duration_ns, recorded_ns, held_ns);
  AddTable(figures, prefix + "shapes", by_shapes, &PlacedCall::duration_ns, recorded_ns, held_ns);
  for (const auto& [shapes, own] : by_shapes) {
    int64_t plain_sum = 0;
    for (const PlacedCall* call : own) plain_sum += GpuTimeOf({call});
    figures["shapes|" + shapes + "|gpu_ns"] = Exactly(plain_sum);
  }
  if (prefix.empty()) return;
  figures[prefix + "calls"] = Exactly(calls.size());
  figures[prefix + "covered_ns"] = Exactly(SumOf(calls, &PlacedCall::self_ns));
}

void AddUnfinished(Figures& figures, const std::vector<PlacedCall>& calls) {
  std::map<std::string, CallList> rows;
  for (const PlacedCall& call : calls) {
    if (call.end) continue;
    rows["unfinished|" + call.thread + "|" + call.name + "|"].push_back(&call);
    rows["all unfinished:"].push_back(&call);
  }
  for (const auto& [row, open] : rows) {
    figures[row + "calls"] = Exactly(open.size());
    figures[row + "open_ns"] = Exactly(SumOf(open, &PlacedCall::duration_ns));
  }
}

void AddMemory(Figures& figures, const std::string& place, const std::vector<int64_t>& changes) {
  std::map<std::string, int64_t> row = {
      {"allocations", 0}, {"frees", 0}, {"allocated_bytes", 0}, {"freed_bytes", 0}};
  for (const int64_t change : changes) {
    ++row[change < 0 ? "frees" : "allocations"];
    row[change < 0 ? "freed_bytes" : "allocated_bytes"] += std::abs(change);
    row["peak_bytes"] = std::max(row["peak_bytes"], row["allocated_bytes"] - row["freed_bytes"]);
  }
  for (const auto& [key, value] : row) figures["memory|" + place + "|" + key] = Exactly(value);
}

void AddKernels(Figures& figures, const History& history, const std::vector<PlacedCall>& calls) {
  std::map<std::string, std::vector<int64_t>> rows;
  for (const Kernel& kernel : history.kernels) {
    const PlacedCall* const scope = calls[kernel.launch].parent;
    const std::string launcher = scope == nullptr ? "(no scope)" : scope->name;
    for (const std::string& table : {std::string("device_ops"), launcher + "|launches"})
      rows[table + "|" + kernel.name + "|"].push_back(kernel.end_ns - kernel.begin_ns);
  }
  for (const auto& [row, durations] : rows) {
    const auto count = static_cast<int64_t>(durations.size());
    AddDistribution(figures, row, "_ns", durations);
    figures[row + "calls"] = Exactly(count);
    figures[row + "mean_ns"] = Exactly(static_cast<int64_t>(figures[row + "sum_ns"].low) / count);
    figures[row + "bytes"] = figures[row + "bytes_per_second"] = Exactly(0);
  }
}

// Goes from each begin or end to the next, and looks at what runs between them.
void AddDevice(Figures& figures, const History& history, int device) {
  const std::vector<Kernel>& kernels = history.kernels;
  std::map<std::string, int64_t> row;
  std::set<int64_t> edges;
  for (const Kernel& kernel : kernels) {
    if (kernel.device != device) continue;
    edges.insert({kernel.begin_ns, kernel.end_ns});
    ++row["kernel_count"];
    row["kernel_total_ns"] += kernel.end_ns - kernel.begin_ns;
  }
  for (auto edge = edges.begin(); edge != edges.end(); ++edge) {
    const int64_t ns = std::next(edge) == edges.end() ? 0 : *std::next(edge) - *edge;
    bool computes = false;
    bool communicates = false;
    for (const Kernel& kernel : kernels) {
      if (kernel.device == device && kernel.begin_ns <= *edge && *edge < kernel.end_ns)
        (kernel.name == "nccl" ? communicates : computes) = true;
    }
    row["busy_ns"] += computes || communicates ? ns : 0;
    row["idle_ns"] += computes || communicates ? 0 : ns;
    row["compute_busy_ns"] += computes ? ns : 0;
    row["comm_busy_ns"] += communicates ? ns : 0;
    row["comm_compute_overlap_ns"] += computes && communicates ? ns : 0;
    row["comm_exposed_ns"] += !computes && communicates ? ns : 0;
    int64_t host_ns = ns;
    for (const Kernel& kernel : kernels) {
      if (kernel.device != device || kernel.begin_ns != *edge + ns) continue;
      host_ns = std::clamp<int64_t>(history.calls[kernel.launch].begin.ns - *edge, 0, host_ns);
    }
    row["idle_host_ns"] += computes || communicates ? 0 : host_ns;
    row["idle_queued_ns"] += computes || communicates ? 0 : ns - host_ns;
    row["idle_unknown_ns"] = 0;
  }
  for (const auto& [key, value] : row)
    figures["devices|model:" + std::to_string(device) + "|" + key] = Exactly(value);
}

}  // namespace

std::vector<const Call*> PlacedCall::Path(bool merges_threads) const {
  static const Call kSpecial = [] {
    Call call;
    call.name = kSpecialName;
    call.role = EventRole::kSpecial;
    return call;
  }();
  std::vector<const Call*> path;
  for (const PlacedCall* step = this; step != nullptr; step = step->parent) path.push_back(step);
  if (merges_threads && path.back()->began_under_special) path.push_back(&kSpecial);
  return {path.rbegin(), path.rend()};
}

std::vector<PlacedCall> Place(const History& history) {
  std::vector<PlacedCall> calls;
  calls.reserve(history.calls.size());
  std::map<uint64_t, PlacedCall*> by_order;
  for (const Call& call : history.calls) {
    PlacedCall& placed = calls.emplace_back(PlacedCall{call});
    placed.duration_ns = (call.end ? call.end->ns : history.end_ns) - call.begin.ns;
    by_order[call.begin.order] = &placed;
    if (call.LeavesThread()) by_order[call.LeavesThread()->order] = &placed;
  }
  std::map<std::string, ThreadReplay> threads;
  for (const auto& [order, call] : by_order) {
    ThreadReplay& thread = threads[call->thread];
    if (order == call->begin.order) thread.Begin(*call);
    if (call->LeavesThread() && order == call->LeavesThread()->order) thread.Leave(*call);
  }
  for (auto& [name, thread] : threads) thread.PassTo(history.end_ns);
  for (PlacedCall& call : calls) call.self_ns = call.known_self_ns.value_or(call.self_ns);
  for (const Kernel& kernel : history.kernels) {
    for (const PlacedCall* call = &calls[kernel.launch]; call != nullptr; call = call->parent)
      calls[static_cast<size_t>(call - calls.data())].kernels.push_back(&kernel);
  }
  return calls;
}

Figures ExpectedFigures(const History& history) {
  Figures figures;
  figures["dropped"] = Exactly(history.dropped);
  figures["stray_pops"] = Exactly(history.stray_pops);
  figures["duration_ns"] = Exactly(history.end_ns - history.start_ns);

  const std::vector<PlacedCall> calls = Place(history);
  std::map<std::string, CallList> finished;
  for (const PlacedCall& call : calls) {
    if (!call.end) continue;
    finished[""].push_back(&call);
    finished["threads|" + call.thread + "|"].push_back(&call);
  }
  const int64_t kept_ns = history.end_ns - history.start_ns - history.overwritten_ns;
  for (const auto& [prefix, own] : finished) AddTables(figures, prefix, own, kept_ns);
  AddUnfinished(figures, calls);
  AddKernels(figures, history, calls);
  for (const int device : {0, 1}) AddDevice(figures, history, device);

  for (const auto& [place, changes] : history.memory) AddMemory(figures, place, changes);
  for (const auto& [name, value] : history.counters)
    figures["counters|" + name + "|value"] = Exactly(value);
  for (const auto& [name, samples] : history.metrics) {
    figures["metrics|" + name + "|count"] = Exactly(samples.size());
    figures["metrics|" + name + "|nan_count"] =
        Exactly(history.nan_samples.count(name) == 0 ? 0 : history.nan_samples.at(name));
    AddDistribution(figures, "metrics|" + name + "|", "", samples);
  }
  return figures;
}

}  // namespace stint::test
