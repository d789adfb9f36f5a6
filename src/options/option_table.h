// The one table behind the flags, the environment variables and stint::Options.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "stint/options.h"

namespace stint {

struct OptionSpec {
  const char* flag;  // In upper case, it is the environment variable.
  const char* meaning;
  const char* allowed;
  const char* default_text;
  bool is_switch;
  // Sets the field, or returns false if the text is not an allowed value.
  bool (*parse)(std::string_view text, Options& options);
  // The field as text, if it is set.
  std::optional<std::string> (*print)(const Options& options);

  bool Allows(std::string_view text) const;
  std::string Variable() const;
  // The message for a refused value of this option, which its user knows as `name`.
  std::string Refusal(std::string_view name, std::string_view text) const;
};

using OptionTable = std::array<OptionSpec, 30>;
const OptionTable& AllOptions();
const OptionSpec* FindOption(std::string_view flag);  // Or null.

// These set the fields that are unset. Options are large, and a host's thread may have a small
// stack.
void FillIn(Options& options, const Options& fallback);
void FillInDefaults(Options& options);
// The same for a copy.
Options WithFallback(Options options, const Options& fallback);
Options WithDefaults(Options options);
// Throws Failure, naming the first field whose value is not allowed.
void CheckOptions(const Options& options);

// The mode that the other options call for, if any does.
std::optional<Mode> ImpliedMode(const Options& options);

inline constexpr size_t kMaxKeys = 8;
// "tenant,method". Nothing if a key is empty or comes twice, or there are too many.
std::optional<std::vector<std::string>> ParseKeys(std::string_view text);

std::string_view ModeName(Mode mode);

enum class OutputFormat : uint8_t { kStint, kChromeJson, kText };
std::optional<OutputFormat> FormatOfPath(std::string_view path);

}  // namespace stint
