// Puts Stint's figures into a Google Benchmark result.
//
//   void Compile(benchmark::State& state) {
//     const stint::testing::MetricsSnapshot before;
//     for (auto _ : state) CompileOnce();
//     stint::testing::AddToBenchmark(state, before.Changes());
//   }
#pragma once

#include <string>

#include "stint/profile.h"
#include "stint/testing/changes.h"

namespace stint::testing {

// A counter's change goes under its name, and a metric's figures under NAME.count, NAME.p50,
// NAME.p90 and NAME.p99. They cover all threads already, so only the first thread adds them.
template <typename State>
void AddToBenchmark(State& state, const MetricsChanges& changes) {
  if (state.thread_index() != 0) return;
  for (const auto& [name, change] : changes.counters) {
    state.counters[name] = static_cast<double>(change.by());
  }
  for (const auto& [name, data] : changes.metrics) {
    state.counters[name + ".count"] = static_cast<double>(data.count);
    for (const int percent : {50, 90, 99}) {
      if (data.count == 0) break;
      state.counters[name + ".p" + std::to_string(percent)] =
          data.AllTimePercentile(percent / 100.0);
    }
  }
}

// The same for a recording's scopes, in nanoseconds. If it lacks any, the result has their number
// under stint.dropped, in place of figures that would be wrong.
template <typename State>
void AddToBenchmark(State& state, const Profile& profile) {
  if (state.thread_index() != 0) return;
  if (profile.dropped() != 0 || profile.incomplete()) {
    state.counters["stint.dropped"] = static_cast<double>(profile.dropped());
    return;
  }
  for (const ScopeStats& scope : profile.Scopes()) {
    state.counters[scope.name + ".count"] = static_cast<double>(scope.calls);
    state.counters[scope.name + ".p50"] = static_cast<double>(scope.p50_ns);
    state.counters[scope.name + ".p90"] = static_cast<double>(scope.p90_ns);
    state.counters[scope.name + ".p99"] = static_cast<double>(scope.p99_ns);
  }
}

}  // namespace stint::testing
