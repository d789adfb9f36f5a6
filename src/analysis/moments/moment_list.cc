#include "analysis/moments/moment_list.h"

#include <algorithm>
#include <map>
#include <utility>

namespace stint {

std::optional<size_t> MomentList::Add(std::string title, const std::vector<Stretch>& stretches) {
  if (moments_.size() == kMostMoments) return std::nullopt;
  Moment moment{std::move(title), {}};
  for (const Stretch& stretch : stretches) {
    const RecordingOutline& outline = outlines_.at(stretch.recording);
    if (stretch.begin_ns > outline.last_ns || stretch.end_ns() < outline.first_ns)
      return std::nullopt;
    moment.parts.push_back({stretch});
  }
  moments_.push_back(std::move(moment));
  return moments_.size() - 1;
}

std::vector<size_t> MomentList::LongestRecordings() const {
  std::multimap<int64_t, size_t, std::greater<>> by_length;
  for (size_t recording = 0; recording < outlines_.size(); ++recording) {
    const RecordingOutline& outline = outlines_[recording];
    if (outline.info.has_events() && outline.first_ns <= outline.last_ns)
      by_length.emplace(Elapsed(outline.first_ns, outline.last_ns), recording);
  }
  std::vector<size_t> longest;
  for (const auto& [ns, recording] : by_length) {
    if (longest.size() < kMostWholeRecordings) longest.push_back(recording);
  }
  std::sort(longest.begin(), longest.end());
  return longest;
}

Stretch MomentList::WindowAround(const Stretch& stretch) const {
  constexpr int64_t kLeastMarginNs = 100'000;
  const RecordingOutline& outline = outlines_[stretch.recording];
  const int64_t margin_ns = std::max(stretch.duration_ns / 2, kLeastMarginNs);
  const int64_t from_ns = std::max(outline.first_ns, SaturatingAdd(stretch.begin_ns, -margin_ns));
  const int64_t to_ns = std::min(outline.last_ns, SaturatingAdd(stretch.end_ns(), margin_ns));
  return {stretch.recording, from_ns, Elapsed(from_ns, to_ns)};
}

std::vector<Excerpt> MomentList::Plan(const std::vector<std::string>& labels) {
  const std::vector<size_t> listed = LongestRecordings();
  uint64_t listed_calls = 0;
  for (const size_t recording : listed) listed_calls += outlines_[recording].calls;
  const bool do_all_fit = listed_calls <= kMostCalls;

  std::vector<Excerpt> excerpts;
  std::map<size_t, size_t> complete;  // Excerpts that lack nothing, by recording.
  for (const size_t recording : listed) {
    const RecordingOutline& outline = outlines_[recording];
    const Stretch all{recording, outline.first_ns, Elapsed(outline.first_ns, outline.last_ns)};
    const std::string title = outlines_.size() == 1 ? "All of it" : "All of " + labels[recording];
    moments_.push_back({do_all_fit ? title : title + ", its longest calls",
                        {{all, excerpts.size()}},
                        /*is_whole=*/true});
    if (do_all_fit) complete[recording] = excerpts.size();
    excerpts.emplace_back(all, kMostCalls);
  }
  for (Moment& moment : moments_) {
    if (moment.is_whole) continue;
    for (auto& [stretch, excerpt] : moment.parts) {
      const auto whole = complete.find(stretch.recording);
      excerpt = whole == complete.end() ? excerpts.size() : whole->second;
      if (excerpt == excerpts.size()) excerpts.emplace_back(WindowAround(stretch), kMostCalls);
    }
  }
  constexpr size_t kLeastShare = 1000;
  const size_t room = kMostCalls - (do_all_fit ? listed_calls : 0);
  for (size_t i = complete.size(); i < excerpts.size(); ++i)
    excerpts[i].most_calls = std::max(room / (excerpts.size() - complete.size()), kLeastShare);
  return excerpts;
}

}  // namespace stint
