#include "render/text/short_name.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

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

// The runs of letters and digits, in order.
std::vector<std::string_view> WordsInName(std::string_view name) {
  const auto is_in_word = [](char letter) { return letter != '_' && IsInIdentifier(letter); };
  std::vector<std::string_view> words;
  for (const auto* first = name.begin();
       (first = std::find_if(first, name.end(), is_in_word)) != name.end();
       first += words.back().size()) {
    words.emplace_back(first, std::find_if_not(first, name.end(), is_in_word) - first);
  }
  return words;
}

// For each name, the first of its words that the fewest of the others have, unless all have it.
std::map<std::string_view, std::string> TellingWords(const std::set<std::string_view>& names) {
  std::map<std::string_view, size_t> users;
  for (const std::string_view name : names) {
    const std::vector<std::string_view> words = WordsInName(name);
    for (const std::string_view word : std::set(words.begin(), words.end())) ++users[word];
  }
  std::map<std::string_view, std::string> telling;
  for (const std::string_view name : names) {
    size_t fewest = names.size();
    for (const std::string_view word : WordsInName(name)) {
      if (users[word] >= fewest) continue;
      fewest = users[word];
      telling[name] = word;
    }
  }
  return telling;
}

std::map<std::string_view, std::string> Numbers(const std::set<std::string_view>& names) {
  std::map<std::string_view, std::string> numbers;
  for (const std::string_view name : names) {
    numbers.emplace(name, '#' + std::to_string(numbers.size() + 1));
  }
  return numbers;
}

// Where different names are shown alike, this gives each the ending that `endings_of` picks for it.
template <typename EndingsOf>
void TellApart(const std::vector<NameToFit>& names, std::vector<std::string>& shown,
               EndingsOf endings_of) {
  constexpr size_t kLeastHead = 8;  // With its ellipsis.
  std::map<std::string, std::vector<size_t>> alike;
  for (size_t i = 0; i < names.size(); ++i) {
    if (shown[i] != names[i].name) alike[shown[i]].push_back(i);
  }
  for (const auto& [text, members] : alike) {
    std::set<std::string_view> different;
    for (const size_t i : members) different.insert(names[i].name);
    if (different.size() < 2) continue;
    auto endings = endings_of(different);
    const std::string head = text.substr(0, text.find(kEllipsis)).append(kEllipsis);
    for (const size_t i : members) {
      const std::string& ending = endings[names[i].name];
      if (ending.empty() || ending.size() + kLeastHead > names[i].width) continue;
      shown[i] = WithoutEnd(head, names[i].width - ending.size()) + ending;
    }
  }
}

}  // namespace

std::vector<std::string> DistinctShortNames(const std::vector<NameToFit>& names) {
  std::vector<std::string> shown;
  shown.reserve(names.size());
  for (const auto& [name, width] : names) shown.push_back(ShortName(name, width));
  TellApart(names, shown, TellingWords);
  TellApart(names, shown, Numbers);
  return shown;
}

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
