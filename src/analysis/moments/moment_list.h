#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "analysis/moments/excerpt.h"

namespace stint {

// Something for a timeline to show: one stretch, or one of each of several recordings.
struct Moment {
  struct Part {
    Stretch stretch;
    size_t excerpt = 0;  // The one that has its calls.
  };

  std::string title;
  std::vector<Part> parts;
  bool is_whole = false;  // It is all of a recording.
};

// Gathers moments, and shares out among them the calls that a page has room for.
class MomentList {
 public:
  static constexpr size_t kMostCalls = 200'000;
  static constexpr size_t kMostMoments = 48;  // Besides whole recordings.
  static constexpr size_t kMostWholeRecordings = 8;

  // It borrows the outlines.
  explicit MomentList(const std::vector<RecordingOutline>& outlines) : outlines_(outlines) {}

  // Gives its place, or nothing if the list is full or a recording has nothing at that time.
  std::optional<size_t> Add(std::string title, const std::vector<Stretch>& stretches);
  // Adds the longest recordings whole, and gives every part an excerpt that is yet to be filled.
  // `labels` names each recording. Call it once, last.
  std::vector<Excerpt> Plan(const std::vector<std::string>& labels);

  const std::vector<Moment>& moments() const { return moments_; }

 private:
  std::vector<size_t> LongestRecordings() const;
  // The stretch with room to look around, as far as its recording has anything.
  Stretch WindowAround(const Stretch& stretch) const;

  const std::vector<RecordingOutline>& outlines_;
  std::vector<Moment> moments_;
};

}  // namespace stint
