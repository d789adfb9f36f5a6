// Caches of what a sink works out from a site. A transient site is never cached.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "trace/model/event.h"

namespace stint {

template <typename T>
class PerSite {
 public:
  template <typename Make>
  T Get(const Site& site, Make make) {
    if (site.index < values_.size() && values_[site.index]) return *values_[site.index];
    if (site.index == Site::kTransient) return make();
    if (site.index >= values_.size()) values_.resize(site.index + 1);
    return *(values_[site.index] = make());
  }

 private:
  std::vector<std::optional<T>> values_;
};

// The same for text, in bounded memory. What Get() returns is valid until the next call.
class TextPerSite {
 public:
  template <typename Make>
  std::string_view Get(const Site& site, Make make) {
    if (site.index < texts_.size() && !texts_[site.index].empty()) return texts_[site.index];
    uncached_ = make();
    if (site.index >= kMaxSites || bytes_ > kMaxBytes) return uncached_;
    if (site.index >= texts_.size()) texts_.resize(site.index + 1);
    bytes_ += uncached_.size();
    return texts_[site.index] = uncached_;
  }

 private:
  static constexpr size_t kMaxSites = size_t{1} << 14;
  static constexpr size_t kMaxBytes = size_t{4} << 20;

  std::vector<std::string> texts_;
  size_t bytes_ = 0;
  std::string uncached_;
};

}  // namespace stint
