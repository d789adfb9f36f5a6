#include "trace/model/argument_text.h"

#include <fmt/format.h>

#include "base/text/text.h"

namespace stint {
namespace {

std::string ShownInCall(std::string_view text) {
  constexpr size_t kWidest = 200;
  return Abbreviate(Printable(text), kWidest);
}

std::string ListArguments(const Arguments& args) {
  std::string list;
  for (const auto& [key, value] : args) {
    if (!list.empty()) list += ", ";
    list += ShownInCall(key) + '=' + ShownInCall(ArgumentText(value));
  }
  return list;
}

}  // namespace

std::string ArgumentText(const ArgValue& value) {
  return std::visit([](const auto& held) { return fmt::to_string(held); }, value);
}

Arguments UsersArguments(ArgumentList args, size_t room, size_t* omitted) {
  Arguments kept;
  for (const auto& arg : args) {
    if (arg.first == kNestedKey || IsCarriedOver(arg.first)) continue;
    const size_t bytes = BytesOfArgument(arg.first, arg.second);
    if (bytes <= room) {
      room -= bytes;
      kept.push_back(arg);
    } else if (omitted != nullptr) {
      ++*omitted;
    }
  }
  return kept;
}

std::string DescribeCall(const Arguments& args, const std::vector<OuterScope>& around) {
  constexpr size_t kWidestOuter = 100;
  std::string text = ListArguments(args);
  for (const OuterScope& scope : around) {
    text += &scope != &around.front() ? " > " : text.empty() ? "in " : "; in ";
    text += ShownInCall(scope.name);
    if (!scope.args.empty())
      text += " (" + Abbreviate(ListArguments(scope.args), kWidestOuter) + ')';
  }
  return text;
}

std::string NameWithLabels(std::string_view name, const Labels& labels) {
  std::string text(name);
  for (const auto& [key, value] : labels) text += fmt::format(" [{}={}]", key, value);
  return text;
}

}  // namespace stint
