#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace stint {

// Aligned columns for a terminal.
class TextTable {
 public:
  struct Column {
    std::string heading;
    bool is_text = false;  // Text is aligned left and may be shortened. Figures never are.
    int spare = 0;         // When the table is too wide, the highest above 0 is left out first.
  };

  explicit TextTable(std::vector<Column> columns);

  // `indent` applies to the first cell. Control characters are escaped.
  void AddRow(const std::vector<std::string>& cells, size_t indent = 0);
  // Whole printable lines that go under the last row as they are.
  void AddUnderRow(std::string_view lines) { lines_.back().under += lines; }

  // In at most `width` columns if that can be done, or for 0 with text cut only if it is huge.
  std::string Render(size_t width) const;

 private:
  struct Line {
    std::vector<std::string> cells;
    size_t indent;
    std::string under = {};
  };

  // Each column's width, or 0 where it is left out.
  std::vector<size_t> Fit(size_t width) const;

  std::vector<Column> columns_;
  std::vector<size_t> natural_widths_;
  std::vector<Line> lines_;
};

// Breaks `text` at spaces into lines of at most `width` columns, each ended by a newline.
std::string Wrap(std::string_view text, size_t width);

}  // namespace stint
