#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>

#include "trace/model/event.h"

namespace stint {

// Owns sites, one for each name and kind, at addresses that never change. Indexes start at 1.
class SiteTable {
 public:
  // Once it is full, most names are missing, and an empty bucket says so with one read.
  SiteTable() { by_name_.max_load_factor(0.25F); }
  SiteTable(const SiteTable& other);
  // NOLINTNEXTLINE(performance-noexcept-move-constructor): moving a deque allocates.
  SiteTable(SiteTable&&) = default;
  SiteTable& operator=(const SiteTable&) = delete;

  const Site* Find(std::string_view name, uint32_t kind) const;
  // The site must be new.
  const Site& Add(std::string_view name, uint32_t kind);
  // Null if the site is new, and the table has `max_bytes` already.
  const Site* FindOrAdd(std::string_view name, uint32_t kind, size_t max_bytes = SIZE_MAX) {
    const Site* const known = Find(name, kind);
    return known != nullptr || bytes_ >= max_bytes ? known : &Add(name, kind);
  }

  // The same, with a site for each line of source too.
  const Site* FindOrAdd(const Site& like, size_t max_bytes = SIZE_MAX);

  const Site& operator[](uint32_t index) const { return entries_[index - 1].site; }
  // The index of the first site with the same name, whatever its kind.
  uint32_t NameIndex(uint32_t index) const { return entries_[index - 1].name_index; }
  size_t size() const { return entries_.size(); }
  size_t bytes() const { return bytes_; }

 private:
  struct Entry {
    std::string name;
    Site site;
    uint32_t name_index = 0;
    uint32_t next_with_name = 0;
  };

  std::deque<Entry> entries_;
  std::unordered_map<std::string_view, uint32_t> by_name_;
  std::unordered_map<std::string_view, uint32_t> by_line_;
  size_t bytes_ = 0;
};

}  // namespace stint
