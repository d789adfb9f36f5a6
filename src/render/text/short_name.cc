#include "render/text/short_name.h"

#include <optional>

#include "base/text/text.h"

namespace stint {
namespace {

constexpr std::string_view kEllipsis = "...";

bool IsInIdentifier(char letter) {
  return letter == '_' || (letter >= '0' && letter <= '9') || (letter >= 'a' && letter <= 'z') ||
         (letter >= 'A' && letter <= 'Z');
}

std::string WithoutAnonymousNamespaces(std::string_view name) {
  constexpr std::string_view kAnonymous = "(anonymous namespace)::";
  std::string rest(name);
  for (size_t at = 0; (at = rest.find(kAnonymous, at)) != std::string::npos;) {
    rest.erase(at, kAnonymous.size());
  }
  return rest;
}

std::string WithoutNamespaces(std::string_view name) {
  std::string rest;
  for (size_t at = 0; at < name.size(); ++at) {
    if (name.substr(at, 2) == "::" && !rest.empty() && IsInIdentifier(rest.back())) {
      while (!rest.empty() && IsInIdentifier(rest.back())) rest.pop_back();
      ++at;
    } else {
      rest += name[at];
    }
  }
  return rest;
}

struct FunctionParts {
  std::string_view function;    // With its namespaces and template arguments.
  std::string_view parameters;  // With their brackets, and whatever follows.
};

// Nothing for a name such as "model.py(12): forward" or "inline (2 failed)".
std::optional<FunctionParts> SplitSignature(std::string_view name) {
  size_t start = 0;
  size_t end = 0;
  for (int depth = 0; end < name.size() && (depth != 0 || name[end] != '('); ++end) {
    depth += name[end] == '<' ? 1 : name[end] == '>' ? -1 : 0;
    if (depth == 0 && name[end] == ' ') start = end + 1;
  }
  const std::string_view result = name.substr(0, start);
  const std::string_view function = name.substr(start, end - start);
  const bool has_result = result == "void " || result.find("::") != std::string_view::npos;
  const bool has_brackets = EndsWith(name, ")") || EndsWith(name, ">") || EndsWith(name, "]");
  if (function.empty() || !IsInIdentifier(function.front())) return std::nullopt;
  if (result != "void " && !(has_brackets && (has_result || result.empty()))) return std::nullopt;
  return FunctionParts{function, name.substr(end)};
}

std::string WithoutEnd(std::string_view text, size_t width) {
  if (DisplayWidth(text) <= width) return std::string(text);
  std::string kept;
  for (size_t used = kEllipsis.size();;) {
    const std::string_view before = text;
    TakeCodePoint(text);
    const std::string_view character = before.substr(0, before.size() - text.size());
    used += DisplayWidth(character);
    if (used > width) return kept.append(kEllipsis);
    kept += character;
  }
}

}  // namespace

std::string ShortName(std::string_view name, size_t width) {
  if (DisplayWidth(name) <= width) return std::string(name);
  const std::string plain = WithoutAnonymousNamespaces(name);
  const std::optional<FunctionParts> signature = SplitSignature(plain);
  if (!signature) return Abbreviate(name, width);
  const auto fits = [width](std::string_view part) {
    return DisplayWidth(part) + kEllipsis.size() <= width;
  };
  std::string shown = std::string(signature->function).append(signature->parameters);
  if (!fits(signature->function)) shown = WithoutNamespaces(shown);
  const std::string own = shown.substr(0, shown.find_first_of("<("));
  return fits(own) ? WithoutEnd(shown, width) : Abbreviate(own, width);
}

}  // namespace stint
