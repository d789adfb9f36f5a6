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

struct Stem {
  std::string text;
  bool loses_end;  // Or else its middle.
};

// What is left of a name that is too wide, before any of it is cut.
Stem StemOf(std::string_view name, size_t width) {
  const std::string plain = WithoutAnonymousNamespaces(name);
  const std::optional<FunctionParts> signature = SplitSignature(plain);
  if (!signature) return {std::string(name), false};
  const auto fits = [width](std::string_view part) {
    return DisplayWidth(part) + kEllipsis.size() <= width;
  };
  std::string shown = std::string(signature->function).append(signature->parameters);
  if (!fits(signature->function)) shown = WithoutNamespaces(shown);
  const std::string own = shown.substr(0, shown.find_first_of("<("));
  return {fits(own) ? shown : own, fits(own)};
}

// Different names that begin alike once shortened.
class NameFamily {
 public:
  void Add(std::string_view name) {
    if (!names_.insert(name).second) return;
    for (const std::string_view word : WordsInName(name)) users_[word].insert(name.data());
  }

  // A few words of a member that no other has all of, as far as `room` allows.
  std::string TellingWords(std::string_view name, size_t room) const {
    const std::vector<std::string_view> words = WordsInName(name);
    std::set<size_t> chosen;
    Users alike;  // The names that have all the chosen words.
    for (size_t count = names_.size(); count > 1;) {
      std::optional<size_t> best;
      for (size_t i = 0; i < words.size(); ++i) {
        if (words[i].size() > room) continue;
        const Users& users = users_.at(words[i]);
        const size_t left = chosen.empty() ? users.size() : Shared(alike, users).size();
        if (left >= count) continue;
        count = left;
        best = i;
      }
      if (!best) break;
      const Users& users = users_.at(words[*best]);
      alike = chosen.empty() ? users : Shared(alike, users);
      chosen.insert(*best);
      room -= std::min(room, words[*best].size() + kEllipsis.size());
    }
    std::string text;
    for (const size_t i : chosen) text.append(text.empty() ? "" : kEllipsis).append(words[i]);
    return text;
  }

 private:
  using Users = std::set<const char*>;  // Each name by its address, which is quick to compare.

  static Users Shared(const Users& few, const Users& many) {
    Users shared;
    for (const char* name : few) {
      if (many.count(name) != 0) shared.insert(shared.end(), name);
    }
    return shared;
  }

  std::set<std::string_view> names_;
  std::map<std::string_view, Users> users_;  // By word.
};

// The shortened lines that look like a line with another name.
std::vector<size_t> AmbiguousLines(const std::vector<NameToFit>& names,
                                   const std::vector<std::string>& shown) {
  std::map<std::string_view, std::set<std::string_view>> meanings;
  for (size_t i = 0; i < names.size(); ++i) meanings[shown[i]].insert(names[i].name);
  std::vector<size_t> lines;
  for (size_t i = 0; i < names.size(); ++i) {
    if (shown[i] != names[i].name && meanings[shown[i]].size() > 1) lines.push_back(i);
  }
  return lines;
}

// As much of the name's start as there is room for, an ellipsis, and the ending.
std::string WithEnding(const NameToFit& each, const std::string& ending) {
  const std::string start = StemOf(each.name, each.width).text.append(kEllipsis);
  return WithoutEnd(start, each.width - ending.size()) + ending;
}

}  // namespace

std::vector<std::string> DistinctShortNames(const std::vector<NameToFit>& names) {
  std::vector<std::string> shown;
  shown.reserve(names.size());
  for (const auto& [name, width] : names) shown.push_back(ShortName(name, width));
  const std::vector<size_t> ambiguous = AmbiguousLines(names, shown);
  if (ambiguous.empty()) return shown;

  constexpr size_t kLeastStart = 8;  // With its ellipsis.
  const auto family_of = [&shown](size_t i) {
    return shown[i].substr(0, shown[i].find(kEllipsis));
  };
  std::map<std::string, NameFamily> families;
  for (size_t i = 0; i < names.size(); ++i) families[family_of(i)].Add(names[i].name);
  std::vector<std::string> endings(names.size());
  for (const size_t i : ambiguous) {
    const size_t room = std::max(names[i].width, kLeastStart) - kLeastStart;
    endings[i] = families[family_of(i)].TellingWords(names[i].name, room);
    if (!endings[i].empty()) shown[i] = WithEnding(names[i], endings[i]);
  }

  std::map<std::string_view, size_t> numbers;  // No two names in the column share one.
  for (const size_t i : AmbiguousLines(names, shown)) {
    const size_t number = numbers.emplace(names[i].name, numbers.size() + 1).first->second;
    std::string ending = '#' + std::to_string(number);
    if (endings[i].size() + ending.size() + kLeastStart <= names[i].width) {
      ending.insert(0, endings[i]);
    }
    if (ending.size() + kEllipsis.size() <= names[i].width) shown[i] = WithEnding(names[i], ending);
  }
  return shown;
}

std::string ShortName(std::string_view name, size_t width) {
  if (DisplayWidth(name) <= width) return std::string(name);
  const Stem stem = StemOf(name, width);
  return stem.loses_end ? WithoutEnd(stem.text, width) : Abbreviate(stem.text, width);
}

}  // namespace stint
