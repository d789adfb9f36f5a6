#include "trace/model/site_table.h"

#include <utility>

namespace stint {

SiteTable::SiteTable(const SiteTable& other) {
  for (const Entry& entry : other.entries_) Add(entry.name, entry.site.kind());
}

const Site* SiteTable::Find(std::string_view name, uint32_t kind) const {
  const auto first = by_name_.find(name);
  uint32_t index = first == by_name_.end() ? 0 : first->second;
  while (index != 0 && (*this)[index].kind() != kind) index = entries_[index - 1].next_with_name;
  return index == 0 ? nullptr : &(*this)[index];
}

const Site& SiteTable::Add(std::string_view name, uint32_t kind) {
  constexpr size_t kIndexAndHeapOverhead = 80;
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
