#include "trace/chunk/open_scope_finder.h"

namespace stint::chunk {

template <typename Record>
bool OpenScopeFinder::Take(const Record& record, std::string_view text, uint64_t until_ticks) {
  if constexpr (kIsOneOf<Record, Begin, End>) {
    if (window_ + record.ticks > until_ticks) return false;
  } else if constexpr (kIsOneOf<Record, NamedBegin, EndAt, Detach, ThreadEnd>) {
    if (record.ticks > until_ticks) return false;
  }
  if constexpr (kIsOneOf<Record, Begin>) {
    open_.push_back({0, window_ + record.ticks, record.name});
  } else if constexpr (kIsOneOf<Record, NamedBegin>) {
    open_.push_back({0, record.ticks, 0});
  } else if constexpr (kIsOneOf<Record, End>) {
    open_.pop_back();
  } else if constexpr (kIsOneOf<Record, EndAt, Detach>) {
    open_.erase(open_.begin() + static_cast<ptrdiff_t>(record.position));
  } else if constexpr (kIsOneOf<Record, ThreadEnd>) {
    open_.clear();
  } else if constexpr (kIsOneOf<Record, Window>) {
    window_ = record.ticks;
  } else if constexpr (kIsOneOf<Record, Prologue>) {
    open_ = RestatedScopes(text);
    open_.resize(record.depth);
  }
  return true;
}

std::vector<NameRef> OpenScopeFinder::NamesAt(uint64_t ticks) {
  for (bool is_earlier = true; is_earlier && !records_.empty();) {
    Records next = records_;
    next.VisitNext(
        [&](const auto& record, std::string_view text) { is_earlier = Take(record, text, ticks); });
    if (is_earlier) records_ = next;
  }
  std::vector<NameRef> names;
  for (const Restated& scope : open_) {
    if (scope.begin_ticks > ticks || names.size() == kMaxRestatedScopes) break;
    names.push_back(scope.name);
  }
  return names;
}

}  // namespace stint::chunk
