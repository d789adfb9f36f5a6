#include "profiler/join/flags.h"

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "options/option_table.h"
#include "profiler/controller.h"
#include "record/warn.h"

namespace stint {
namespace {

const Options& EnvironmentOptions() { return Controller::Get().environment(); }
void SetFlag(const OptionSpec& spec, std::string_view text) {
  Controller::Get().SetFlag(spec, text);
}

// Numbers are string flags too. gflags would refuse "abc" for an integer without saying why.
struct Flag {
  const OptionSpec* spec = nullptr;
  std::string help;
  std::string text;
  std::string default_text;
  bool is_on = false;
  bool default_is_on = false;
  bool last_seen_on = false;
};

std::vector<Flag> MakeFlags() {
  std::vector<Flag> flags;
  for (const OptionSpec& spec : AllOptions()) {
    Flag& flag = flags.emplace_back();
    flag.spec = &spec;
    flag.help = fmt::format("{}: {}. Also {}.", spec.meaning, spec.allowed, spec.Variable());
    flag.text = flag.default_text = spec.print(EnvironmentOptions()).value_or(spec.default_text);
    flag.is_on = flag.default_is_on = flag.last_seen_on = flag.text == "true";
  }
  return flags;
}

std::vector<Flag>& Flags() {
  // Never destroyed, since gflags points into it until the process ends.
  static auto* const kFlags = new std::vector<Flag>(MakeFlags());
  return *kFlags;
}

Flag& FindFlag(std::string_view name) {
  return *std::find_if(Flags().begin(), Flags().end(),
                       [name](const Flag& flag) { return flag.spec->flag == name; });
}

// A validator is gflags' only hook. It runs with gflags' lock held, so it must not call gflags.
bool Apply(const Flag& flag, std::string_view text) noexcept {
  try {
    if (!flag.spec->Allows(text)) {
      Warn(flag.spec->Refusal(fmt::format("--{}", flag.spec->flag), text));
      return false;
    }
    SetFlag(*flag.spec, text);
  } catch (const std::exception& exception) {
    Warn(exception.what());
  }
  return true;
}

bool OnText(const char* name, const std::string& text) {
  // Parsing also validates flags that nobody set. Only then is the value the flag's own storage,
  // which lets --stint_mode=off count although it is the default.
  const Flag& flag = FindFlag(name);
  return &text == &flag.text || Apply(flag, text);
}

bool OnSwitch(const char* name, bool is_on) {
  Flag& flag = FindFlag(name);
  return __atomic_exchange_n(&flag.last_seen_on, is_on, __ATOMIC_RELAXED) == is_on ||
         Apply(flag, is_on ? "true" : "false");
}

}  // namespace

void ShowInSwitches(const Options& changes) {
  for (Flag& flag : Flags()) {
    const std::optional<std::string> text = flag.spec->print(changes);
    if (!text || !flag.spec->is_switch) continue;
    // Another thread may be inside gflags, whose lock is its own.
    __atomic_store_n(&flag.is_on, *text == "true", __ATOMIC_RELAXED);
    __atomic_store_n(&flag.last_seen_on, *text == "true", __ATOMIC_RELAXED);
  }
}

void DefineFlags(const Gflags& gflags) {
  // gflags ends a process that defines a flag twice. Another module may have joined this gflags
  // already, to this copy of Stint or to its own.
  if (std::string value; gflags.get(AllOptions().front().flag, &value)) return;

  for (Flag& flag : Flags()) {
    if (flag.spec->is_switch) {
      gflags.switches.define(flag.spec->flag, flag.help.c_str(), &flag.is_on, &flag.default_is_on);
      gflags.switches.watch(&flag.is_on, &OnSwitch);
    } else {
      gflags.texts.define(flag.spec->flag, flag.help.c_str(), &flag.text, &flag.default_text);
      gflags.texts.watch(&flag.text, &OnText);
    }
  }
}

}  // namespace stint
