// The names that users have in their scripts.

#include <iterator>
#include <sstream>

#include "support/process_test.h"

namespace stint::test {
namespace {

using ReleasedNames = ProcessTest;

std::vector<std::string> WordsOf(const std::string& text) {
  std::istringstream in(text);
  return {std::istream_iterator<std::string>(in), {}};
}

TEST_F(ReleasedNames, OfFlagsAndVariables) {
  const std::string help = Run("host --help | tr -s ' \\n' ' '").out;
  for (const std::string& name : WordsOf(
           "mode output level memory_mb op_info memory_events gpu nvtx metrics_samples "
           "metrics_percentiles types skip_steps record_steps repeat_steps rotate_mb rotate_files "
           "ring_file trigger dump_output dump_files dump_interval control control_dir "
           "self_check_accuracy self_check_accuracy_num stop_at_nan sync_run")) {
    std::string variable = "STINT_" + name;
    for (char& letter : variable) letter = static_cast<char>(std::toupper(letter));
    EXPECT_THAT(help, ::testing::HasSubstr("-stint_" + name + " ("));
    EXPECT_THAT(help, ::testing::HasSubstr("Also " + variable + "."));
  }
}

TEST_F(ReleasedNames, OfCommandsAndTheirOptions) {
  const std::string tables = " --format --view --tree --per-thread --sort --detail --top --width";
  const std::string narrowing = " --name --type --thread --from --to --step";
  const std::map<std::string, std::string> commands = {
      {"", "--version report diff export merge run ctl"},
      {"report", "--slowest" + tables + narrowing},
      {"diff",
       "--before --after --figure --threshold --min-change --gate-counters --format --top --width" +
           narrowing},
      {"export", "-o,--output --format --split"},
      {"merge", "-o,--output"},
      {"run", "-o,--output --torch --python" + tables},
      {"ctl", "--dir --timeout status start stop set capture dump threads report metrics"},
      {"ctl 1 capture", "-o,--output"},
      {"ctl 1 dump", "-o,--output"},
      {"ctl 1 threads", "--format"},
      {"ctl 1 report", tables}};
  for (const auto& [command, options] : commands) {
    EXPECT_THAT(WordsOf(MustRun("stint " + command + " --help").out),
                ::testing::IsSupersetOf(WordsOf(options)))
        << command;
  }
}

TEST_F(ReleasedNames, OfTheOptionsValues) {
  MustRun("cp '" STINT_TEST_DATA "/version-1-devices.stint' a.stint");
  const std::map<std::string, std::string> values = {
      {"report a.stint --format ", "text json csv html"},
      {"report a.stint --view ",
       "overview flat tree types shapes memory kernels devices counters metrics passes threads"},
      {"report a.stint --sort ",
       "total self calls min mean max p50 p90 p99 first name cpu_total cpu_min cpu_mean cpu_max "
       "gpu_total gpu_min gpu_mean gpu_max"},
      {"report a.stint --detail ", "all inner none"},
      {"diff a.stint a.stint --figure ", "total self gpu mean p50 p90 p99"},
      {"export a.stint -o b.", "json json.gz pftrace pprof folded csv stint txt"}};
  for (const auto& [command, words] : values) {
    for (const std::string& word : WordsOf(words)) MustRun(("stint " + command).append(word));
  }
}

// Later releases may add columns and keys.
TEST_F(ReleasedNames, OfColumnsAndKeys) {
  MustRun("cp -r '" STINT_TEST_DATA "'/version-1-{devices.stint,job} .; mv *.stint a.stint");
  const std::string times = " calls sum_ns min_ns mean_ns max_ns p50_ns p90_ns p99_ns";
  const std::string scopes = times + " total_ns self_ns gpu_ns share incomplete dropped";
  const std::string change =
      " verdict fails_gate before after change drift noise before_calls "
      "after_calls before_runs after_runs";
  const std::map<std::string, std::string> tables = {
      {"report a.stint --view flat", "name type role" + scopes},
      {"report a.stint --view tree", "name type role depth" + scopes},
      {"report a.stint --view passes", "name type role depth" + scopes},
      {"report a.stint --view types", "type" + scopes},
      {"report a.stint --view shapes", "op_type input_shapes" + scopes},
      {"report a.stint --view memory",
       "place kind allocations frees allocated_bytes freed_bytes peak_bytes"},
      {"report a.stint --view kernels", "name kind scope bytes bytes_per_second" + times},
      {"report a.stint --view devices",
       "device kernel_count kernel_total_ns busy_ns idle_ns compute_busy_ns comm_busy_ns "
       "comm_compute_overlap_ns"},
      {"report a.stint --view counters", "name value"},
      {"report a.stint --view metrics", "name unit count nan_count sum min max p50 p90 p99"},
      {"report a.stint --view threads", "name thread_id thread unfinished duration_ns ago_ns"},
      {"report a.stint --slowest 1",
       "name type thread device file start_ns duration_ns args omitted_args"},
      {"report version-1-job",
       "name side ranks min_ns median_ns max_ns min_rank max_rank waits straggler missing_ranks"},
      {"diff a.stint a.stint", "table name kind figure" + change},
      {"export a.stint -o -",
       "id parent_id depth kind name type begin_ns end_ns duration_ns self_ns pid process "
       "thread_id tid thread device stream correlation args"}};
  for (const auto& [command, columns] : tables) {
    EXPECT_THAT(WordsOf(MustRun("stint " + command + " --format csv | sed -n '1s/,/ /gp'").out),
                ::testing::IsSupersetOf(WordsOf(columns)))
        << command;
  }
  const std::string diff = MustRun("stint diff a.stint a.stint --format json").out;
  for (const std::string& key :
       WordsOf("name scopes device_ops counters medians file incomplete dropped" + change))
    EXPECT_THAT(diff, ::testing::HasSubstr('"' + key + "\":"));
}

}  // namespace
}  // namespace stint::test
