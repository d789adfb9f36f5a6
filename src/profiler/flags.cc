#include "profiler/flags.h"

#include <fmt/core.h>
#include <gflags/gflags.h>

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <utility>

#include "options/option_table.h"
#include "profiler/controller.h"
#include "record/warn.h"

namespace stint {
namespace {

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

using FlagTable = std::array<Flag, std::tuple_size_v<OptionTable>>;

FlagTable& Flags() {
  static auto* const kFlags = new FlagTable;  // gflags points into it until the process ends.
  return *kFlags;
}

Flag& FindFlag(std::string_view name) {
  return *std::find_if(Flags().begin(), Flags().end(),
                       [name](const Flag& flag) { return flag.spec->flag == name; });
}

// A validator is gflags' only hook. It runs with gflags' lock held, so it must not call gflags.
bool Apply(const Flag& flag, std::string_view text) noexcept {
  try {
    Options scratch;
    if (!flag.spec->parse(text, scratch)) {
      Warn(flag.spec->Refusal(fmt::format("--{}", flag.spec->flag), text));
      return false;
    }
    Controller::Get().SetFlag(*flag.spec, text);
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
  return std::exchange(flag.last_seen_on, is_on) == is_on || Apply(flag, is_on ? "true" : "false");
}

template <typename T, typename Validator>
void Register(const Flag& flag, T& value, T& default_value, Validator validator) {
  [[maybe_unused]] const gflags::FlagRegisterer registerer(flag.spec->flag, flag.help.c_str(),
                                                           "stint/flags", &value, &default_value);
  gflags::RegisterFlagValidator(&value, validator);
}

}  // namespace

void RegisterFlags() {
  // A second static copy of Stint in the process would otherwise make gflags end it.
  if (std::string value; gflags::GetCommandLineOption(AllOptions().front().flag, &value)) return;

  Flag* next = Flags().data();
  for (const OptionSpec& spec : AllOptions()) {
    Flag& flag = *next++;
    flag.spec = &spec;
    flag.help = fmt::format("{}: {}. Also {}.", spec.meaning, spec.allowed, spec.Variable());
    flag.text = flag.default_text =
        spec.print(Controller::Get().environment()).value_or(spec.default_text);
    flag.is_on = flag.default_is_on = flag.last_seen_on = flag.text == "true";
    if (spec.is_switch) {
      Register(flag, flag.is_on, flag.default_is_on, &OnSwitch);
    } else {
      Register(flag, flag.text, flag.default_text, &OnText);
    }
  }
}

}  // namespace stint
