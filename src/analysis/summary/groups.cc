#include "analysis/summary/groups.h"

#include <algorithm>

#include "base/text/text.h"

namespace stint {
namespace {

constexpr size_t kGroupEntryBytes = 128;  // A value or a group, with its place in the index.

}  // namespace

Groups::Groups(size_t max_values) : max_values_(max_values), texts_{"", std::string(kOtherName)} {}

uint32_t Groups::With(uint32_t group, size_t key, std::string_view value, bool has_room) {
  Values values = groups_[group];
  values[key] = ValueFor(key, value, has_room);
  if (values == groups_[group]) return group;
  return has_room || numbers_.count(values) != 0 ? Number(values) : Fold(values);
}

uint32_t Groups::ValueFor(size_t key, std::string_view text, bool has_room) {
  auto& known = values_[key];
  if (const auto found = known.find(text); found != known.end()) return found->second;
  if (text == kOtherName) return kOther;
  if (!has_room || known.size() >= max_values_) {
    NoteFolding();
    return kOther;
  }
  bytes_ += kGroupEntryBytes + 2 * text.size();
  texts_.emplace_back(text);
  return known[texts_.back()] = static_cast<uint32_t>(texts_.size() - 1);
}

uint32_t Groups::Fold(Values values) {
  NoteFolding();
  for (uint32_t& value : values) value = std::min(value, kOther);
  return Number(values);
}

uint32_t Groups::Number(const Values& values) {
  const auto [entry, is_new] = numbers_.try_emplace(values, static_cast<uint32_t>(groups_.size()));
  if (is_new) {
    groups_.push_back(values);
    bytes_ += kGroupEntryBytes;
  }
  return entry->second;
}

Labels Groups::LabelsOf(uint32_t group, const std::vector<std::string>& keys) const {
  Labels labels;
  for (size_t key = 0; key < keys.size(); ++key) {
    if (groups_[group][key] != kMissing) labels[keys[key]] = texts_[groups_[group][key]];
  }
  return labels;
}

bool Groups::HasFoldedValue(uint32_t group) const {
  return has_folded_ && std::count(groups_[group].begin(), groups_[group].end(), kOther) != 0;
}

}  // namespace stint
