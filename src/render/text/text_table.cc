#include "render/text/text_table.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "base/stable_sort.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "render/text/short_name.h"

namespace stint {
namespace {

constexpr size_t kGap = 2;
constexpr size_t kReadableName = 20;  // Columns are left out before names get shorter than this.
constexpr size_t kShortestName = 6;
constexpr size_t kWidestName = 80;  // With no width to fit: a huge name must not make a huge table.

std::string SpellCell(const Column& column, size_t row) {
  if (column.spelling) return column.spelling(row);
  const Cell cell = column.cell(row);
  if (const auto* const text = std::get_if<std::string>(&cell)) {
    return text->empty() ? "\"\"" : Printable(*text);
  }
  if (const auto* const number = std::get_if<int64_t>(&cell)) {
    return column.unit == Column::kTime    ? FormatDuration(*number)
           : column.unit == Column::kBytes ? FormatBytes(*number)
           : column.unit == Column::kCount ? FormatSignedCount(*number)
                                           : std::to_string(*number);
  }
  if (const auto* const number = std::get_if<uint64_t>(&cell)) {
    return column.unit == Column::kCount ? FormatCount(*number) : std::to_string(*number);
  }
  if (const auto* const share = std::get_if<Share>(&cell))
    return FormatShare(share->part, share->whole);
  const auto* const truth = std::get_if<bool>(&cell);
  return truth != nullptr && *truth ? "yes" : "-";
}

std::string NoteLines(std::string_view note, size_t width) {
  constexpr std::string_view kIndent = "    ";
  constexpr size_t kNarrowest = 16;
  std::string lines;
  for (const char letter :
       Wrap(note, width == 0 ? 0 : std::max(width, kNarrowest) - kIndent.size())) {
    if (lines.empty() || lines.back() == '\n') lines += kIndent;
    lines += letter;
  }
  return lines;
}

class TextLayout {
 public:
  TextLayout(const Table& table, size_t width) : width_(width) {
    for (const Column& column : table.columns) {
      if (column.IsIn(Column::kText)) columns_.push_back({&column, {std::string(column.heading)}});
    }
    StableSort(columns_,
               [](const Spelt& a, const Spelt& b) { return a.column->place < b.column->place; });
    styles_.emplace_back();  // The headings are the first line.
    for (size_t row = 0; row < table.rows; ++row) {
      const RowStyle& style = styles_.emplace_back(table.style(row));
      for (Spelt& each : columns_) {
        const bool is_shown =
            style.has_figures || each.is_name() || each.column->unit == Column::kCount;
        each.cells.push_back(is_shown ? SpellCell(*each.column, row) : "-");
      }
      columns_.front().cells.back() += style.mark;
    }
    for (Spelt& each : columns_) {
      for (size_t line = 0; line < styles_.size(); ++line) {
        const size_t indent = &each == &columns_.front() ? IndentOf(line) : 0;
        each.natural = each.width = std::max(each.natural, indent + DisplayWidth(each.cells[line]));
      }
    }
    width == 0 ? LimitNames(kWidestName) : Fit();
    for (Spelt& each : columns_) {
      if (each.is_name() && each.width != 0) ShortenNames(each);
    }
  }

  std::string Render() const {
    std::string text;
    for (size_t line = 0; line < styles_.size(); ++line) {
      for (const Spelt& each : columns_) {
        if (each.width != 0) AppendCell(each, line, text);
      }
      text += '\n';
      if (!styles_[line].note.empty()) text += NoteLines(styles_[line].note, width_);
    }
    std::vector<std::string_view> left_out;
    for (const Spelt& each : columns_) {
      if (each.width == 0) left_out.push_back(each.column->heading);
    }
    if (left_out.empty()) return text;
    return text +
           Wrap(fmt::format("(a wider terminal also shows {})", fmt::join(left_out, ", ")), width_);
  }

