#include "pass/pass_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>
#include <utility>
#include <vector>

#include "base/arithmetic.h"
#include "base/text/text.h"

namespace stint {
namespace {

// As printf rounds, but on integers, which the host's locale and rounding mode cannot change.
uint64_t DivideToEven(__uint128_t dividend, uint64_t divisor) {
  const auto quotient = static_cast<uint64_t>(dividend / divisor);
  const __uint128_t twice_rest = 2 * (dividend - __uint128_t{quotient} * divisor);
  const bool rounds_up = twice_rest > divisor || (twice_rest == divisor && quotient % 2 == 1);
  return quotient + (rounds_up ? 1 : 0);
}

class PassText {
 public:
  PassText(const PassRows& rows, const PassNames& names, const PassRenderOptions& options)
      : rows_(rows), options_(options), is_shown_(rows.size()) {
    names_.reserve(names.size() + 1);
    for (uint32_t number = 0; number <= names.size(); ++number) {
      names_.push_back(Printable(names[number]));  // The last is "(other)".
    }
  }

  std::string Render() {
    for (size_t i = 0; i < rows_.size(); i = rows_[i].end) {
      total_ns_ = SaturatingAdd(total_ns_, rows_[i].duration_ns);
    }
    Descend(0, rows_.size(), total_ns_);
    while (!levels_.empty()) {
      Level& level = levels_.back();
      if (level.next == level.end) {
        PutLeftOut(level);
        levels_.pop_back();
        continue;
      }
      const size_t position = std::exchange(level.next, rows_[level.next].end);
      const PassRow& row = rows_[position];
      if (is_shown_[position]) {
        PutRow(row, level.parent_ns);
        if (row.end > position + 1) Descend(position + 1, row.end, row.duration_ns);
      } else {
        level.left_out += row.runs;
        level.left_out_failures += row.failures;
        level.left_out_ns = SaturatingAdd(level.left_out_ns, row.duration_ns);
      }
    }
    return std::move(text_);
  }

 private:
  // The children of one parent.
  struct Level {
    size_t next;
    size_t end;
    int64_t parent_ns;
    uint64_t left_out = 0;
    uint64_t left_out_failures = 0;
    int64_t left_out_ns = 0;
  };

  void Descend(size_t begin, size_t end, int64_t parent_ns) {
    levels_.push_back({begin, end, parent_ns});
    if (options_.max_depth != 0 && levels_.size() > options_.max_depth) return;
    chosen_.clear();
    for (size_t i = begin; i < end; i = rows_[i].end) {
      if (rows_[i].duration_ns >= options_.min_ns) chosen_.push_back(i);
    }
    if (options_.top != 0 && chosen_.size() > options_.top) {
      std::nth_element(chosen_.begin(), chosen_.begin() + static_cast<ptrdiff_t>(options_.top),
                       chosen_.end(), [this](size_t a, size_t b) {
                         return std::tie(rows_[b].duration_ns, a) <
                                std::tie(rows_[a].duration_ns, b);
                       });
      chosen_.resize(options_.top);
    }
    for (const size_t position : chosen_) is_shown_[position] = true;
  }

  void PutRow(const PassRow& row, int64_t parent_ns) {
    text_.append(row.depth, '\t');
    text_ += names_[std::min<size_t>(row.name, names_.size() - 1)];
    text_ += ": ";
    PutTime(row.duration_ns);
    text_ += " [";
    PutTime(row.self_ns);
    text_ += "] (";
    PutShare(row.duration_ns, total_ns_);
    text_ += "; ";
    PutShare(row.duration_ns, parent_ns);
    text_ += ')';
    if (row.runs > 1) text_ += fmt::format(" {} runs", row.runs);
    if (row.failures != 0) {
      text_ += row.runs > 1 ? fmt::format(", {} failed", row.failures) : " failed";
    }
    text_ += '\n';
  }

  void PutLeftOut(const Level& level) {
    if (level.left_out == 0) return;
    text_.append(levels_.size() - 1, '\t');
    text_ += fmt::format("({} not shown: ", level.left_out);
    PutTime(level.left_out_ns);
    if (level.left_out_failures != 0) text_ += fmt::format(", {} failed", level.left_out_failures);
    text_ += ")\n";
  }

  void PutNumber(uint64_t number) {
    const fmt::format_int digits(number);
    text_.append(digits.data(), digits.size());
  }

  void PutTime(int64_t ns) {
    PutNumber(DivideToEven(static_cast<uint64_t>(ns), 1000));
    text_ += "us";
  }

  // A child can outlast its parent only if the two were timed by different clocks.
  void PutShare(int64_t part_ns, int64_t whole_ns) {
    const auto whole = static_cast<uint64_t>(whole_ns);
    const __uint128_t part = std::min(static_cast<uint64_t>(part_ns), whole);
    const uint64_t hundredths = whole == 0 ? 0 : DivideToEven(part * 10'000, whole);
    PutNumber(hundredths / 100);
    text_ += hundredths % 100 < 10 ? ".0" : ".";
    PutNumber(hundredths % 100);
    text_ += '%';
  }

  const PassRows& rows_;
  const PassRenderOptions& options_;
  std::vector<std::string> names_;
  std::vector<bool> is_shown_;
  std::vector<Level> levels_;
  std::vector<size_t> chosen_;
  int64_t total_ns_ = 0;
  std::string text_;
};

}  // namespace

std::string RenderPassRows(const PassRows& rows, const PassNames& names,
                           const PassRenderOptions& options) {
  return PassText(rows, names, options).Render();
}

std::string QuotePass(std::string_view name) { return '"' + Printable(name) + '"'; }

}  // namespace stint
