#include "render/text/text_table.h"

#include <algorithm>
#include <utility>

#include "base/text/text.h"

namespace stint {
namespace {

constexpr size_t kGap = 2;
constexpr size_t kReadableText = 20;  // Columns go before text gets shorter than this.
constexpr size_t kShortestText = 6;
constexpr size_t kWidestText = 80;  // With no width to fit: a huge name must not make a huge table.

size_t TotalWidth(const std::vector<size_t>& widths) {
  size_t total = 0;
  for (const size_t width : widths) total += width == 0 ? 0 : width + kGap;
  return total - kGap;
}

}  // namespace

TextTable::TextTable(std::vector<Column> columns)
    : columns_(std::move(columns)), natural_widths_(columns_.size()) {
  std::vector<std::string> headings;
  headings.reserve(columns_.size());
  for (const Column& column : columns_) headings.push_back(column.heading);
  AddRow(headings);
}

void TextTable::AddRow(const std::vector<std::string>& cells, size_t indent) {
  Line& line = lines_.emplace_back(Line{{}, indent});
  line.cells.reserve(cells.size());
  for (size_t i = 0; i < cells.size(); ++i) {
    const size_t width = DisplayWidth(line.cells.emplace_back(Printable(cells[i])));
    natural_widths_[i] = std::max(natural_widths_[i], width + (i == 0 ? indent : 0));
  }
}

std::vector<size_t> TextTable::Fit(size_t width) const {
  std::vector<size_t> widths = natural_widths_;
  const auto limit_text = [&](size_t limit) {
    for (size_t i = 0; i < widths.size(); ++i) {
      if (columns_[i].is_text) widths[i] = std::min(natural_widths_[i], limit);
    }
  };
  if (width == 0) {
    limit_text(kWidestText);
    return widths;
  }

  limit_text(kReadableText);
  while (TotalWidth(widths) > width) {
    size_t sparest = 0;
    for (size_t i = 1; i < widths.size(); ++i) {
      if (widths[i] != 0 && columns_[i].spare > columns_[sparest].spare) sparest = i;
    }
    if (sparest == 0) break;
    widths[sparest] = 0;
  }
  size_t limit = std::min(width, *std::max_element(natural_widths_.begin(), natural_widths_.end()));
  for (limit_text(limit); TotalWidth(widths) > width && limit > kShortestText;) limit_text(--limit);
  return widths;
}

std::string TextTable::Render(size_t width) const {
  const std::vector<size_t> widths = Fit(width);
  std::string text;
  for (const Line& line : lines_) {
    for (size_t i = 0; i < widths.size(); ++i) {
      if (widths[i] == 0) continue;
      std::string cell = line.cells[i];
      const size_t indent = i != 0       ? 0
                            : width == 0 ? line.indent
                                         : std::min(line.indent, widths[i] / 2);
      // With no width to fit, a deep row keeps its indent, and so may overrun its column.
      const size_t room = std::max(widths[i], indent + (width == 0 ? kReadableText : 0)) - indent;
      if (columns_[i].is_text) cell = Abbreviate(cell, room);
      const size_t padding = widths[i] - std::min(widths[i], indent + DisplayWidth(cell));
      text.append(i == 0 ? indent : kGap, ' ').append(columns_[i].is_text ? 0 : padding, ' ');
      text.append(cell).append(columns_[i].is_text && i + 1 < widths.size() ? padding : 0, ' ');
    }
    text.append(1, '\n').append(line.under);
  }

  std::string left_out;
  for (size_t i = 0; i < widths.size(); ++i) {
    if (widths[i] == 0) left_out += (left_out.empty() ? "" : ", ") + columns_[i].heading;
  }
  if (!left_out.empty()) text += Wrap("(a wider terminal also shows " + left_out + ")", width);
  return text;
}

std::string Wrap(std::string_view text, size_t width) {
  if (width == 0) return std::string(text) + '\n';
  std::string lines;
  size_t used = 0;
  while (!text.empty()) {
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
