#include "render/table/step_table.h"

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>

#include "base/stable_sort.h"

namespace stint {
namespace {

std::vector<StepStats> ChosenSteps(const std::vector<StepStats>& all, size_t most) {
  if (most == 0 || all.size() <= most) return all;
  std::vector<size_t> order(all.size());
  std::iota(order.begin(), order.end(), 0);
  const auto odd_ns = [&all](size_t i) { return all[i].mark == StepMark::kUsual ? -1 : all[i].ns; };
  StableSort(order, [&](size_t a, size_t b) { return odd_ns(a) > odd_ns(b); });
  // The odd ones mean little without a usual one beside them.
  const auto usual =
      std::find_if(order.begin(), order.end(), [&](size_t i) { return odd_ns(i) < 0; });
  if (most > 1 && usual != order.end() && usual >= order.begin() + static_cast<ptrdiff_t>(most))
    order[most - 1] = *usual;
  order.resize(most);
  std::sort(order.begin(), order.end());
  std::vector<StepStats> chosen;
  chosen.reserve(most);
  for (const size_t i : order) chosen.push_back(all[i]);
  return chosen;
}

}  // namespace

Table StepTable(const Summary& summary, size_t most) {
  const std::vector<StepStats>& all = summary.steps_and_times().steps();
  const Items<StepStats> steps(ChosenSteps(all, most));
  Table table(steps.size(), all.size() - steps.size());
  for (const StepStats& step : all) table.omitted += step.left_out_after;

  const auto time = [&](std::string_view key, auto figure, std::string_view heading) -> Column& {
    return table.Add(key, steps.Each(figure)).Show(heading, Column::kTime);
  };
  // A part that no scope marks was not measured.
  const auto part = [&](std::string_view key, int64_t StepStats::*figure,
                        std::string_view heading) {
    const bool is_marked = steps.Any([figure](const StepStats& step) { return step.*figure != 0; });
    const auto cell = [=](const StepStats& step) { return ValueOrAbsent(is_marked, step.*figure); };
    time(key, cell, heading).InTextIf(is_marked).Spare(2);
  };
  const bool has_devices = !summary.devices().empty();
  const auto of_devices = [&](std::string_view key, auto figure,
                              std::string_view heading) -> Column& {
    const auto cell = [=](const StepStats& step) {
      return ValueOrAbsent(has_devices, std::invoke(figure, step));
    };
    return time(key, cell, heading).InTextIf(has_devices);
  };
  table.Add("step", steps.Each(&StepStats::number))
      .Show("Step", Column::kName)
      .Spell(steps.Each([](const StepStats& step) { return std::to_string(step.number); }));
  if (steps.Any([&all](const StepStats& step) { return step.pid != all.front().pid; }))
    table.Add("pid", steps.Each(&StepStats::pid)).Show("Process");
  time("start_ns", &StepStats::start_ns, "Start").Spare(4);
  time("ns", &StepStats::ns, "Time");
  part("loader_ns", &StepStats::loader_ns, "Loader");
  part("forward_ns", &StepStats::forward_ns, "Forward");
  part("backward_ns", &StepStats::backward_ns, "Backward");
  part("optimizer_ns", &StepStats::optimizer_ns, "Optimiser");
  of_devices("gpu_ns", &StepStats::gpu_ns, "GPU").Spare(3);
  of_devices("busy_ns", &StepStats::busy_ns, "Busy");
  of_devices("idle_ns", &StepStats::idle_ns, "Idle");
  of_devices("comm_exposed_ns", &StepStats::comm_exposed_ns, "Exposed")
      .Spare(1)
      .InTextIf(steps.Any([](const StepStats& step) { return step.comm_exposed_ns != 0; }));

  static constexpr std::array<std::string_view, 4> kMarks = {"", "warm-up", "slow", "fast"};
  const auto mark = [](const StepStats& step) { return kMarks[static_cast<size_t>(step.mark)]; };
  const auto mark_cell = [mark](const StepStats& step) {
    return ValueOrAbsent(step.mark != StepMark::kUsual, mark(step));
  };
  table.Add("mark", steps.Each(mark_cell)).Show("Mark").NotIn(Column::kText);
  table.style = steps.Each([mark](const StepStats& step) {
    return RowStyle{0, mark(step).empty() ? "" : " (" + std::string(mark(step)) + ')'};
  });
  return table;
}

}  // namespace stint
