// The values of flags, of the command's options and of launchers' variables.
//
// The input is a byte that picks the parser, and its text.

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "analysis/narrowing/narrowing.h"
#include "base/os/launcher.h"
#include "base/os/output_path.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "cli/input/rank_files.h"
#include "fuzz/target.h"
#include "options/option_table.h"
#include "options/percentile_list.h"
#include "options/trigger_list.h"

namespace stint::fuzz {
namespace {

void TryEveryOption(std::string_view text) {
  Options options;
  for (const OptionSpec& spec : AllOptions()) {
    if (!spec.parse(text, options)) {
      Require(!spec.print(options), "a refused value sets nothing");
      Require(StartsWith(spec.Refusal(spec.flag, text), spec.flag), "a refusal names the flag");
      continue;
    }
    const std::optional<std::string> printed = spec.print(options);
    Options again;
    Require(printed && spec.parse(*printed, again) && spec.print(again) == printed,
            "a printed value reads as itself");
  }
  CheckOptions(WithDefaults(options));
}

void TryDuration(std::string_view text) {
  const std::optional<int64_t> ns = ParseDuration(text);
  if (!ns) return;
  Require(*ns >= 0 && ParseDuration(fmt::format("{}ns", *ns)) == ns, "a time reads as itself");
  Require(!FormatDuration(*ns).empty(), "a time can be shown");

  Narrowing narrowing;
  narrowing.from_ns = ns;
  const std::string description = Describe(narrowing);
  std::string_view rest = description;
  TakePiece(rest, "from ");
  Require(ParseDuration(TakePiece(rest, " ")) == ns, "a window is described exactly");
}

void TryTriggers(std::string_view text) {
  const std::optional<TriggerList> triggers = ParseTriggers(text);
  Require(!triggers || ParseTriggers(FormatTriggers(*triggers)) == triggers,
          "triggers read as themselves");
}

void TryPercentiles(std::string_view text) {
  const std::optional<std::vector<double>> list = ParsePercentiles(text);
  Require(!list ||
              (std::is_sorted(list->begin(), list->end()) && list->front() > 0 && list->back() < 1),
          "percentiles ascend between 0 and 1");
}

void TryTypes(std::string_view text) {
  Narrowing narrowing;
  narrowing.types = ParseTypes(text).value_or(kAllTypes);
  Require((narrowing.types & ~kAllTypes) == 0, "there are only known types");
  Require(Describe(narrowing).empty() == (narrowing.types == kAllTypes), "types are described");
}

void TryOutputPattern(std::string_view text) {
  const std::string path = ExpandPattern(text, "1", "0");
  Require(ExpandPattern(EscapePattern(path), "2", "3") == path, "an escaped path stays as it is");
  const std::string child = PatternForChild(std::string(text));
  Require(text.empty() || ExpandPattern(child, "1", "0") != ExpandPattern(child, "2", "0"),
          "children have files of their own");
}

void TrySteps(std::string_view text) {
  const std::optional<StepRange> steps = ParseStepRange(text);
  Require(!steps || (steps->first <= steps->last && StartsWith(FormatStepRange(*steps), "step")),
          "steps are in order");
}

void TryRankInName(std::string_view text) {
  const std::string word(text);
  const std::optional<uint32_t> rank = RankInPath(word);
  Require(!rank || word.find(std::to_string(*rank)) != std::string::npos, "a rank is in its name");
}

std::u32string CodePointsOf(std::string_view text) {
  std::u32string codes;
  while (!text.empty()) codes += TakeCodePoint(text);
  return codes;
}

// The slow and plain way: which of the name's beginnings the pattern so far can match.
bool MatchesByTable(const std::u32string& pattern, const std::u32string& name) {
  std::vector<uint8_t> matches(name.size() + 1);
  matches[0] = 1;
  for (const char32_t wanted : pattern) {
    std::vector<uint8_t> next(matches.size());
    next[0] = wanted == '*' ? matches[0] : 0;
    for (size_t i = 0; i < name.size(); ++i) {
      if (wanted == '*') next[i + 1] = matches[i + 1] | next[i];
      if (wanted != '*' && (wanted == '?' || wanted == name[i])) next[i + 1] = matches[i];
    }
    matches = std::move(next);
  }
  return matches.back() != 0;
}

void TryNamePattern(std::string_view text) {
  constexpr size_t kMaxBytes = 64;
  Narrowing narrowing;
  const std::string& pattern = narrowing.names.emplace_back(TakePiece(text).substr(0, kMaxBytes));
  const std::string name = ToValidUtf8(text.substr(0, kMaxBytes));
  const bool is_shown = narrowing.ShowsName(name);
  Require(IsValidUtf8(Describe(narrowing)), "a description is UTF-8");
  if (!IsValidUtf8(pattern)) return;
  const bool leaves_out = StartsWith(pattern, "!");
  const bool matches =
      MatchesByTable(CodePointsOf(pattern.substr(leaves_out ? 1 : 0)), CodePointsOf(name));
  Require(is_shown == (matches != leaves_out), "a pattern matches what it should");
}

// A value for each in turn, with commas between them. An empty one leaves it unset.
void TryLauncherVariables(std::string_view text) {
  static constexpr std::array kVariables = {"OMPI_COMM_WORLD_RANK",
                                            "OMPI_COMM_WORLD_SIZE",
                                            "PMI_RANK",
                                            "PMI_SIZE",
                                            "SLURM_PROCID",
                                            "SLURM_STEP_NUM_TASKS",
                                            "SLURM_NTASKS",
                                            "SLURM_JOB_ID",
                                            "SLURM_STEP_ID",
                                            "RANK",
                                            "WORLD_SIZE",
                                            "TORCHELASTIC_RUN_ID",
                                            "PMI_ID",
                                            "PMIX_RANK",
                                            "PALS_RANKID"};
  // Not setenv(), which keeps every value for ever.
  std::array<std::string, kVariables.size()> entries;
  for (size_t i = 0; i < kVariables.size(); ++i) {
    const std::string_view value = TakePiece(text, ",");
    entries[i] = fmt::format("{}={}", kVariables[i], value);
    if (!value.empty()) putenv(entries[i].data());  // NOLINT(concurrency-mt-unsafe)
  }
  const LaunchedRank rank = ReadLaunchedRank().value_or(LaunchedRank{});
  Require(rank.world_size == 0 || rank.index < rank.world_size, "a rank lies inside its job");
  Require((ExpandOwnPattern("a.stint") != "a.stint") == rank.has_peers(), "ranks' files differ");
  for (const char* variable : kVariables) unsetenv(variable);  // NOLINT(concurrency-mt-unsafe)
}

struct ValueParser {
  void (*run)(std::string_view text);
  std::string_view sample;
};

constexpr std::array<ValueParser, 12> kValueParsers = {{
    {&TryEveryOption, "run.json"},
    {&TryDuration, "1.5 ms"},
    {&TryTriggers, "request:20ms, aten::mm\\,x:1.5s"},
    {&TryPercentiles, "0.9:5e-1"},
    {&TryTypes, "Operator, -pass"},
    {&TryOutputPattern, "out/run-%h-%r%%.stint"},
    {&TrySteps, "3-5"},
    {&TryRankInName, "64MiB"},
    {&TryRankInName, "2.5%"},
    {&TryRankInName, "out/run.rank-3.stint"},
    {&TryNamePattern,
     "!a*?c\xFE\xFC\xFA"
     "abbc"},
    {&TryLauncherVariables, "1,2,,,0,,4,7,,3,8,x"},
}};

void RunFlags(std::string_view input) {
  const ValueParser& parser = kValueParsers[TakeByte(input) % kValueParsers.size()];
  parser.run(input);
}

std::vector<std::string> FlagsSeeds() {
  std::vector<std::string> seeds;
  seeds.reserve(std::size(kValueParsers) + AllOptions().size());
  for (const ValueParser& parser : kValueParsers) {
    seeds.push_back(static_cast<char>(seeds.size()) + std::string(parser.sample));
  }
  for (const OptionSpec& spec : AllOptions())
    seeds.push_back('\0' + std::string(spec.default_text));
  return seeds;
}

}  // namespace

const Target kFlagsTarget = {"flags", &RunFlags, &FlagsSeeds, &PlantDecimal};

}  // namespace stint::fuzz
