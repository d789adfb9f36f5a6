#include "analysis/why/name_list.h"

#include <fmt/core.h>

namespace stint {

NameId NameList::Of(std::string_view name) {
  if (const auto known = ids_.find(name); known != ids_.end()) return known->second;
  if (is_full()) return kOther;
  bytes_ += name.size();
  const auto id = static_cast<NameId>(names_.size());
  ids_.emplace(names_.emplace_back(name), id);
  return id;
}

NameId NameList::Learn(const Site& site) {
  const NameId id = Of(site.name);
  if (site.index == Site::kTransient) return id;
  if (site.index >= by_site_.size()) by_site_.resize(site.index + 1, kNone);
  const std::string_view file = site.file.substr(site.file.rfind('/') + 1);
  const std::string location = site.line == 0 ? "" : fmt::format("{}:{}", file, site.line);
  if (std::string& known = locations_.try_emplace(id, location).first->second; known != location)
    known.clear();
  return by_site_[site.index] = id;
}

std::string NameList::LocationOf(NameId id) const {
  const auto known = locations_.find(id);
  return known == locations_.end() ? "" : known->second;
}

}  // namespace stint