 private:
  // A column with its cells as text.
  struct Spelt {
    bool is_name() const { return column->unit == Column::kName; }

    const Column* column;
    std::vector<std::string> cells;
    size_t natural = 0;  // The width of its widest cell.
    size_t width = 0;    // 0 if it is left out.
  };

  size_t IndentOf(size_t line) const { return 2 * styles_[line].depth; }

  bool IsTooWide() const {
    size_t total = 0;
    for (const Spelt& each : columns_) total += each.width == 0 ? 0 : each.width + kGap;
    return total > width_ + kGap;
  }

  void LimitNames(size_t limit) {
    for (Spelt& each : columns_) {
      if (each.is_name()) each.width = std::min(each.natural, limit);
    }
  }

  // Leaves out spare columns until names are readable, and then gives names all the room there is.
  void Fit() {
    for (Spelt& each : columns_) {
      const size_t readable = each.column->is_wide ? 2 * kReadableName : kReadableName;
      if (each.is_name()) each.width = std::min(each.natural, readable);
    }
    while (IsTooWide()) {
      Spelt* sparest = &columns_.front();
      for (Spelt& each : columns_) {
        if (each.width != 0 && each.column->spare > sparest->column->spare) sparest = &each;
      }
      if (sparest == &columns_.front()) break;
      sparest->width = 0;
    }
    size_t limit = 0;
    for (const Spelt& each : columns_) limit = std::max(limit, std::min(each.natural, width_));
    for (LimitNames(limit); IsTooWide() && limit > kShortestName;) LimitNames(--limit);
  }

  size_t IndentShown(const Spelt& each, size_t line) const {
    const size_t indent = &each == &columns_.front() ? IndentOf(line) : 0;
    return width_ == 0 ? indent : std::min(indent, each.width / 2);
  }

  void ShortenNames(Spelt& each) const {
    std::vector<NameToFit> names;
    for (size_t line = 0; line < styles_.size(); ++line) {
      const size_t indent = IndentShown(each, line);
      // With no width to fit, a deep row keeps its indent, and so may overrun its column.
      const size_t end = std::max(each.width, indent + (width_ == 0 ? kReadableName : 0));
      names.push_back({each.cells[line], end - indent});
    }
    each.cells = DistinctShortNames(names);
  }

  void AppendCell(const Spelt& each, size_t line, std::string& text) const {
    const bool is_first = &each == &columns_.front();
    const size_t indent = IndentShown(each, line);
    const std::string& cell = each.cells[line];
    const size_t padding = each.width - std::min(each.width, indent + DisplayWidth(cell));
    text.append(is_first ? indent : kGap, ' ').append(each.is_name() ? 0 : padding, ' ');
    text.append(cell).append(each.is_name() && &each != &columns_.back() ? padding : 0, ' ');
  }

  size_t width_;
  std::vector<Spelt> columns_;
  std::vector<RowStyle> styles_;  // For each line.
};

}  // namespace

std::string TableAsText(const Table& table, size_t width) {
  std::string text = TextLayout(table, width).Render();
  if (table.omitted == 0) return text;
  return text +
         Wrap(fmt::format("({} not shown)", FormatQuantity(table.omitted, "more row")), width);
}

std::string Wrap(std::string_view sentence, size_t width) {
  const std::string printable = Printable(sentence);
  if (width == 0) return printable + '\n';
  std::string lines;
  size_t used = 0;
  for (std::string_view text = printable; !text.empty();) {
    const size_t size = std::min(text.find(' '), text.size());
    const std::string word = Abbreviate(text.substr(0, size), width);
    text.remove_prefix(std::min(size + 1, text.size()));
    if (used != 0) {
      const bool fits = used + 1 + DisplayWidth(word) <= width;
      lines += fits ? ' ' : '\n';
      used = fits ? used + 1 : 0;
    }
    lines += word;
    used += DisplayWidth(word);
  }
  return lines + '\n';
}

}  // namespace stint
