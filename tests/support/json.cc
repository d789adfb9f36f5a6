#include "support/json.h"

#include <simdjson.h>

#include <algorithm>
#include <stdexcept>

namespace stint::test {
namespace {

// NOLINTNEXTLINE(misc-no-recursion)
Json Convert(simdjson::dom::element element) {
  Json json;
  if (element.is_array()) {
    for (const simdjson::dom::element item : element.get_array())
      json.items.push_back(Convert(item));
  } else if (element.is_object()) {
    for (const auto field : element.get_object()) {
      json.items.emplace_back(Convert(field.value)).key = field.key;
    }
  } else if (element.is_string()) {
    json.text = element.get_string().value();
  } else if (element.is_bool()) {
    json.truth = element.get_bool().value();
  } else if (element.is_number()) {
    json.number = element.get_double().value();
    if (element.is_int64()) json.integer = element.get_int64().value();
  }
  return json;
}

}  // namespace

Json Json::Parse(const std::string& document) {
  simdjson::dom::parser parser;
  return Convert(parser.parse(document).value());
}

bool Json::Has(std::string_view name) const {
  return std::any_of(items.begin(), items.end(),
                     [name](const Json& item) { return item.key == name; });
}

const Json& Json::operator[](std::string_view name) const {
  for (const Json& item : items) {
    if (item.key == name) return item;
  }
  throw std::out_of_range("no field " + std::string(name));
}

std::vector<const Json*> Json::Where(std::string_view name, std::string_view value) const {
  std::vector<const Json*> found;
  for (const Json& item : items) {
    if (item.Has(name) && item[name].text == value) found.push_back(&item);
  }
  return found;
}

const Json& Json::Named(std::string_view value) const {
  const std::vector<const Json*> found = Where("name", value);
  if (found.size() != 1) {
    throw std::out_of_range(std::to_string(found.size()) + " items are named " +
                            std::string(value));
  }
  return *found.front();
}

}  // namespace stint::test
