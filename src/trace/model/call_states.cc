#include "trace/model/call_states.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/arithmetic.h"
#include "trace/model/state_records.h"
#include "trace/model/symbol_lookup.h"

namespace stint {

int64_t StateTimes::off_cpu_ns() const {
  return SaturatingAdd(SaturatingAdd(runnable_ns, blocked_ns), unsplit_ns);
}

void StateTimes::Add(const StateTimes& other) {
  on_cpu_ns = SaturatingAdd(on_cpu_ns, other.on_cpu_ns);
  runnable_ns = SaturatingAdd(runnable_ns, other.runnable_ns);
  blocked_ns = SaturatingAdd(blocked_ns, other.blocked_ns);
  unsplit_ns = SaturatingAdd(unsplit_ns, other.unsplit_ns);
  page_faults = SaturatingAdd(page_faults, other.page_faults);
  hides_page_faults |= other.hides_page_faults;
}

std::string_view WaitKindName(WaitKind kind) {
  constexpr std::array<std::string_view, 8> kNames = {"unseen",     "lock",      "io",    "sleep",
                                                      "page_fault", "condition", "other", "gil"};
  return kNames[static_cast<size_t>(kind)];
}

std::string FunctionName(std::string_view module, uint64_t address) {
  const size_t space = std::min(module.find(' '), module.size());
  const std::string_view path = module.substr(std::min(space + 1, module.size()));
  std::string name;
  if (symbol_lookup != nullptr) name = symbol_lookup(module.substr(0, space), path, address);
  return name.empty() ? fmt::format("{}+{:#x}", path.substr(path.rfind('/') + 1), address) : name;
}

void CallStates::AddWait(const Wait& wait, int64_t ns) {
  constexpr size_t kMaxWaits = 8;
  if (wait.kind == WaitKind::kUnseen || ns == 0) return;
  for (Blocked& known : waits) {
    if (known.wait.kind == wait.kind && known.wait.holder == wait.holder) {
      known.ns = SaturatingAdd(known.ns, ns);
      return;
    }
  }
  if (waits.size() < kMaxWaits) waits.push_back({wait, ns});
}

void CallStates::AddSample(const Sampled& sample) {
  constexpr size_t kMaxSamples = 256;
  for (Sampled& known : samples) {
    if (known.code.address == sample.code.address && known.code.module == sample.code.module &&
        known.is_own == sample.is_own) {
      known.ns = SaturatingAdd(known.ns, sample.ns);
      return;
    }
  }
  if (samples.size() < kMaxSamples) samples.push_back(sample);
}

void CallStates::Clear() {
  times = {};
  covered_ns = 0;
  waits.clear();
  if (!samples.empty()) samples = std::vector<Sampled>();
}

StateTimes StateReading::Since(int64_t begin_ns) const {
  StateTimes part;
  part.hides_page_faults = times.hides_page_faults;
  const int64_t own_ns = std::min(Elapsed(begin_ns, time_ns), length_ns);
  const int64_t before_ns = length_ns - own_ns;
  // Nothing says when in the reading's time something happened. Page faults, and the loss of a
  // core, most likely fell in its longer part. A wait that fits before the scope's begin is more
  // likely a wait for work than the scope's own.
  const bool is_longer = own_ns >= before_ns;
  const bool has_waited = times.blocked_ns != 0 || times.unsplit_ns != 0;
  const bool is_own = times.off_cpu_ns() > before_ns || (is_longer && !has_waited);
  if (is_longer) part.page_faults = times.page_faults;
  part.on_cpu_ns = own_ns;
  for (const auto figure :
       {&StateTimes::runnable_ns, &StateTimes::blocked_ns, &StateTimes::unsplit_ns}) {
    part.*figure = is_own ? std::min(times.*figure, part.on_cpu_ns) : 0;
    part.on_cpu_ns -= part.*figure;
  }
  return part;
}

}  // namespace stint
