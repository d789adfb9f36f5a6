#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace stint::test {

// A parsed document. The parser is strict, also about UTF-8. Whatever is wrong or missing throws.
struct Json {
  static Json Parse(const std::string& document);

  bool Has(std::string_view name) const;
  const Json& operator[](std::string_view name) const;
  // The items whose field `name` is this text.
  std::vector<const Json*> Where(std::string_view name, std::string_view value) const;
  // The one item with this "name".
  const Json& Named(std::string_view value) const;

  std::string key;  // In its object.
  std::string text;
  int64_t integer = 0;
  double number = 0;
  bool truth = false;
  std::vector<Json> items;  // Of an array or an object.
};

}  // namespace stint::test
