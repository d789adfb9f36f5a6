// The command's subcommands, and the options that several of them have.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "stint/report_options.h"

namespace stint {

struct Narrowing;
struct ReportRequest;
struct WhyRequest;

// Each adds a subcommand, whose callback does the work and throws Failure.
void AddReportCommand(CLI::App& app);
void AddExportCommand(CLI::App& app);
void AddDiffCommand(CLI::App& app);
void AddWhyCommand(CLI::App& app);
void AddMergeCommand(CLI::App& app);
// `program` is what followed --, and must outlive the parsing.
void AddRunCommand(CLI::App& app, const std::vector<std::string>& program);
void AddControlCommand(CLI::App& app);

// The words that the command line has for the values of an option.
template <typename Value>
using Choices = std::vector<std::pair<std::string, Value>>;

// The validator, with a refusal that gives the rule in our words: "be a whole number". As a
// transform, it also trims the word.
CLI::Validator Must(const std::string& rule, const CLI::Validator& validator);

// `take` gets the chosen value. The choices must outlive the parsing.
template <typename Value, typename Take>
void AddChoice(CLI::App& command, const std::string& flag, const Choices<Value>& choices,
               const std::string& help, Take take) {
  std::vector<std::string> words;
  for (const auto& [word, value] : choices) words.push_back(word);
  const auto choose = [words, &choices, take](const std::string& word) {
    take(choices.at(std::find(words.begin(), words.end(), word) - words.begin()).second);
  };
  command.add_option_function<std::string>(flag, choose, help)
      ->transform(Must(fmt::format("be one of {}", fmt::join(words, ", ")),
                       CLI::IsMember(words, CLI::ignore_case)))
      ->type_name("WORD");
}

template <typename Value>
void AddChoice(CLI::App& command, const std::string& flag, const Choices<Value>& choices,
               Value& target, const std::string& help) {
  AddChoice(command, flag, choices, help, [&target](Value value) { target = value; });
}

// For a value with a syntax of Stint's own. `parse` gives nothing for a word that breaks the rule.
template <typename Value, typename Parse>
CLI::Option* AddParsed(CLI::App& command, const std::string& flag, Value& target, Parse parse,
                       const std::string& rule, const std::string& help) {
  const auto take = [&target, parse](const std::string& word) {
    const auto value = *parse(word);
    target = value;
  };
  const CLI::Validator parses([parse](const std::string& word) { return parse(word) ? "" : "no"; },
                              "");
  return command.add_option_function<std::string>(flag, take, help)->transform(Must(rule, parses));
}

CLI::Option* AddCount(CLI::App& command, const std::string& flag, size_t& target,
                      const std::string& help, size_t least = 0, size_t most = 999'999'999);

CLI::Option* AddDuration(CLI::App& command, const std::string& flag, std::optional<int64_t>& target,
                         const std::string& help);

// The options that select events, and those with the ones that select rows.
void AddEventOptions(CLI::App& command, Narrowing& narrowing);
void AddNarrowingOptions(CLI::App& command, Narrowing& narrowing);
void AddWidthOption(CLI::App& command, ReportOptions& options, int descriptor);
void AddFormatOption(CLI::App& command, ReportFormat& format);
void AddFormatOption(CLI::App& command, ReportFormat& format, bool& is_html);
// All that shapes a report but its format. Text fits the terminal on `descriptor`.
void AddTableOptions(CLI::App& command, ReportOptions& options, int descriptor);
// All that `stint report` takes, but for its files.
void AddReportOptions(CLI::App& command, ReportRequest& request);
// Both must follow the narrowing options.
void AddNoArgumentsFlag(CLI::App& command, bool& is_set);
void AddPageOptions(CLI::App& command, ReportRequest& request);
void AddWhyOptions(CLI::App& command, WhyRequest& request);

}  // namespace stint
