#include "render/csv/csv_text.h"

#include "base/text/text.h"

namespace stint {

std::string CsvText(std::string_view text) {
  std::string field;
  const size_t first = text.find_first_not_of(" \n");
  if (first != std::string_view::npos &&
      std::string_view("=+-@").find(text[first]) != std::string_view::npos) {
    field = "'";
  }
  for (size_t end = text.find('\n'); end != std::string_view::npos; end = text.find('\n')) {
    field += Printable(text.substr(0, end)) + '\n';
    text.remove_prefix(end + 1);
  }
  field += Printable(text);
  if (field.find_first_of(",;\"\n") == std::string::npos) return field;

  std::string quoted = "\"";
  for (const char letter : field) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

}  // namespace stint
