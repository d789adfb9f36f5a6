#include "render/html/page_moments.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/text/text.h"
#include "base/text/units.h"

namespace stint::html {
namespace {

constexpr size_t kMostOfEachKind = 4;

std::string NameInTitle(const std::string& name) {
  constexpr size_t kWidest = 50;
  return Abbreviate(Printable(name), kWidest);
}

// About the last few hundred calls, and any silence after them.
Stretch LastMomentsOf(const RecordingOutline& outline, size_t recording) {
  constexpr uint64_t kCalls = 300;
  const int64_t active_until_ns = std::max(outline.first_ns, outline.last_finished_ns);
  const auto parts = static_cast<int64_t>(std::max<uint64_t>(outline.calls / kCalls, 1));
  const int64_t from_ns = active_until_ns - Elapsed(outline.first_ns, active_until_ns) / parts;
  return {recording, from_ns, Elapsed(from_ns, outline.last_ns)};
}

std::string WhyNoWindow(const std::vector<RecordingOutline>& outlines, const MomentList& moments,
                        const Narrowing& narrowing) {
  if (moments.moments().size() == MomentList::kMostMoments)
    return fmt::format("earlier windows fill its {} moments", MomentList::kMostMoments);
  int64_t first_ns = INT64_MAX;
  int64_t last_ns = INT64_MIN;
  bool has_events = false;
  for (const RecordingOutline& outline : outlines) {
    if (!outline.info.has_events()) continue;
    has_events = true;
    first_ns = std::min(first_ns, outline.first_ns);
    last_ns = std::max(last_ns, outline.last_ns);
  }
  if (!has_events) return "a summary has no single calls";
  const std::string_view narrowed = narrowing.selects_events() ? "as narrowed, " : "";
  if (first_ns > last_ns) return fmt::format("{}there are no calls", narrowed);
  return fmt::format("{}it has no calls. The first begins at {}, and the last ends at {}", narrowed,
                     FormatDuration(first_ns), FormatDuration(last_ns));
}

}  // namespace

bool MomentPicker::Add(const std::string& what, const Stretch& stretch) {
  const std::string where = labels_.size() > 1 ? ", in " + labels_[stretch.recording] : "";
  return finder_.outlines()[stretch.recording].info.has_events() &&
         moments_.Add(fmt::format("{}, {}{}", what, FormatDuration(stretch.duration_ns), where),
                      {stretch});
}

void MomentPicker::AddAskedWindows(const PageRequest& request) {
  for (const auto& [from_ns, to_ns] : request.windows) {
    const std::string what = "The window from " + FormatDuration(from_ns);
    size_t added = 0;
    for (size_t recording = 0; recording < labels_.size() && added < kMostOfEachKind; ++recording)
      added += Add(what, {recording, from_ns, to_ns - from_ns}) ? 1 : 0;
    if (added != 0) continue;
    throw Failure(fmt::format("the timeline cannot show the window from {} to {}: {}",
                              FormatDuration(from_ns), FormatDuration(to_ns),
                              WhyNoWindow(finder_.outlines(), moments_, request.narrowing)));
  }
}

void MomentPicker::AddTrouble() {
  size_t added = 0;
  for (size_t recording = 0; recording < labels_.size() && added < kMostOfEachKind; ++recording) {
    const RecordingOutline& outline = finder_.outlines()[recording];
    if (const std::optional<NamedStretch>& culprit = outline.culprit) {
      added +=
          Add("The trigger's culprit: " + NameInTitle(culprit->name), culprit->stretch) ? 1 : 0;
    } else if (outline.ended_badly && outline.first_ns <= outline.last_ns) {
      added += Add("The last moments", LastMomentsOf(outline, recording)) ? 1 : 0;
    }
  }
}

void MomentPicker::AddTypicalStep() {
  for (const RecordingOutline& outline : finder_.outlines()) {
    const std::optional<NamedStretch>& step = outline.typical_step;
    if (step && Add("A typical step: " + NameInTitle(step->name), step->stretch)) return;
  }
}

std::optional<size_t> MomentPicker::AddTypicalSteps(size_t first, size_t second) {
  const std::optional<NamedStretch>& above = finder_.outlines()[first].typical_step;
  const std::optional<NamedStretch>& below = finder_.outlines()[second].typical_step;
  if (!above || !below) return std::nullopt;
  return moments_.Add(
      fmt::format("A typical step of {}, and one of {}", labels_[first], labels_[second]),
      {above->stretch, below->stretch});
}

void MomentPicker::AddSlowestCalls() {
  for (const auto& [name, stretch] : finder_.SlowestCalls(kMostOfEachKind))
    Add("The slowest call of " + NameInTitle(name), stretch);
}

}  // namespace stint::html
