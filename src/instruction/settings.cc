#include "instruction/settings.h"

#include <map>

#include "instruction/check_output.h"
#include "options/option_table.h"

namespace stint {
namespace {

// By a real switch's parser, so that both know the same words.
std::optional<bool> ParseSwitchText(const std::string& text) {
  Options options;
  FindOption("stint_sync_run")->parse(text, options);
  return options.sync_run;
}

CheckOutput* ChooseCheckOutput(const std::string& where) {
  const std::optional<bool> is_on = ParseSwitchText(where);
  if (where.empty() || is_on == false) return nullptr;
  // Never freed, since a run may be using one. A file that is chosen again carries on.
  static auto* const kOutputs = new std::map<std::string, CheckOutput>;
  const std::string pattern = is_on.has_value() ? "" : where;
  return &kOutputs->try_emplace(pattern, pattern).first->second;
}

}  // namespace

InstructionSwitches instruction_switches;

void ConfigureInstructions(const InstructionSettings& settings) {
  CheckOutput* const output = ChooseCheckOutput(settings.self_check_accuracy);
  instruction_switches.check_count = settings.self_check_accuracy_num;
  instruction_switches.check_output = output;
  instruction_switches.stop_at_nan = settings.stop_at_nan;
  instruction_switches.sync_run = settings.sync_run;
  instruction_switches.any = output != nullptr || settings.stop_at_nan || settings.sync_run;
}

}  // namespace stint
