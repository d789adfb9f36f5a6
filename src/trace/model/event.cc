#include "trace/model/event.h"

#include <algorithm>

#include "base/error.h"
#include "stint/detail/name_key.h"

namespace stint {

std::string_view RoleName(EventRole role) {
  static constexpr std::array<std::string_view, 4> kNames = {"ordinary", "inner_op", "unique_op",
                                                             "special"};
  return kNames.at(static_cast<size_t>(role));
}

Site Site::FromKind(std::string_view name, uint32_t kind, uint32_t index) {
  const uint32_t type = kind & 0xFF;
  return {name,
          type < kTypeCount ? static_cast<TracerEventType>(type) : TracerEventType::UserDefined,
          static_cast<EventRole>(kind >> 8 & 3), index};
}

const std::string* Scope::FindText(std::string_view name) const {
  for (const auto& [each, value] : args()) {
    if (each == name) return std::get_if<std::string>(&value);
  }
  return nullptr;
}

RecordingInfo StartingAt(RecordingInfo info, int64_t start_ns) {
  info.start_wall_ns = WrappingAdd(info.start_wall_ns, WrappingSubtract(start_ns, info.start_ns));
  info.start_ns = start_ns;
  return info;
}

void RequireEvents(const RecordingInfo& info) {
  if (info.has_events()) return;
  throw Failure(
      "a summary has no events to put on a timeline: record in trace, ring or ring+summary mode");
}

void Tally::Add(const Tally& other) {
  const uint64_t longest_ns = std::max(overwritten_ns, other.overwritten_ns);
  for (const auto counter : kTallyCounters) this->*counter += other.*counter;
  overwritten_ns = longest_ns;
}

uint32_t Site::kind() const { return detail::ScopeKind(type, role); }

}  // namespace stint
