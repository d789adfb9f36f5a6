#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/text/text.h"
#include "trace/model/event.h"

namespace stint {

using NameId = uint32_t;

// Gives names small numbers, which are the same in every recording and every pass over one.
class NameList {
 public:
  static constexpr NameId kNone = 0;
  static constexpr NameId kOther = 1;  // Stands for every name that found no room.

  NameList() {
    names_.emplace_back();
    names_.emplace_back(kOtherName);
  }
  NameList(const NameList&) = delete;
  NameList& operator=(const NameList&) = delete;

  NameId Of(std::string_view name);
  NameId Of(const Site& site) {
    if (STINT_LIKELY(site.index < by_site_.size() && by_site_[site.index] != kNone))
      return by_site_[site.index];
    return Learn(site);
  }
  // Each reading of a recording numbers its sites afresh.
  void ForgetSites() { by_site_.clear(); }

  // As much again, so that scopes' names cannot crowd out keys and functions.
  void MakeRoom() { budgets_ = 2; }

  const std::string& operator[](NameId id) const { return names_[id]; }
  // Such as "server.cc:88". It is empty unless all the scopes of that name are on one known line.
  std::string LocationOf(NameId id) const;
  size_t size() const { return names_.size(); }
  bool is_full() const {
    return names_.size() >= budgets_ * kMaxNames || bytes_ >= budgets_ * kMaxBytes;
  }

 private:
  static constexpr size_t kMaxNames = size_t{1} << 16;
  static constexpr size_t kMaxBytes = size_t{8} << 20;

  NameId Learn(const Site& site);

  std::deque<std::string> names_;
  std::unordered_map<std::string_view, NameId> ids_;
  std::vector<NameId> by_site_;
  std::unordered_map<NameId, std::string> locations_;
  size_t bytes_ = 0;
  size_t budgets_ = 1;
};

}  // namespace stint
