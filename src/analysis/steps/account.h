#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string_view>
#include <tuple>
#include <unordered_map>

#include "trace/model/device_time.h"

namespace stint {

enum class Copying : uint8_t { kNone, kDirect, kPageable };

// Work that was only a copy says so at the start of DeviceTime::detail. Files store these words.
inline constexpr std::string_view kOnlyCopying = "only copying";
inline constexpr std::string_view kOnlyCopyingPageable = "only copying pageable memory";

// What some of a device's time is put down to.
struct Account {
  static constexpr uint32_t kNothing = std::numeric_limits<uint32_t>::max();

  auto Tied() const { return std::tie(use, copying, path, other); }
  bool operator==(const Account& account) const { return Tied() == account.Tied(); }
  bool operator<(const Account& account) const { return Tied() < account.Tied(); }
  bool is_computing() const { return use == DeviceUse::kWork && copying == Copying::kNone; }

  DeviceUse use;
  uint32_t path;
  // For kSync, the path that the host went on to. For kHost, that of the wait just before. For
  // computing, the kernel's site.
  uint32_t other = kNothing;
  Copying copying = Copying::kNone;
};

struct AccountHash {
  size_t operator()(const Account& account) const noexcept {
    return (size_t{account.path} * 8 + static_cast<size_t>(account.use)) * 1'000'003 +
           account.other;
  }
};
using NsByAccount = std::unordered_map<Account, int64_t, AccountHash>;

}  // namespace stint
