#include "trace/model/site_table.h"

#include <fmt/core.h>

#include <utility>

namespace stint {
namespace {

constexpr size_t kIndexAndHeapOverhead = 104;

}  // namespace

SiteTable::SiteTable(const SiteTable& other) : SiteTable() {
  for (const Entry& entry : other.entries_) FindOrAdd(entry.site);
}

const Site* SiteTable::Find(std::string_view name, uint32_t kind) const {
  const auto first = by_name_.find(name);
  uint32_t index = first == by_name_.end() ? 0 : first->second;
  while (index != 0 && (*this)[index].kind() != kind) index = entries_[index - 1].next_with_name;
  return index == 0 ? nullptr : &(*this)[index];
}

const Site* SiteTable::FindOrAdd(const Site& like, size_t max_bytes) {
  if (like.file.empty()) return FindOrAdd(like.name, like.kind(), max_bytes);
  std::string key =
      fmt::format("{}{} {} {} {}", like.name, like.file, like.name.size(), like.kind(), like.line);
  if (const auto known = by_line_.find(key); known != by_line_.end())
    return &(*this)[known->second];
  if (bytes_ >= max_bytes) return nullptr;
  Entry& entry = entries_.emplace_back();
  const std::string_view text = entry.name = std::move(key);
  entry.name_index = by_line_[text] = static_cast<uint32_t>(entries_.size());
  entry.site = Site::FromKind(text.substr(0, like.name.size()), like.kind(), entry.name_index);
  entry.site.file = text.substr(like.name.size(), like.file.size());
  entry.site.line = like.line;
  bytes_ += sizeof(Entry) + kIndexAndHeapOverhead + text.size();
  return &entry.site;
}

const Site& SiteTable::Add(std::string_view name, uint32_t kind) {
  Entry& entry = entries_.emplace_back();
  const auto index = static_cast<uint32_t>(entries_.size());
  entry.name = name;
  entry.site = Site::FromKind(entry.name, kind, index);
  entry.name_index = by_name_.emplace(entry.name, index).first->second;
  if (entry.name_index != index) {
    entry.next_with_name = std::exchange(entries_[entry.name_index - 1].next_with_name, index);
  }
  bytes_ += sizeof(Entry) + kIndexAndHeapOverhead + name.size();
  return entry.site;
}

}  // namespace stint
