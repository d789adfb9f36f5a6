// The command's subcommands, and the options that several of them have.
#pragma once

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "stint/report_options.h"

namespace stint {

struct Narrowing;

// Each adds a subcommand, whose callback does the work and throws Failure.
void AddReportCommand(CLI::App& app);
void AddExportCommand(CLI::App& app);
void AddDiffCommand(CLI::App& app);
void AddMergeCommand(CLI::App& app);
// `program` is what followed --, and must outlive the parsing.
void AddRunCommand(CLI::App& app, const std::vector<std::string>& program);
void AddControlCommand(CLI::App& app);

// The words that the command line has for the values of an option.
template <typename Value>
using Choices = std::vector<std::pair<std::string, Value>>;

const Choices<ReportFormat>& FormatChoices();

// The choices and the target must outlive the parsing.
template <typename Value>
void AddChoice(CLI::App& command, const std::string& flag, const Choices<Value>& choices,
               Value& target, const std::string& help) {
  const auto choose = [flag, &choices, &target](const std::string& word) {
    std::vector<std::string> words;
    for (const auto& [name, value] : choices) {
      if (name == word) {
        target = value;
        return;
      }
      words.push_back(name);
    }
    throw CLI::ValidationError(fmt::format("{} cannot be \"{}\": it must be one of {}", flag, word,
                                           fmt::join(words, ", ")));
  };
  command.add_option_function<std::string>(flag, choose, help)->type_name("WORD");
}

void AddCount(CLI::App& command, const std::string& flag, size_t& target, const std::string& help);

CLI::Option* AddDuration(CLI::App& command, const std::string& flag, std::optional<int64_t>& target,
                         const std::string& help);

void AddNarrowingOptions(CLI::App& command, Narrowing& narrowing);
void AddWidthOption(CLI::App& command, ReportOptions& options, int descriptor);
void AddFormatOption(CLI::App& command, ReportFormat& format);
// All that shapes a report but its format. Text fits the terminal on `descriptor`.
void AddTableOptions(CLI::App& command, ReportOptions& options, int descriptor);

}  // namespace stint
