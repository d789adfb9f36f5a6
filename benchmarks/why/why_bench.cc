// Whether `stint why` finds the causes that were planted, and no others. Each miss is printed.

#include <simdjson.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <iostream>
#include <iterator>
#include <numeric>

#include "measure.h"
#include "targets.h"
#include "why/service.h"

namespace stint::bench {
namespace {

using FaultList = std::vector<const FaultKind*>;

struct Found {
  bool Is(const FaultKind& kind) const {
    return subject == "request" && cause == kind.cause && where == kind.where;
  }

  std::string subject;
  std::string cause;
  std::string where;
  double share;
};

std::string AskWhy(const std::string& recording, const std::string& format) {
  const std::string answer = ScratchPath("why.txt");
  RunCommand({"sh", "-c", R"("$0" why "$1" --format "$2" >"$3")", STINT_COMMAND, recording, format,
              answer});
  std::ifstream file(answer);
  return {std::istreambuf_iterator<char>(file), {}};
}

std::vector<Found> FindingsIn(const std::string& recording) {
  simdjson::dom::parser parser;
  const simdjson::dom::element json = parser.parse(AskWhy(recording, "json"));
  std::vector<Found> findings;
  for (const simdjson::dom::element each : json["findings"]) {
    const auto text = [each](const char* key) {
      return std::string(each[key].get_string().value());
    };
    findings.push_back(
        {text("subject"), text("cause"), text("where"), each["share"].get_double().value()});
  }
  return findings;
}

struct Plan {
  FaultList faults;
  bool has_requests;
};

// `plan` gets the run's number. `is_right` gets the faults, their costs and the findings.
template <typename MakePlan, typename Judge>
void RunTrials(benchmark::State& state, MakePlan make_plan, Judge is_right) {
  const std::string recording = ScratchPath("why.stint");
  std::random_device seeds;
  size_t runs = 0;
  size_t right = 0;
  for ([[maybe_unused]] auto trial : state) {
    const Plan plan = make_plan(runs++);
    const std::vector<double> costs =
        RunService(plan.faults, plan.has_requests, seeds(), recording);
    if (is_right(plan.faults, costs, FindingsIn(recording))) {
      ++right;
      continue;
    }
    std::cerr << "stint why missed, with";
    for (size_t i = 0; i < costs.size(); ++i)
      std::cerr << " \"" << plan.faults[i]->name << "\" costing " << costs[i] / 1e6 << "ms";
    std::cerr << (costs.empty() ? " no fault:\n" : ":\n") << AskWhy(recording, "text");
  }
  state.counters["percent"] = 100 * static_cast<double>(right) / static_cast<double>(runs);
}

void WhyOneCause(benchmark::State& state) {
  const auto plan = [](size_t run) {
    const FaultKind& kind = FaultKinds()[run % FaultKinds().size()];
    return Plan{{&kind}, kind.needs_requests};
  };
  RunTrials(state, plan, [](const FaultList& faults, const auto& /*costs*/, const auto& findings) {
    return !findings.empty() && findings.front().Is(*faults.front());
  });
}
BENCHMARK(WhyOneCause)->Iterations(100);

// Faults of different causes. One that strikes in any scope has no cost that the service can time.
Plan SeveralFaults(size_t run) {
  FaultList all;
  for (const FaultKind& kind : FaultKinds()) {
    if (kind.name != "periodic neighbour") all.push_back(&kind);
  }
  std::shuffle(all.begin(), all.end(), std::mt19937(static_cast<uint32_t>(run)));
  Plan plan{{}, false};
  for (const FaultKind* kind : all) {
    const auto is_alike = [kind](const FaultKind* other) { return other->cause == kind->cause; };
    if (std::any_of(plan.faults.begin(), plan.faults.end(), is_alike)) continue;
    plan.faults.push_back(kind);
    plan.has_requests = plan.has_requests || kind->needs_requests;
    if (plan.faults.size() == 2 + run % 2) break;
  }
  return plan;
}

bool HasEachShare(const FaultList& faults, const std::vector<double>& costs,
                  const std::vector<Found>& findings) {
  const double total = std::accumulate(costs.begin(), costs.end(), 0.0);
  for (size_t i = 0; i < faults.size(); ++i) {
    const auto matches = [&](const Found& found) {
      return found.Is(*faults[i]) && std::abs(found.share - costs[i] / total) <= 0.1;
    };
    if (std::none_of(findings.begin(), findings.end(), matches)) return false;
  }
  return true;
}

void WhySeveralCauses(benchmark::State& state) { RunTrials(state, SeveralFaults, HasEachShare); }
BENCHMARK(WhySeveralCauses)->Iterations(40);

void WhyNoCause(benchmark::State& state) {
  const auto plan = [](size_t run) { return Plan{{}, run % 2 == 0}; };
  RunTrials(state, plan, [](const auto& /*faults*/, const auto& /*costs*/, const auto& findings) {
    return std::all_of(findings.begin(), findings.end(),
                       [](const Found& found) { return found.cause == "no_cpu"; });
  });
}
BENCHMARK(WhyNoCause)->Iterations(40);

const Targets kTargets = {
    {"stint why puts a planted cause first", "WhyOneCause", "percent", "% of runs", Bound::kAtLeast,
     95},
    {"  finds two or three, within 10 points", "WhySeveralCauses", "percent", "% of runs",
     Bound::kAtLeast, 95},
    {"  finds nothing but no_cpu in a clean run", "WhyNoCause", "percent", "% of runs",
     Bound::kAtLeast, 95},
};

}  // namespace
}  // namespace stint::bench
