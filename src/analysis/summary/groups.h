#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "options/option_table.h"
#include "trace/model/event.h"

namespace stint {

// Numbers the sets of values by which statistics are split. A set has at most one value for each
// key, and a key is known by its place in the list. Group 0 has no values.
class Groups {
 public:
  // A key's values after the first `max_values` become "(other)".
  explicit Groups(size_t max_values);

  // The group with that value in place of its own. Without room, a new one is Folded().
  uint32_t With(uint32_t group, size_t key, std::string_view value, bool has_room);
  // The group with "(other)" for each of its values.
  uint32_t Folded(uint32_t group) { return Fold(groups_[group]); }

  Labels LabelsOf(uint32_t group, const std::vector<std::string>& keys) const;
  // Until something has been folded, "(other)" is a value like any other.
  bool HasFoldedValue(uint32_t group) const;
  void NoteFolding() { has_folded_ = true; }
  size_t bytes() const { return bytes_; }

 private:
  using Values = std::array<uint32_t, kMaxKeys>;  // Indexes into texts_.
  static constexpr uint32_t kMissing = 0;
  static constexpr uint32_t kOther = 1;

  uint32_t ValueFor(size_t key, std::string_view text, bool has_room);
  uint32_t Fold(Values values);
  uint32_t Number(const Values& values);

  size_t max_values_;
  size_t bytes_ = 0;
  bool has_folded_ = false;
  std::vector<std::string> texts_;
  std::array<std::map<std::string, uint32_t, std::less<>>, kMaxKeys> values_;
  std::vector<Values> groups_ = {{}};
  std::map<Values, uint32_t> numbers_ = {{{}, 0}};
};

}  // namespace stint
