#include "trace/model/request.h"

#include <algorithm>
#include <charconv>

#include "base/text/text.h"
#include "trace/model/stream.h"

namespace stint {

std::string_view RequestNameOf(const Site& work) {
  return work.name.substr(StartsWith(work.name, kWorkPrefix) ? kWorkPrefix.size() : 0);
}

bool IsOutermostWork(const Track& track, size_t position) {
  if (!IsWorkOnRequest(*track.open[position].site)) return false;
  // Deep recursion would take quadratic time.
  for (size_t outer = 0; outer <= std::min(position, Stream::kMaxMeasuredDepth); ++outer) {
    const Scope& scope = track.open[outer];
    if (outer != position && IsWorkOnRequest(*scope.site)) return false;
    if (scope.details == nullptr) continue;
    if (HasKey(scope.args(), kInWorkKey) || HasKey(scope.details->inherited, kInWorkKey))
      return false;
  }
  return true;
}

std::vector<uint64_t> RequestNumbersOf(const Scope& scope) {
  std::vector<uint64_t> numbers;
  if (scope.site->type != TracerEventType::Request) return numbers;
  if (const std::optional<int64_t> own = FindInteger(scope, kRequestKey))
    return {static_cast<uint64_t>(*own)};
  for (const auto& [key, value] : scope.args()) {
    const auto* const list = std::get_if<std::string>(&value);
    if (list == nullptr || !StartsWith(key, kBatchKey)) continue;
    const char* const end = list->data() + list->size();
    for (const char* next = list->data(); next != end;) {
      uint64_t number = 0;
      const auto [stop, error] = std::from_chars(next, end, number);
      if (error != std::errc()) break;
      numbers.push_back(number);
      next = stop == end ? end : stop + 1;
    }
  }
  return numbers;
}

bool IsRequestKey(std::string_view key) {
  return key == kRequestKey || key == kStretchesKey || key == kQueuedKey ||
         StartsWith(key, kBatchKey);
}

std::optional<int64_t> FindInteger(const Scope& scope, std::string_view key) {
  for (const auto& [each, value] : scope.args()) {
    const auto* const number = std::get_if<int64_t>(&value);
    if (number != nullptr && each == key) return *number;
  }
  return std::nullopt;
}

}  // namespace stint
